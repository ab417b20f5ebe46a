import assert from "node:assert/strict";
import { startsLikeElf } from "../../../lib/elf/header.ts";
import { listSymbols } from "../../../lib/open/symbols.ts";
import { optionsOfFlags } from "../../elf/nm/nm.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { objscopeOutput, output, run, temporaryDirectory } from "../../support/run.ts";

const LIBRARIES = "/usr/lib/x86_64-linux-gnu";
const LLVM = `${LIBRARIES}/libLLVM-19.so`;
const STDCXX = `${LIBRARIES}/debug/libstdc++.so.6`;
const FOLDERS = [
  ..."s390x-linux-gnu powerpc64-linux-gnu aarch64-linux-gnu arm-linux-gnueabihf mips-linux-gnu riscv64-linux-gnu"
    .split(" ").map((triple) => `/usr/${triple}/lib`),
  "/usr/share/go-1.19/src/debug/elf/testdata",
  "/usr/share/go-1.19/src/debug/dwarf/testdata",
  "/usr/share/gocode/src/github.com/cilium/ebpf/testdata",
  `${LIBRARIES}/bpf`,
];

function assertSameLines(actual, expected, what) {
  const [ours, theirs] = [actual.split("\n"), expected.split("\n")];
  theirs.forEach((line, index) => assert.equal(ours[index], line, `${what}, line ${index + 1}`));
  assert.equal(ours.length, theirs.length, what);
}

for (const folder of FOLDERS) {
  testWith(["nm", folder], `the symbols of each ELF file in ${folder} are listed as by nm`, async () => {
    const paths = [...Deno.readDirSync(folder)].filter(({ isFile }) => isFile).map(({ name }) =>
      `${folder}/${name}`
    )
      .filter((path) => startsLikeElf(Deno.readFileSync(path)));
    assert.ok(paths.length > 3);
    // One run of nm for all files, since it is slow to start. It heads each with a blank line and its path.
    for (const flags of [["-S"], ["-nCa"], ["-DC"], ["-DnS"], ["-D", "--size-sort", "-r"]]) {
      const listings = (await run(["nm", ...flags, ...paths])).stdout.split(/^\n(\/.*):\n/m);
      assert.ok(listings.length > paths.length);
      for (let index = 1; index < listings.length; index += 2) {
        const path = listings[index];
        assertSameLines(
          listSymbols(path, optionsOfFlags(flags)).text(),
          listings[index + 1],
          `${flags} ${path}`,
        );
      }
    }
  });
}

testWith(["nm", "llvm-mc-19"], "the same marks are hidden as by nm, on each CPU that has some", async () => {
  using directory = temporaryDirectory();
  const input = ["$a", "$d.1", "$x", "$.str", "$L1", ".LX", "..x", "_.L_x", "plain"].map((name) =>
    `"${name}": nop\n`
  );
  for (const cpu of ["mips", "mips64el", "armv7", "aarch64", "riscv64", "x86_64"]) {
    const path = `${directory.path}/${cpu}.o`;
    const assembler = [
      "llvm-mc-19",
      `-triple=${cpu}-linux`,
      "-filetype=obj",
      "--save-temp-labels",
      "-o",
      path,
    ];
    await output(assembler, { input: input.join("") });
    assertSameLines(listSymbols(path).text(), await output(["nm", path]), cpu);
  }
});

for (const [flags, path] of [["-n", VMLINUX], ["-DC", LLVM], ["-nCS", STDCXX]]) {
  testWith(["nm", path], `symbols ${flags} ${path} prints nm's lines`, async () => {
    assertSameLines(await objscopeOutput(["symbols", flags, path]), await output(["nm", flags, path]), path);
  });
}

for (const [flags, path] of [["-Dj", LLVM], ["-j", STDCXX]]) {
  testWith(["nm", "c++filt", path], `demangle prints c++filt's text for every name in ${path}`, async () => {
    const input = await output(["nm", flags, path]);
    assert.ok(input.match(/^_Z/gm).length > 10_000);
    assertSameLines(
      await objscopeOutput(["demangle"], { input }),
      await output(["c++filt"], { input }),
      path,
    );
  });
}
