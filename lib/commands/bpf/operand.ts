import type { BpfObject, BpfProgram } from "../../bpf/mod.ts";
import { openBpf } from "../../open/bpf.ts";

/** Opens a command's OBJECT operand. */
export function openOperand(path: string): Promise<BpfObject> {
  return Promise.resolve(openBpf(path));
}

/** The functions that PROGRAM operands name, by their own names or their sections'; with none, `all`. */
export function chosenPrograms(object: BpfObject, names: readonly string[], all: BpfProgram[]): BpfProgram[] {
  if (names.length === 0) return all;
  return names.flatMap((name) => {
    const inSection = object.programs().filter((program) => program.section === name);
    return inSection.length > 0 && !inSection.some((program) => program.name === name)
      ? inSection
      : [object.program(name)];
  });
}
