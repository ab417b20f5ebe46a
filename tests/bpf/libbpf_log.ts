import { slotsOf } from "../../lib/bpf/internals.ts";
/** What testdata/btf/libbpf.c logged: by `FUNCTION INDEX`, the value that it put in, or null for poison. */
export function libbpfPatches(log) {
  const pattern = /prog '(\w+)'.* insn #(\d+) (?:w\/ invalid|\(.*\) (?:imm|imm64|off) \d+ -> (\d+))/g;
  return new Map(
    [...log.matchAll(pattern)].map(([, name, index, value]) => [`${name} ${index}`, value ?? null]),
  );
}

/** The same from our check. libbpf counts instructions within each function, and names both halves of a load. */
export function ourPatches(object, { relocations }) {
  const linked = new Map(object.programs().map((program) => [program.name, program.linked()]));
  return new Map(relocations.flatMap(({ program, function: name, instruction, value }) => {
    const code = linked.get(program);
    const index = instruction - code.functions().find((each) => each.name === name).instruction;
    const halves = value === null && slotsOf(code).isWide(instruction) ? [index, index + 1] : [index];
    return halves.map((half) => [`${name} ${half}`, value === null ? null : String(value)]);
  }));
}
