// What libbpf or the kernel refuses in an object, whatever the kernel's release.
import { isGplCompatible, isGplOnly } from "../abi/license.ts";
import { isLibbpfSection } from "../abi/section_names.ts";
import { linkOrder } from "../code/link.ts";
import { contentsOf, notesOf, objectOf, perFunction, slotsOf } from "../internals.ts";
import type { BpfObject } from "../object.ts";
import type { BpfProgram } from "../program.ts";
import { basicBlocks } from "../code/flow.ts";
import { OPCODE } from "../isa/slots.ts";
import { mapRuleFault } from "./map_rules.ts";
import { fails, type Fault, mayFail } from "./fault.ts";

const STRIPPED = "the object has no symbol table, which loaders need (strip it with llvm-strip -g, not -s)";

export function objectRuleFaults(object: BpfObject): Fault[] {
  const { file } = contentsOf(object);
  if (file.symbols.length === 0) return [fails("reference", STRIPPED)];
  const faults = sharedProgramArrays(object.entryPoints().filter(({ autoload }) => autoload))
    .map((cause) => mayFail("map", cause));
  const locals = new Set(
    file.symbols.filter(({ binding, section }) => binding === "LOCAL" && section === ".maps").map((
      { name },
    ) => name),
  );
  for (const map of object.maps()) {
    const { name, layout, inner } = map;
    if (layout !== "btf") {
      faults.push(
        mayFail("map", `libbpf 1.0 and later refuse maps in section ${map.section}; other loaders take them`),
      );
    }
    if (locals.has(name)) faults.push(fails("map", `map ${name} is static, which loaders refuse`));
    const fault = mapRuleFault(name, map, inner !== null) ??
      (inner && mapRuleFault(`${name}.inner`, inner, true));
    if (fault) faults.push(fault);
  }
  if (object.elf.section(".maps")?.size && !object.btf) {
    faults.push(
      fails("map", "the maps in .maps are defined by BTF, and the object has none (compile with -g)"),
    );
  }
  for (const { name, kind } of object.externs()) {
    if (kind === "undefined") faults.push(fails("reference", `${name} is not defined in the object`));
  }
  return faults;
}

export function programRuleFaults(program: BpfProgram, object: BpfObject): (Fault | undefined)[] {
  const { type, section } = program;
  const undescribed = calleeWithoutBtf(program, object);
  return [
    isLibbpfSection(section) ? undefined : mayFail(
      "program-type",
      `libbpf knows no section ${section}, so the application or another loader must give the program its type`,
    ),
    licenseFault(object, "program-type", type ?? ""),
    undescribed === undefined ? undefined : fails("reference", undescribed),
    ...linkOrder([program]).map(structureFault),
  ];
}

/** The verifier refuses these before it follows any path. */
const structureFault = perFunction((code): Fault | undefined => {
  const slots = slotsOf(code);
  const fault = (what: string) => fails("control-flow", `${code.name} ${what}`);
  const blocks = basicBlocks(code);
  for (const { end } of blocks) {
    const target = slots.jumpTarget(end - 1) ?? 0;
    if (target < 0 || target >= slots.count) return fault(`jumps outside itself at instruction ${end - 1}`);
  }
  const endings: number[] = [OPCODE.EXIT, OPCODE.GOTO, OPCODE.GOTOL, OPCODE.GOTOX];
  const last = slots.count - 1;
  const endsInKfunc = notesOf(code).relocations.at(-1)?.instruction === last;
  if (!endings.includes(slots.opcode(last)) && !endsInKfunc) {
    return fault("does not end with an exit or a jump");
  }
  const reached = new Set([0]);
  for (const index of reached) for (const { block } of blocks[index].successors) reached.add(block);
  const dead = blocks.find((_, index) => !reached.has(index));
  return dead && fault(`has an instruction that no path leads to, number ${dead.start}`);
});

export function licenseFault(object: BpfObject, kind: string, name: string): Fault | undefined {
  if (!isGplOnly(kind, name) || isGplCompatible(object.license)) return undefined;
  return fails("license", `${name} is GPL-only, and the license is ${object.license ?? "missing"}`);
}

/** The kernel takes func_info for all of a program's functions or for none, so libbpf refuses a mixture. */
export function calleeWithoutBtf(program: BpfProgram, object: BpfObject): string | undefined {
  const { file } = contentsOf(object);
  const isDescribed = ({ section, offset }: BpfProgram) =>
    file.extRecords("functions", section).some((record) => record.offset === offset);
  const callee = program.callees().length > 0 && isDescribed(program) &&
    linkOrder([program]).find((each) => !isDescribed(each));
  if (!callee) return undefined;
  return `it calls ${callee.name}, which has no func_info in .BTF.ext (compile that function with -g too)`;
}

/** The first program that uses a program array decides what kind of program may use it after that. */
export function sharedProgramArrays(programs: readonly BpfProgram[]): string[] {
  const uses = [...Map.groupBy(programs, ({ type }) => type)].flatMap(([type, entries]) =>
    linkOrder(type ? entries : []).flatMap((code) => programArraysOf(code).map((name) => ({ name, type })))
  );
  return [...Map.groupBy(uses, ({ name }) => name)].flatMap(([name, users]) => {
    const types = [...new Set(users.map(({ type }) => type))];
    return types.length < 2 ? [] : [
      `${
        types.join(" and ")
      } programs use the program array ${name}, so they load together only if each type gets its own`,
    ];
  });
}

function programArraysOf(code: BpfProgram): string[] {
  const contents = contentsOf(objectOf(code));
  return notesOf(code).relocations.filter(({ kind, section, offset }) =>
    kind === "map" && contents.mapAt(section!, offset!)!.type === "prog_array"
  ).map(({ name }) => name);
}
