import type { BtfCoreRecord } from "../../btf/ext.ts";
import type { BtfType } from "../../btf/type.ts";
import { contentsOf, exceptionCallbacksOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { DataAddresses } from "./data.ts";
import { type FlowInput, followConstants } from "./flow.ts";
import type { Fault, TargetKernel } from "./kernel.ts";
import { reachOf } from "./reach.ts";
import type { BpfCheckedRelocation, BpfProblem } from "./records.ts";
import { constant, NOT_NULL, RUN_TIME, settable, type Value } from "./values.ts";
import type { BpfCode } from "../code/code.ts";
import type { CoreResult } from "../co_re/resolve.ts";
import { accessText, parseAccess } from "../co_re/access.ts";
import { patchCore } from "../co_re/patch.ts";
import type { BpfProgram } from "../program.ts";
import { itemAtOrBefore } from "../read/ranges.ts";
import type { BpfRelocation } from "../read/relocations.ts";
import { OPCODE, PSEUDO, SLOT_BYTES, Slots } from "../isa/slots.ts";

/** One program against one kernel: what the loader would do to its instructions, and then the verifier. */
export class ProgramCheck {
  readonly problems: BpfProblem[] = [];
  readonly relocations: BpfCheckedRelocation[] = [];
  readonly #slots: Slots;
  /** By instruction: what stops the verifier only if it gets there. */
  readonly #hazards = new Map<number, Fault>();
  readonly #loaded = new Map<number, Value>();

  constructor(
    readonly program: BpfProgram,
    readonly code: BpfCode,
    readonly kernel: TargetKernel,
    core: ReadonlyMap<BtfCoreRecord, CoreResult>,
  ) {
    this.#slots = new Slots(code.bytes(), slotsOf(code).byteOrder);
    this.#relocate(core);
    for (const relocation of notesOf(code).relocations) this.#resolve(relocation);
    // A subprogram that nothing calls is relocated with the rest, but never reaches the kernel.
    if (!program.isSubprogram) this.#verify();
    this.problems.sort((a, b) => a.instruction! - b.instruction!);
  }

  #report(fault: Fault | undefined, instruction: number): void {
    if (!fault) return;
    const line = this.code.lineAt(instruction);
    const source = line && { file: line.file, line: line.line, text: line.text };
    const program = this.program.isSubprogram ? null : this.program.name;
    this.problems.push({ program, ...fault, instruction, source });
  }

  #relocate(core: ReadonlyMap<BtfCoreRecord, CoreResult>): void {
    const { bytes, byteOrder } = this.#slots;
    const { file } = contentsOf(objectOf(this.program));
    for (const { instruction, record, description } of notesOf(this.code).coreRelocations) {
      const offset = instruction * SLOT_BYTES;
      const { outcome, reason, target } = patchCore(
        bytes,
        offset + record.offset % SLOT_BYTES,
        byteOrder,
        core.get(record)!,
      );
      const fault: Fault = { kind: "core", cause: `${description}: ${reason}`, verdict: "fails" };
      if (outcome === "poisoned") this.#hazards.set(instruction, fault);
      if (outcome === "ambiguous" || outcome === "invalid") this.#report(fault, instruction);
      if (!target) {
        // The instruction is put back, so that the search for further problems can go past it.
        bytes.set(
          slotsOf(this.code).bytes.subarray(offset, slotsOf(this.code).next(instruction) * SLOT_BYTES),
          offset,
        );
        this.#loaded.set(instruction, RUN_TIME);
      }
      this.relocations.push({
        program: this.program.name,
        instruction,
        function: itemAtOrBefore(notesOf(this.code).functions, (each) => each.instruction, instruction)!.name,
        kind: record.kind,
        access: file.tolerate(() => accessText(parseAccess(record))) ?? record.accessString,
        accessString: record.accessString,
        value: !target ? null : target.value <= Number.MAX_SAFE_INTEGER ? Number(target.value) : target.value,
        outcome,
        reason,
      });
    }
  }

  #resolve({ instruction, kind, name, section, offset }: BpfRelocation): void {
    const contents = contentsOf(objectOf(this.program));
    if (kind === "map") {
      this.#report(this.kernel.mapFault(contents.mapAt(section!, offset!)!), instruction);
    } else if (kind === "kfunc" || kind === "ksym") {
      const { isPresent, fault, callFault } = this.kernel.statusOf(contents.externNamed(name)!);
      this.#report(fault, instruction);
      if (callFault && this.#slots.opcode(instruction) === OPCODE.CALL) {
        this.#hazards.set(instruction, callFault);
      }
      const address = isPresent === undefined
        ? settable(`the presence of ${name}`)
        : isPresent
        ? NOT_NULL
        : constant(0);
      this.#loaded.set(instruction, address);
    } else if (kind === "undefined" || kind === "unknown") {
      const cause = kind === "undefined"
        ? `${name} is not defined in the object`
        : `${name} is no usable map, data or function`;
      this.#report({ kind: "reference", cause, verdict: "fails" }, instruction);
      // Left as it is, such a call would be followed into itself.
      if (this.#slots.isLocalCall(instruction)) this.#slots.setSource(instruction, PSEUDO.KFUNC);
    }
  }

  #verify(): void {
    const slots = this.#slots;
    const relocated = new Set(notesOf(this.code).relocations.map(({ instruction }) => instruction));
    for (let index = 0; index < slots.count; index = slots.next(index)) {
      if (
        slots.opcode(index) !== OPCODE.CALL || slots.source(index) !== PSEUDO.HELPER || relocated.has(index)
      ) continue;
      const fault = this.kernel.helperFault(slots.immediate(index));
      if (fault) this.#hazards.set(index, fault);
    }
    if (this.#hazards.size === 0) return;
    for (
      const [instruction, reach] of reachOf(followConstants(this.#flowInput()), new Set(this.#hazards.keys()))
    ) {
      const fault = this.#hazards.get(instruction)!;
      const cause = `${fault.cause}; ${reach}`;
      this.#report(reach === true ? fault : { ...fault, cause, verdict: "unknown" }, instruction);
    }
  }

  #flowInput(): FlowInput {
    const slots = this.#slots;
    const object = objectOf(this.program);
    const contents = contentsOf(object);
    const { functions, relocations, tableTargets } = notesOf(this.code);
    const addresses = new DataAddresses(object);
    const loaded = new Map(this.#loaded);
    const callbacks = new Map<number, number>();
    const pointees = new Map<number, (number | null)[]>();
    for (const relocation of relocations) {
      const { instruction, kind, name } = relocation;
      const callee = kind === "kfunc"
        ? contents.externNamed(name)!.type
        : contents.calleeOf(relocation)?.functions()[0].type;
      if (callee) {
        pointees.set(
          instruction,
          callee.parameters().map(({ type }) => pointeeSize(type.resolved)),
        );
      }
      if (kind === "callback") callbacks.set(instruction, instruction + 1 + slots.immediate(instruction));
      else if (!loaded.has(instruction)) loaded.set(instruction, addresses.of(relocation));
    }
    // libbpf makes a hidden function static.
    const isHidden = new Set(
      contents.file.symbols.filter(({ visibility }) => visibility === "HIDDEN").map(({ name }) => name),
    );
    const globals = functions.slice(1).filter(({ name, type }) =>
      type?.linkage === "global" && !isHidden.has(name)
    );
    const handlers = new Set(exceptionCallbacksOf(this.program).map(({ name }) => name));
    const roots = this.kernel.verifiesUncalledFunctions
      ? globals
      : functions.filter(({ name }) => handlers.has(name));
    const starts = (list: readonly { instruction: number }[]) => list.map(({ instruction }) => instruction);
    return {
      slots,
      loaded,
      callbacks,
      pointees,
      globalFunctions: new Set(starts(globals)),
      roots: starts(roots),
      tableTargets: starts(tableTargets),
    };
  }
}

function pointeeSize(type: BtfType): number | null {
  return type.kind === "ptr" ? type.target!.size : 0;
}
