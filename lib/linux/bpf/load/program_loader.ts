import { cString } from "../../../bytes/text.ts";
import { calleeWithoutBtf, sharedProgramArrays } from "../../../bpf/check/loader_rules.ts";
import type { BpfCode } from "../../../bpf/code/code.ts";
import type { BpfProgram } from "../../../bpf/program.ts";
import { Slots } from "../../../bpf/isa/slots.ts";
import { addWarning } from "../../../bytes/error.ts";
import { concatBytes } from "../../../bytes/source.ts";
import { Descriptor, ERRNO, SystemError } from "../../sys/libc.ts";
import { bpf, bytesOfWords, type Fields, withLog } from "../../sys/bpf_call.ts";
import { attachJumpTables } from "./jump_tables.ts";
import { addedFunctionId } from "./object_btf.ts";
import type { ObjectState } from "./object_state.ts";
import { kindFields, meaningOf } from "./program_kind.ts";
import { isPrivileged, refusal } from "../refusal.ts";
import { type RelocatedCode, Relocator, Unloadable } from "./relocate.ts";
import { versionCode } from "./running_kernel.ts";
import { type BpfVerifierVerdict, verdictOf } from "./verdict.ts";
import { lineCosts } from "./line_costs.ts";
import { leakedReferences, readRejection } from "./verifier_log.ts";

const LOG_STATISTICS = 4;
/** The verifier gives up when a signal is pending. */
const MOST_ATTEMPTS = 5;
/** `r0 = 0; exit` */
const EMPTY_PROGRAM = bytesOfWords([0xb7, 0, 0x95, 0]);

export interface LoadResult {
  readonly verdict: BpfVerifierVerdict;
  /** The caller's to dispose of. Absent unless the program was accepted. */
  readonly descriptor?: Descriptor;
}

/** Relocates an object's programs and gives them to the verifier. */
export class ProgramLoader {
  readonly #relocator: Relocator;

  constructor(readonly state: ObjectState) {
    this.#relocator = new Relocator(state);
  }

  /** `prologue` is code to run first, which must leave r1 as it found it. */
  load(program: BpfProgram, prologue: Uint8Array = new Uint8Array()): LoadResult {
    const code = program.linked();
    const meaning = meaningOf(program, this.state.options);
    const subject = { program, code, type: meaning.type };
    let kind: Fields<"loadProgram">, relocated: RelocatedCode;
    try {
      const undescribed = calleeWithoutBtf(program, this.state.object);
      if (undescribed) throw new Unloadable(undescribed);
      kind = kindFields(program, meaning, this.state.kernel);
      relocated = this.#relocator.relocate(code);
    } catch (error) {
      if (!(error instanceof Unloadable)) throw error;
      return {
        verdict: verdictOf(subject, "unloadable", "", {
          reason: error.message,
          instruction: error.instruction,
        }),
      };
    }
    const slots = new Slots(concatBytes([prologue, relocated.slots.bytes]), "little");
    const shift = slots.count - code.instructionCount;
    const fields = { ...kind, ...this.#codeFields(code, slots, shift, relocated.moduleFds) };
    const attempt = (logLevel: number) =>
      withLog((log) => {
        using _tables = attachJumpTables(this.state.object, code, slots, shift);
        return loadProgram({ ...fields, log, logSize: log.length, logLevel: logLevel | LOG_STATISTICS });
      });
    const logOfEachStep = () => {
      const { result, log } = attempt(2);
      using _program = result >= 0 ? new Descriptor(result) : undefined;
      return log;
    };
    // Logging slows the verifier many times over, so the path is asked for only after a rejection.
    const { logLevel } = this.state.options;
    let { result, log } = attempt(logLevel ?? 0);
    if (result < 0 && !logLevel) ({ result, log } = attempt(1));
    const costs = this.state.options.costs && !shift ? { costs: lineCosts(code, logOfEachStep()) } : {};
    if (result >= 0) {
      result = this.#withPrintkCaptured(result, code, slots, fields);
      return {
        verdict: { ...verdictOf(subject, "accepted", log), ...costs },
        descriptor: new Descriptor(result),
      };
    }
    const rejection = readRejection(log);
    if (!rejection) {
      const reason = this.#ownershipConflict(program, -result) ??
        silentRefusal(-result, program, meaning.attachKind!, kind);
      return { verdict: verdictOf(subject, "unloadable", log, { reason }) };
    }
    const instruction = rejection.instruction === undefined ? undefined : rejection.instruction - shift;
    const reason = relocated.poisoned.get(instruction!) ?? rejection.reason;
    const leaks = leakedReferences(reason).map((index) => index - shift);
    return { verdict: { ...verdictOf(subject, "rejected", log, { reason, instruction, leaks }), ...costs } };
  }

  /** Swaps an accepted program for a copy that prints to our buffer. The verdict stays that of the original. */
  #withPrintkCaptured(original: number, code: BpfCode, given: Slots, fields: Fields<"loadProgram">): number {
    const { printk, object, warnings } = this.state;
    const shift = given.count - code.instructionCount;
    const { slots, added = [] } = printk?.redirect(code, given, shift) ?? {};
    if (!slots) return original;
    const extended = (records: unknown, count: unknown, words: readonly number[]) =>
      count
        ? concatBytes([records as Uint8Array, bytesOfWords(added.flatMap((at) => [at, ...words]))])
        : undefined;
    const functions = extended(fields.functions, fields.functionCount, [
      object.btf ? addedFunctionId(object.btf) : 0,
    ]);
    const lines = extended(fields.lines, fields.lineCount, code.lines()[0]?.words ?? []);
    using _tables = attachJumpTables(object, code, slots, shift);
    const result = loadProgram({
      ...{ ...fields, code: slots.bytes, count: slots.count, functions, lines },
      ...{ functionCount: (functions?.length ?? 0) / 8, lineCount: (lines?.length ?? 0) / 16 },
    });
    if (result < 0) {
      const cause =
        "the kernel refuses the call that captures it, as it does at the limit of stack or call depth";
      addWarning(warnings, `what ${code.name} prints goes to /sys/kernel/tracing/trace_pipe: ${cause}`);
      return original;
    }
    new Descriptor(original)[Symbol.dispose]();
    return result;
  }

