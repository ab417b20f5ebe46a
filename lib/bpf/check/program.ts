import type { BtfCoreRecord } from "../../btf/ext.ts";
import { contentsOf, helperCallsOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { helperName } from "../abi/kernel_names.ts";
import { PROGRAM_FLAG } from "../abi/section_names.ts";
import { SLEEPING_HELPERS } from "../abi/sleeping.ts";
import { groupOf, reusesOpcode } from "../isa/groups.ts";
import { prototypeFeatures } from "../code/features.ts";
import { contextAccesses, possibleLateFields, possibleRefusedAccesses } from "./context.ts";
import type { DataAddresses } from "./data.ts";
import { fails, type Fault } from "./fault.ts";
import { followConstants } from "./flow.ts";
import { flowInputOf } from "./flow_input.ts";
import type { TargetKernel } from "./kernel.ts";
import { licenseFault } from "./loader_rules.ts";
import { stackFaults } from "./stack.ts";
import { ARGUMENT_BYTES, type HookArguments, hookArguments } from "./targets.ts";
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
    readonly addresses: DataAddresses,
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
      if (this.#slots.opcode(instruction) === OPCODE.CALL) {
        const refusal = callFault ?? licenseFault(objectOf(this.program), "kfunc", name) ??
          this.kernel.kfuncTypeFault(name, this.program.type);
        this.#addHazard(refusal, instruction);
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

  #addHazard(fault: Fault | undefined, instruction: number): void {
    if (fault && !this.#hazards.has(instruction)) this.#hazards.set(instruction, fault);
  }

  #verify(): void {
    const { program, code, kernel } = this;
    this.#checkInstructions();
    this.#checkFunctions();
    for (const [id, calls] of Map.groupBy(helperCallsOf(code), ({ id }) => id)) {
      const fault = kernel.helperFault(id, program.type) ?? this.#sleepFault(helperName(id) ?? "") ??
        licenseFault(objectOf(program), "helper", helperName(id) ?? "");
      for (const { instruction } of calls) this.#addHazard(fault, instruction);
    }
    const hook = hookArguments(program, kernel);
    const lateFields = [...possibleLateFields(program.type, this.#slots)]
      .filter(([, [, since]]) => kernel.isBefore(since!));
    const refused = kernel.isBefore("5.2") ? [] : [...possibleRefusedAccesses(program, this.#slots)];
    if (this.#hazards.size + lateFields.length + refused.length === 0 && !hook) return;
    const flow = followConstants(
      flowInputOf(program, code, this.#slots, this.#loaded, this.addresses, kernel.verifiesUncalledFunctions),
    );
    const accesses = contextAccesses(flow, this.#slots);
    if (hook) this.#checkArguments(accesses, hook);
    for (const [instruction, fault] of refused) {
      if (accesses.get(instruction) === this.#slots.offset(instruction)) this.#addHazard(fault, instruction);
    }
    for (const [instruction, field] of lateFields) {
      if (accesses.has(instruction)) this.#addHazard(kernel.featureFault(field), instruction);
    }
    for (const [instruction, reach] of reachOf(flow, new Set(this.#hazards.keys()))) {
      const fault = this.#hazards.get(instruction)!;
      const cause = `${fault.cause}; ${reach}`;
      this.#report(reach === true ? fault : { ...fault, cause, verdict: "unknown" }, instruction);
    }
  }

  #sleepFault(helper: string): Fault | undefined {
    if (!SLEEPING_HELPERS.test(helper) || this.program.flags & PROGRAM_FLAG.SLEEPABLE) return undefined;
    // The callback of a work queue may sleep, whatever its program is.
    const defers = notesOf(this.code).relocations.some(({ name }) => /^bpf_(wq|task_work)_/.test(name));
    return defers ? undefined : fails("helper", `${helper} may sleep, and the program's section has no .s`);
  }

  #checkInstructions(): void {
    const slots = this.#slots;
    const told = new Set<unknown>();
    for (let index = 0; index < slots.count; index = slots.next(index)) {
      const group = groupOf(slots, index);
      const fault = group && !told.has(group)
        ? this.kernel.featureFault([group.name, group.since])
        : undefined;
      if (!fault) continue;
      if (reusesOpcode(group!)) this.#addHazard(fault, index);
      else if (told.add(group)) this.#report(fault, index);
    }
  }

  #checkFunctions(): void {
    const contents = contentsOf(objectOf(this.program));
    const overflows = stackFaults(this.program, this.kernel);
    for (const { name, instruction } of notesOf(this.code).functions) {
      for (const feature of prototypeFeatures(contents.functionNamed(name)!)) {
        this.#addHazard(this.kernel.featureFault(feature), instruction);
      }
      this.#addHazard(overflows.get(name), instruction);
    }
  }

  #checkArguments(accesses: ReadonlyMap<number, number>, { count, description }: HookArguments): void {
    for (const [instruction, offset] of accesses) {
      const number = Math.floor(offset / ARGUMENT_BYTES) + 1;
      if (number <= count) continue;
      this.#addHazard(
        fails("argument", `${description}, but the program reads number ${number}`),
        instruction,
      );
    }
  }
}
