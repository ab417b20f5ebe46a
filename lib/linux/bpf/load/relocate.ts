import type { BpfCode } from "../../../bpf/code/code.ts";
import { type CoreResult, resolveCore } from "../../../bpf/co_re/resolve.ts";
import { patchCore } from "../../../bpf/co_re/patch.ts";
import { essentialName, typesAreCompatible } from "../../../bpf/co_re/types.ts";
import { contentsOf } from "../../../bpf/internals.ts";
import type { BpfExtern } from "../../../bpf/read/externs.ts";
import type { BpfRelocation } from "../../../bpf/read/relocations.ts";
import { OPCODE, PSEUDO, SLOT_BYTES, Slots, WIDE } from "../../../bpf/isa/slots.ts";
import type { BtfCoreRecord } from "../../../btf/ext.ts";
import { viewOf } from "../../../bytes/source.ts";
import { KCONFIG } from "./kconfig.ts";
import type { ObjectState } from "./object_state.ts";
import type { KernelType } from "./running_kernel.ts";
import { isArenaSection } from "../maps/section_store.ts";

/** No kernel has this helper, so the verifier objects only if a missing weak kfunc can be reached. */
const MISSING_KFUNC = 2002000000;

/** Why a program cannot be given to the verifier. */
export class Unloadable extends Error {
  constructor(cause: string, readonly instruction?: number) {
    super(cause);
  }
}

/** A linked program whose references lead to this kernel's objects. */
export interface RelocatedCode {
  readonly slots: Slots;
  /** fd_array: the module BTFs that kfunc calls pick by their offset field. Entry 0 stands for the kernel. */
  readonly moduleFds: readonly number[];
  /** By instruction, why it was replaced with a call that the verifier refuses. */
  readonly poisoned: ReadonlyMap<number, string>;
}

/** What references lead to. An `ObjectState` is one. */
interface Targets extends Pick<ObjectState, "object" | "kernel" | "coreBtf" | "kconfig"> {
  readonly maps: ReadonlyMap<string, { readonly fd: number }>;
  readonly sections: ReadonlyMap<
    string,
    { readonly descriptor: { readonly fd: number }; readonly start?: number }
  >;
}

/** Relocates the programs of one object. */
export class Relocator {
  #core?: Map<BtfCoreRecord, CoreResult>;

  constructor(readonly state: Targets) {}

