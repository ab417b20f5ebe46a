import assert from "node:assert/strict";
import { ATTACH_TYPES, helperName, PROGRAM_TYPES } from "../../../lib/bpf/abi/kernel_names.ts";
import { helperVersion } from "../../../lib/bpf/abi/kernel_versions.ts";
import { isGplOnly } from "../../../lib/bpf/abi/license.ts";
import { CONVENTIONAL_SECTIONS, sectionMeaning } from "../../../lib/bpf/abi/section_names.ts";
import { elfSource } from "../../../lib/elf/internals.ts";
import { openBpf } from "../../../lib/open/bpf/object.ts";
import { openBtf } from "../../../lib/open/btf.ts";
import { openElf } from "../../../lib/open/elf.ts";
import { formatBpfNeeds } from "../../../lib/render/bpf/needs.ts";
import { formatBpfObject } from "../../../lib/render/bpf/object.ts";
import { DEBIAN_BPF_FOLDERS, realBpfObjects } from "../../support/bpf.ts";
import { LIBBPF, openLibbpf } from "../../support/libbpf.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { fixture, output } from "../../support/run.ts";

const objects =
  () => [...realBpfObjects(), ...["trace", "trace-O0", "v4"].map((name) => fixture(`bpf/${name}.bpf.o`))];

const wholeSlots = (bytes) => Math.ceil(bytes / 8) * 8;

/** Older kernels give no names, and all leave out the functions that only dead code calls. */
function framesIn(log, functions) {
  const depths = /^stack depth ([\d+]+)/m.exec(log)?.[1].split("+");
  if (depths) {
    return depths.length === functions.length
      ? depths.map((depth, at) => [functions[at].name, wholeSlots(depth)])
      : [];
  }
  return [...log.matchAll(/^subprog \d+ \((\w+)\).* stack (\d+)/gm)].map((
    [, name, depth],
  ) => [name, wholeSlots(depth)]);
}

/** The files that are invalid on purpose, with the cause. */
const CAUSES = [[/invalid_map_static/, /hash_map is declared static/], [
  /invalid_map-e/,
  /unknown field .*at byte 20 is not zero/,
], [
  /invalid_btf_map_init/,
  /fields have initial values/,
]];

testWith(DEBIAN_BPF_FOLDERS, "real BPF objects list, and only the invalid ones warn", () => {
  assert(realBpfObjects().length >= 45);
  for (const path of realBpfObjects()) {
    const object = openBpf(path);
    formatBpfObject(object);
    formatBpfNeeds(object.needs());
    for (const program of object.programs()) assert.doesNotMatch(program.disassemble(), /unknown/, path);
    assert.match(object.warnings.join("\n"), CAUSES.find(([name]) => name.test(path))?.[1] ?? /^$/, path);
  }
});

testWith(
  [...DEBIAN_BPF_FOLDERS, "llvm-objdump-19"],
  "instructions and relocations are those of llvm-objdump",
  async () => {
    const listings = [];
    for (const [byteOrder, paths] of Map.groupBy(objects(), (path) => openElf(path).byteOrder)) {
      const triple = byteOrder === "big" ? "bpfeb" : "bpfel";
      const printed = await output(["llvm-objdump-19", "-drz", `--triple=${triple}`, "--mcpu=v4", ...paths]);
      listings.push(
        ...printed.split(/^\S+:\tfile format .*$/m).slice(1).map((text, at) => [paths[at], text]),
      );
    }
    assert.equal(listings.length, objects().length);
    let count = 0;
    listings.forEach(([path, listing]) => {
      const ours = openBpf(path).programs().flatMap((program) =>
        program.instructions().map((each) => ({ ...each, index: each.index + program.offset / 8 }))
      );
      const theirs = [
        ...listing.matchAll(/^ +(\d+):\t([\da-f ]+)\t(.*)(?:\n\t\t\w+: +R_BPF\w+\t(.*))?/gm),
      ];
      assert.equal(ours.length, theirs.length, path);
      theirs.forEach(([, number, bytes, text, symbol], at) => {
        const { index, relocation, ...ourInstruction } = ours[at];
        assert.deepEqual(
          [index, ourInstruction.bytes.toHex()],
          [Number(number), bytes.replaceAll(" ", "")],
          path,
        );
        // The syntaxes differ in their numbers, but name the same registers in the same order.
        const registers = (line) => line.replace(/ <.*/, "").match(/(?<=\b[rw])\d+\b/g)?.join();
        if (ourInstruction.kind !== "atomic") {
          assert.equal(registers(ourInstruction.text), registers(text), `${path}: ${text}`);
        }
        if (symbol) {
          assert(
            symbol.startsWith(".L") || [relocation.name, relocation.section].includes(symbol),
            `${path}: ${symbol}`,
          );
        } else assert([undefined, "subprogram"].includes(relocation?.kind), path);
      });
      count += ours.length;
    });
    console.log(`${count} instructions in ${listings.length} files`);
  },
);

