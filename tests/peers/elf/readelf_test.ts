import assert from "node:assert/strict";
import { startsLikeElf } from "../../../lib/elf/header.ts";
import { openDso } from "../../../lib/dso/mod.ts";
import { openElf } from "../../../lib/open/elf.ts";
import { assertMatchesReadelf, READELF_FLAGS } from "../../elf/readelf.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, output, run, temporaryDirectory } from "../../support/run.ts";

const CROSS_FOLDERS = ["s390x-linux-gnu", "powerpc64-linux-gnu", "aarch64-linux-gnu", "arm-linux-gnueabihf"]
  .concat(["mips-linux-gnu", "riscv64-linux-gnu"]).map((triple) => `/usr/${triple}/lib`);
const GO_FOLDERS = ["elf", "dwarf"].map((name) => `/usr/share/go-1.19/src/debug/${name}/testdata`);

function elfFilesIn(folder) {
  return [...Deno.readDirSync(folder)].filter(({ isFile }) => isFile).map(({ name }) => `${folder}/${name}`)
    .filter((path) => startsLikeElf(Deno.readFileSync(path)));
}

for (const folder of [...CROSS_FOLDERS, ...GO_FOLDERS, "/usr/lib/x86_64-linux-gnu/bpf"]) {
  testWith(["readelf", folder], `every ELF file in ${folder} reads as readelf reads it`, async (test) => {
    const paths = elfFilesIn(folder);
    assert.ok(paths.length > 3);
    for (const path of paths) {
      // readelf exits 1 on a separate debug file, after printing all that it has.
      const { stdout: expected } = await run(["readelf", ...READELF_FLAGS, path]);
      await test.step(path, () => assertMatchesReadelf(openElf(path), expected));
    }
  });
}

for (
  const folder of [
    ...CROSS_FOLDERS.filter((name) => !/mips|powerpc/.test(name)),
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib32",
  ]
) {
  testWith(["objdump", `${folder}/libm.so.6`], `PLT stubs in ${folder} have objdump's names`, async () => {
    for (const path of [`${folder}/libm.so.6`, `${folder}/libresolv.so.2`, `${folder}/libc.so.6`]) {
      const listing = await output(["objdump", "-d", "-j", ".plt", "-j", ".plt.got", "-j", ".plt.sec", path]);
      // objdump shows an IFUNC's stub as *ABS*+resolver.
      const stubs = [...listing.matchAll(/^(\w+) <(\w+@plt)>:$/gm)];
      assert.ok(stubs.length > 3, path);
      const dso = openDso(path);
      for (const [, address, name] of stubs) {
        const { symbol, offset } = dso.symbolize(address, { symbolsOnly: true });
        assert.deepEqual([symbol?.name, offset], [name, 0], `${path} ${address}`);
      }
    }
  });
}

const PPC64_LIBC = "/usr/powerpc64-linux-gnu/lib/libc.so.6";
testWith(["nm", PPC64_LIBC], "a ppc64 function is at its code, where nm puts the dot symbol", async () => {
  const listing = await output(["nm", "-D", "--synthetic", PPC64_LIBC]);
  const dso = openDso(PPC64_LIBC);
  const entries = [...listing.matchAll(/^(\w+) [TW] \.(\w+)/gm)];
  assert.ok(entries.length > 1000);
  for (const [, address, name] of entries) {
    const { symbol, offset } = dso.symbolize(address, { symbolsOnly: true });
    assert.ok(offset === 0 && [symbol.name, ...symbol.aliases].includes(name), name);
  }
});

for (const cpu of ["powerpc64", "aarch64", "riscv64", "s390x"]) {
  const path = `/usr/${cpu}-linux-gnu/lib/libm.so.6`;
  testWith(["nm", path], `${cpu}: each PLT stub is where nm puts it`, async () => {
    const listing = await output(["nm", "-Dn", "--synthetic", path]);
    const expected = [...listing.matchAll(/^(\w+) . (\w+@plt)$/gm)].map((
      [, at, name],
    ) => [BigInt(`0x${at}`), name]);
    assert.ok(expected.length > 3);
    assert.deepEqual(
      openDso(path).findSymbols("*@plt").map(({ address, name }) => [address, name]),
      expected,
    );
  });
}

const LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6";
testWith([LIBC, "/usr/share/doc/libc6-dbg"], "libc's aliases go by the names in its manual", () => {
  const dso = openDso(LIBC);
  for (
    const name of [
      "free",
      "malloc",
      "calloc",
      "puts",
      "printf",
      "open",
      "read",
      "fopen",
      "strchr",
      "raise",
      "mmap",
    ]
  ) {
    assert.equal(dso.symbolize(dso.findSymbol(name).address, { symbolsOnly: true }).symbol.name, name);
  }
});

testWith(["gcc"], "so do those of a static PIE, where most are local", async () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/hello`;
  await output(["gcc", "-static-pie", "-o", path, fixture("elf/hello.c")]);
  const dso = openDso(path);
  for (const name of ["malloc", "free", "puts"]) {
    assert.equal(dso.symbolize(dso.findSymbol(name).address).symbol.name, name);
  }
});