  /** Throws `Unloadable`. */
  relocate(code: BpfCode): RelocatedCode {
    const slots = new Slots(code.bytes(), "little");
    const result = { slots, moduleFds: [0], poisoned: new Map<number, string>() };
    for (const { instruction, record, description } of code.coreRelocations()) {
      const resolved = this.#coreResults().get(record)!;
      const { outcome, reason } = patchCore(slots.bytes, instruction * SLOT_BYTES, "little", resolved);
      const cause = `CO-RE ${description}: ${reason}`;
      if (outcome === "ambiguous" || outcome === "invalid") throw new Unloadable(cause, instruction);
      if (outcome === "poisoned") result.poisoned.set(instruction, cause);
    }
    for (const relocation of code.relocations()) {
      const { instruction, kind } = relocation;
      if (kind === "subprogram" || kind === "callback" || kind === "jump-table") continue;
      if (kind === "kfunc" && slots.opcode(instruction) === OPCODE.CALL) this.#callKfunc(relocation, result);
      else setWide(slots, instruction, ...this.#wideOperands(relocation, slots));
    }
    return result;
  }

  #coreResults(): Map<BtfCoreRecord, CoreResult> {
    if (this.#core) return this.#core;
    const { object: { btf }, kernel } = this.state;
    if (this.state.coreBtf) return this.#core = resolveCore(btf!, this.state.coreBtf);
    const own = resolveCore(btf!, kernel.btf);
    // A distribution has a hundred modules loaded, so they are read only for what the kernel itself lacks.
    const isWhole = own.values().every(({ outcome }) => outcome === "resolved");
    return this.#core = isWhole ? own : resolveCore(btf!, kernel.btf, kernel.modules);
  }

  #wideOperands(relocation: BpfRelocation, slots: Slots): [source: number, low: number, high: number] {
    const { instruction, kind, name, section, offset, addend } = relocation;
    const { maps, sections, kconfig } = this.state;
    const fail = (cause: string): never => {
      throw new Unloadable(cause, instruction);
    };
    if (kind === "undefined") fail(`${name} is not defined: link the object with the one that has it`);
    if (kind === "unknown" || !slots.isWide(instruction)) {
      fail(`it refers to ${name}, which is no usable map, data or function`);
    }
    if (kind === "map") return [WIDE.MAP, maps.get(name)!.fd, 0];
    if (kind === "kconfig") {
      const start = kconfig.offsets.get(name) ?? fail(`kconfig extern ${name} has no size`);
      return [WIDE.MAP_VALUE, sections.get(KCONFIG)!.descriptor.fd, start + addend];
    }
    if (kind === "global" || kind === "string") {
      const store = sections.get(section!) ??
        fail(
          `${name} is in ${section}, ${
            isArenaSection(section!) ? "but the object defines no arena" : "which is empty"
          }`,
        );
      return [WIDE.MAP_VALUE, store.descriptor.fd, (store.start ?? 0) + offset!];
    }
    const extern = contentsOf(this.state.object).externNamed(name)!;
    if (extern.type?.resolved.kind === "void") {
      const address = this.#addressOf(extern, instruction);
      return [WIDE.NUMBER, Number(address & 0xffffffffn), Number(address >> 32n)];
    }
    const found = this.#findExtern(extern, instruction);
    return typeof found === "string" ? [WIDE.NUMBER, 0, 0] : [WIDE.KERNEL_TYPE, found.type.id, found.fd];
  }

  #addressOf({ name, isWeak }: BpfExtern, instruction: number): bigint {
    const addresses = this.state.kernel.addressesOf(name);
    if (addresses.length === 0 && isWeak) return 0n;
    if (addresses.length === 1 && addresses[0] !== 0n) return addresses[0];
    const cause = addresses.length === 0
      ? "is not in /proc/kallsyms"
      : addresses.length > 1
      ? `has ${addresses.length} addresses in /proc/kallsyms`
      : "has its address hidden by kernel.kptr_restrict";
    throw new Unloadable(`ksym ${name} ${cause}`, instruction);
  }

  /** For a weak extern that is missing, the cause. */
  #findExtern({ name, kind, type, isWeak }: BpfExtern, instruction: number): KernelType | string {
    const isFunction = kind === "kfunc";
    const found = this.state.kernel.findType(
      isFunction ? essentialName(name) : name,
      isFunction ? "func" : "var",
    );
    if (found && type && typesAreCompatible(isFunction ? type.target! : type, found.type.target!)) {
      return found;
    }
    const cause = found
      ? `${kind} ${name} is declared as ${type}, but this kernel has ${found.type}`
      : `this kernel has no ${kind} ${name}`;
    if (isWeak) return cause;
    throw new Unloadable(cause, instruction);
  }

  #callKfunc(
    { instruction, name }: BpfRelocation,
    { slots, moduleFds, poisoned }: { slots: Slots; moduleFds: number[]; poisoned: Map<number, string> },
  ): void {
    const found = this.#findExtern(contentsOf(this.state.object).externNamed(name)!, instruction);
    if (typeof found === "string") {
      slots.setSource(instruction, PSEUDO.HELPER);
      slots.setImmediate(instruction, MISSING_KFUNC);
      poisoned.set(instruction, found);
      return;
    }
    if (!moduleFds.includes(found.fd)) moduleFds.push(found.fd);
    slots.setImmediate(instruction, found.type.id);
    viewOf(slots.bytes).setInt16(instruction * SLOT_BYTES + 2, moduleFds.indexOf(found.fd), true);
  }
}

export function setWide(slots: Slots, instruction: number, source: number, low: number, high: number): void {
  slots.setSource(instruction, source);
  slots.setImmediate(instruction, low);
  slots.setImmediate(instruction + 1, high);
}
