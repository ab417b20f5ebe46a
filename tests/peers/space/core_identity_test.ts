// Cores that gdb takes of programs without a build id, and what then happens to the programs' files.
import assert from "node:assert/strict";
import { openCore } from "../../../lib/space/mod.ts";
import { workshop } from "../../linux/record/workshop.ts";
import { testWith } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

testWith(
  ["root", "gcc", "gdb"],
  "a core of a running process has no signal, and a changed program gives it no names",
  async () => {
    using shop = await workshop("-Wl,--build-id=none");
    await shop.build("other", "-DNAME=nope", "-Wl,--build-id=none");
    const shell = (script) => output(["sh", "-ec", script], shop.options);
    const { child, ended } = await shop.start([`${shop.path}/spin`, "0", "0", "held"]);
    // This filter has the core hold the code too.
    await shell(
      `echo 0x3f >/proc/${child.pid}/coredump_filter; gdb -nx -batch -p ${child.pid} -ex 'gcore core'`,
    );
    await ended();
    const open = (options) => openCore(`${shop.path}/core`, options);
    const nameOfMain = (options) => open(options).findSymbol("main")?.name;
    assert.deepEqual([open().signal, nameOfMain()], [null, "main"]);

    await shell("cp spin stripped; strip -K main stripped; cp spin patched");
    const { fileOffset } = open().symbolize(open().findSymbol("in_child").address);
    const bytes = Deno.readFileSync(`${shop.path}/patched`);
    bytes[Number(fileOffset) + 1] ^= 1;
    Deno.writeFileSync(`${shop.path}/patched`, bytes);
    assert.deepEqual(
      ["stripped", "patched"].map((name) => nameOfMain({ executable: `${shop.path}/${name}` })),
      ["main", undefined],
    );

    // The two programs differ only in a name, which no core holds.
    await shell("touch -d yesterday other; sleep 0.1; cp -p other spin");
    assert.equal(nameOfMain(), undefined);
    assert.equal(nameOfMain({ executable: `${shop.path}/spin` }), "main");
  },
);