  /** The kernel logs nothing when a program array already belongs to another type of program. */
  #ownershipConflict(program: BpfProgram, errno: number): string | undefined {
    const { object, programs } = this.state;
    const loaded = [...programs.keys()].map((name) => object.program(name));
    return errno === ERRNO.EINVAL ? sharedProgramArrays([...loaded, program])[0] : undefined;
  }

  #codeFields(
    code: BpfCode,
    slots: Slots,
    shift: number,
    moduleFds: readonly number[],
  ): Fields<"loadProgram"> {
    const { object, btf } = this.state;
    const fields = {
      name: code.name,
      code: slots.bytes,
      count: slots.count,
      license: cString(object.license ?? ""),
      version: object.version ?? versionCode(),
      descriptors: moduleFds.length > 1 ? bytesOfWords(moduleFds) : undefined,
    };
    const functions = code.functions();
    if (!btf || functions.some(({ type }) => !type)) return fields;
    // The prologue becomes a part of the first function, and of its first line.
    const place = (instruction: number) => instruction && instruction + shift;
    const starts = new Set(code.lines().map(({ instruction }) => instruction));
    const lines = functions.every(({ instruction }) => starts.has(instruction)) ? code.lines() : [];
    return {
      ...fields,
      btf: btf.fd,
      functionSize: 8,
      functionCount: functions.length,
      functions: bytesOfWords(functions.flatMap(({ instruction, type }) => [place(instruction), type!.id])),
      lineSize: 16,
      lineCount: lines.length,
      lines: bytesOfWords(lines.flatMap(({ instruction, words }) => [place(instruction), ...words])),
    };
  }
}

/** Returns a descriptor, or errno negated. */
export function loadProgram(fields: Fields<"loadProgram">): number {
  for (let attempts = 1;; attempts++) {
    const { result } = bpf("loadProgram", fields);
    if (result !== -ERRNO.EAGAIN || attempts === MOST_ATTEMPTS) return result;
  }
}

/** The cause of a failure that came before the verifier. An empty program tells whether its kind is to blame. */
function silentRefusal(
  errno: number,
  program: BpfProgram,
  attachKind: string,
  kind: Fields<"loadProgram">,
): string {
  if (errno === ERRNO.ENOSYS || (errno === ERRNO.EPERM && !isPrivileged())) {
    throw refusal(errno, `cannot load program ${program.name}`);
  }
  if (errno === ERRNO.E2BIG) return "it has more instructions than this kernel takes";
  const result = loadProgram({ ...kind, code: EMPTY_PROGRAM, count: 2, license: cString("GPL") });
  using _probe = result >= 0 ? new Descriptor(result) : undefined;
  if (result !== -errno) {
    return new SystemError(errno, "the kernel refuses it, and its log does not say why").message;
  }
  if (errno === ERRNO.EINVAL) return `this kernel has no ${attachKind} programs`;
  return new SystemError(errno, `this kernel refuses ${attachKind} programs, even an empty one`).message;
}