testWith([...DEBIAN_BPF_FOLDERS, LIBBPF], "programs and maps are those that libbpf finds", () => {
  using libbpf = openLibbpf();
  const described = objects().map((path) => [path, libbpf.describe(path)]).filter(([, theirs]) => theirs);
  for (const [path, { programs, maps }] of described) {
    const object = openBpf(path);
    // libbpf finds no program in a file with several functions that are all in .text.
    if (programs.length > 0) {
      assert.deepEqual(
        object.entryPoints().map(({ name }) => name),
        programs.map(({ name }) => name),
        path,
      );
    }
    for (const { name, section, instructionCount, numbers } of programs) {
      const ours = object.program(name);
      assert.deepEqual([ours.section, ours.instructionCount], [section, instructionCount], path);
      if (numbers[0] !== 0) {
        assert.deepEqual([ours.typeId, ours.attachTypeId, ours.flags], numbers, `${path}: ${name}`);
      }
    }
    const ourMaps = object.maps().map((
      map,
    ) => [map.name, map.typeId, map.keySize, map.valueSize, map.maxEntries, map.flags]);
    assert.deepEqual(ourMaps.sort(), maps.sort(), path);
  }
  assert(described.length >= 20);
  console.log(`${described.length} of ${objects().length} files open in libbpf`);
});

testWith([LIBBPF], "section names mean what they do to libbpf", () => {
  using libbpf = openLibbpf();
  const known = CONVENTIONAL_SECTIONS.filter((name) => libbpf.typesOf(name));
  for (const name of known) {
    const { type, attachType } = sectionMeaning(name);
    assert.deepEqual(
      [PROGRAM_TYPES.indexOf(type), Math.max(0, ATTACH_TYPES.indexOf(attachType))],
      libbpf.typesOf(name),
      name,
    );
  }
  assert(known.length >= 65, `${known.length}`);
});

testWith(
  [...DEBIAN_BPF_FOLDERS, LIBBPF, "root"],
  "linked programs and their frames match the verifier's log",
  () => {
    using libbpf = openLibbpf();
    const counts = { programs: 0, linked: 0, lines: 0, frames: 0, largerFrames: 0 };
    for (const path of objects()) {
      const object = openBpf(path);
      const frames = new Map(
        object.needs().stack.functions.map(({ name, bytes }) => [name, wholeSlots(bytes)]),
      );
      for (const program of object.entryPoints().slice(0, 8)) {
        const log = libbpf.verifierLog(path, program.name);
        if (!log) continue;
        const linked = program.linked();
        const ours = new Map(linked.instructions().map((each) => [each.index, each]));
        const adjusted = new Set(linked.coreRelocations().map(({ instruction }) => instruction));
        for (const [, index, text] of log.matchAll(/^(\d+): (\(\w\w\) [^;\t\n]*)/gm)) {
          const { relocation, text: ourText } = ours.get(Number(index));
          if (adjusted.has(Number(index)) || (relocation && relocation.kind !== "subprogram")) continue;
          // Newer kernels turn a branch on a constant into a goto before they print it, and add notes to a call.
          if (ourText.includes(" if ") && text.startsWith("(05)")) continue;
          assert.equal(
            ourText,
            text.trim().replace(/ \(\w+\)$| \/\/.*/, ""),
            `${path}: ${program.name}: ${index}`,
          );
          counts.lines++;
        }
        for (const [name, depth] of framesIn(log, linked.functions())) {
          // The verifier does not count what only dead code touches.
          assert(frames.get(name) >= depth, `${path}: ${name}: ${frames.get(name)} < ${depth}`);
          if (frames.get(name) > depth) counts.largerFrames++;
          counts.frames++;
        }
        counts.programs++;
        if (linked.functions().length > 1) counts.linked++;
      }
    }
    console.log(counts);
    assert(counts.programs >= 15 && counts.linked >= 2 && counts.largerFrames <= counts.frames / 10);
  },
);

testWith([VMLINUX], "helpers' names, GPL marks and versions agree with Debian's 6.1 kernel", () => {
  const enumerators = openBtf(VMLINUX).type("enum bpf_func_id").enumerators().slice(1, -1);
  const elf = openElf(VMLINUX);
  const prototypes = new Map(
    elf.symbols().filter(({ name, binding }) => /^bpf_\w+_proto$/.test(name) && binding !== "WEAK").map((
      each,
    ) => [each.name, each]),
  );
  let checked = 0;
  for (const { name, value } of enumerators) {
    const helper = name.replace("BPF_FUNC", "bpf");
    assert.equal(helperName(Number(value)), helper);
    const symbol = prototypes.get(`${helper}_proto`);
    const section = symbol && elf.sections()[symbol.sectionIndex];
    if (!section || section.type === "NOBITS") continue;
    // struct bpf_func_proto has gpl_only after its function pointer.
    const [flag] = elfSource(elf).read(Number(section.fileOffset + symbol.address - section.address) + 8, 1);
    assert.equal(isGplOnly("helper", helper), flag === 1, helper);
    checked++;
  }
  assert(checked >= 150, `${checked}`);
  assert.deepEqual([helperVersion(enumerators.length), helperVersion(enumerators.length + 1)], [
    "6.1",
    "6.2",
  ]);
  console.log(`${checked} helpers`);
});
