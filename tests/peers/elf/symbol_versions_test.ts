import assert from "node:assert/strict";
import { openElf } from "../../../lib/open/elf.ts";
import { testWith } from "../../support/needs.ts";
import { output, temporaryDirectory } from "../../support/run.ts";

testWith(
  ["gcc", "strip", "nm", "ld.lld-19"],
  "symbols() has nm's versions, whichever linker made the file, stripped or not",
  async () => {
    using folder = temporaryDirectory();
    const shell = (script) => output(["sh", "-ec", script], { cwd: folder.path });
    Deno.writeTextFileSync(
      `${folder.path}/lib.c`,
      `int puts(const char *); int plain(void) { return puts("x"); } int old(void) { return 1; } int new(void) { return 2; }
    __asm__(".symver old,use@V1; .symver new,use@@V2");`,
    );
    Deno.writeTextFileSync(
      `${folder.path}/lib.map`,
      "V1 { global: plain; use; local: *; }; V2 { global: use; } V1;",
    );
    for (const linker of ["", "-B. -fuse-ld=lld"]) {
      const listing = await shell(`ln -sf "$(command -v ld.lld-19)" ld.lld
      gcc ${linker} -shared -fPIC -Wl,--version-script=lib.map lib.c -o full.so; strip full.so -o stripped.so; nm -D full.so`);
      const expected = listing.match(/\b(puts|plain|use)@\S+/g).sort();
      assert.equal(expected.length, 4);
      for (const file of ["full.so", "stripped.so"]) {
        const ours = openElf(`${folder.path}/${file}`).symbols().filter(({ name }) =>
          /^(puts|plain|use)$/.test(name)
        );
        assert.deepEqual(
          ours.map(({ name, version, isDefaultVersion }) => name + (isDefaultVersion ? "@@" : "@") + version)
            .sort(),
          expected,
          `${linker} ${file}`,
        );
      }
    }
  },
);
