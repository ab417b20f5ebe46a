// The forms that only LLVM's tools write, or that no tool of Debian's names for us.
import assert from "node:assert/strict";
import { openDso, openElf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../../support/run.ts";

const SOURCE = fixture("sources/imports.c");
const NEEDS = ["clang-19", "ld.lld-19"];
const CREL = "-Wa,--crel,--allow-experimental-crel";
const stubsOf = (path) => openDso(path).findSymbols("*@plt").map(({ address, name }) => [address, name]);
const stubsIn = (listing, pattern) =>
  [...listing.matchAll(pattern)].map(([, address, name]) => [BigInt(`0x${address}`), `${name}@plt`]);

/** Links imports.c against a library that has its imports. */
async function linked(folder, target, compilerFlags, linkerFlags) {
  const options = { cwd: folder };
  const compile = (...args) => output(["clang-19", "-target", target, "-O1", "-c", ...args], options);
  Deno.writeTextFileSync(
    `${folder}/other.c`,
    ["first", "second", "third"].map((name) => `int ${name}(int x) { return x; }`).join(""),
  );
  await compile("-fPIC", "other.c");
  await compile(...compilerFlags, SOURCE);
  await output(["ld.lld-19", "-shared", "other.o", "-o", "other.so"], options);
  await output(
    ["ld.lld-19", ...linkerFlags, "-e", "chain", "imports.o", "other.so", "-o", "linked"],
    options,
  );
  await output(["llvm-objcopy-19", "--strip-all", "linked", "stripped"], options);
  return [`${folder}/linked`, `${folder}/stripped`];
}

for (const [compilerFlag, linkerFlags] of [["-fno-pic", []], ["-fPIC", ["-shared"]], ["-fpic", ["-pie"]]]) {
  testWith(
    [...NEEDS, "nm"],
    `PowerPC ${compilerFlag}: each call stub is where the linker's own symbol puts it`,
    async () => {
      using directory = temporaryDirectory();
      const [full, stripped] = await linked(directory.path, "powerpc-linux-gnu", [
        compilerFlag,
        "-msecure-plt",
      ], linkerFlags);
      const expected = stubsIn(await output(["nm", "-n", full]), /^(\w+) t .*plt_(?:pic|call)32\.(\w+)$/gm);
      assert.equal(expected.length, 3);
      assert.deepEqual(stubsOf(stripped), expected);
    },
  );
}

for (const target of ["mips-linux-gnu", "mipsel-linux-gnu"]) {
  testWith([...NEEDS, "objdump"], `${target}: PLT stubs have objdump's names`, async () => {
    using directory = temporaryDirectory();
    const [, stripped] = await linked(directory.path, target, ["-fno-pic"], []);
    const expected = stubsIn(
      await output(["objdump", "-d", "-j", ".plt", stripped]),
      /^(\w+) <(\w+)@plt>:$/gm,
    );
    assert.equal(expected.length, 3);
    assert.deepEqual(stubsOf(stripped), expected);
  });
}

const MIPS_LIBM = "/usr/mips-linux-gnu/lib/libm.so.6";
testWith(["readelf", MIPS_LIBM], "a MIPS library's lazy stubs are where its GOT points", async () => {
  const listing = await output(["readelf", "-AW", MIPS_LIBM]);
  const expected = stubsIn(listing, /\(gp\) (?!0{8})(\w+) \w+ FUNC +UND (\w+)/g);
  assert.ok(expected.length > 3);
  assert.deepEqual(stubsOf(MIPS_LIBM).sort(), expected.sort());
});

for (const target of ["x86_64-linux-gnu", "i386-linux-gnu", "powerpc64-linux-gnu", "riscv64-linux-gnu"]) {
  testWith(
    NEEDS,
    `${target}: CREL gives the relocations and lines of the same object without it`,
    async () => {
      using directory = temporaryDirectory();
      const [plain, compact] = await Promise.all([[], [CREL]].map(async (flags, index) => {
        const path = `${directory.path}/${index}.o`;
        await output([
          "clang-19",
          "-target",
          target,
          "-O1",
          "-g",
          "-ffunction-sections",
          ...flags,
          "-c",
          SOURCE,
          "-o",
          path,
        ]);
        return path;
      }));
      assert.ok(openElf(compact).sections().some(({ type }) => type === "CREL"));
      // i386 keeps its addends in the patched places, except with CREL.
      const relocations = (path) =>
        openElf(path).relocations().map((
          { address, type, symbol, addend },
        ) => [address, type, symbol, target[0] !== "i" && addend]);
      assert.deepEqual(relocations(compact), relocations(plain));
      const dso = openDso(compact);
      const { function: name, line } = dso.symbolize(dso.findSymbol("again").address).frames[0];
      assert.deepEqual([name, line, dso.warnings], ["again", 7, []]);
    },
  );
}
