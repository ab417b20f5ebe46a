// What the library reads from BPF handles beyond their public members. These are functions, so users cannot reach them.
import type { BpfCode } from "./code/code.ts";
import type { ObjectContents } from "./contents.ts";
import { OPCODE, PSEUDO, type Slots } from "./isa/slots.ts";
import type { BpfObject } from "./object.ts";
import type { BpfProgram } from "./program.ts";
import type { CodeNotes } from "./read/notes.ts";

interface CodeInternals {
  readonly slots: Slots;
  readonly readNotes: () => CodeNotes;
  notes?: CodeNotes;
}

const codes = new WeakMap<BpfCode, CodeInternals>();
const owners = new WeakMap<BpfProgram, BpfObject>();
const contents = new WeakMap<BpfObject, ObjectContents>();

// Each handle's constructor calls one of these three.
export function registerCode(code: BpfCode, internals: CodeInternals): void {
  codes.set(code, internals);
}

export function registerProgram(program: BpfProgram, object: BpfObject): void {
  owners.set(program, object);
}

export function registerObject(object: BpfObject, parts: ObjectContents): void {
  contents.set(object, parts);
}

/** The instructions themselves, not a copy. */
export function slotsOf(code: BpfCode): Slots {
  return codes.get(code)!.slots;
}

/** The functions, relocations and source lines of the instructions, read on first use. */
export function notesOf(code: BpfCode): CodeNotes {
  const internals = codes.get(code)!;
  return internals.notes ??= internals.readNotes();
}

/** The object file that defines a program. */
export function objectOf(program: BpfProgram): BpfObject {
  return owners.get(program)!;
}

export function contentsOf(object: BpfObject): ObjectContents {
  return contents.get(object)!;
}

/** The function that a program's `__exception_cb` tag names. No instruction refers to it. */
export function exceptionCallbacksOf(program: BpfProgram): BpfProgram[] {
  const parts = contentsOf(objectOf(program));
  const tags = parts.file.tolerate(() => notesOf(program).functions[0].type?.tags()) ?? [];
  return tags.flatMap((tag) => parts.functionNamed(/^exception_callback:(.*)/.exec(tag)?.[1]) ?? []);
}

/** The calls of helpers. Until it is relocated, a call of a function may look like one. */
export function helperCallsOf(code: BpfCode): { instruction: number; id: number }[] {
  const slots = slotsOf(code);
  const relocated = new Set(notesOf(code).relocations.map(({ instruction }) => instruction));
  return slots.withOpcode(OPCODE.CALL)
    .filter((index) => slots.source(index) === PSEUDO.HELPER && !relocated.has(index))
    .map((instruction) => ({ instruction, id: slots.immediate(instruction) }));
}

/** Keeps a fact about a function's code, which many programs may call and many kernels may be checked against. */
export function perFunction<T>(compute: (code: BpfProgram) => T): (code: BpfProgram) => T {
  const known = new WeakMap<BpfProgram, T>();
  return (code) => {
    if (!known.has(code)) known.set(code, compute(code));
    return known.get(code)!;
  };
}
