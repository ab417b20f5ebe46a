import type { CoreKind } from "../../btf/ext.ts";
import type { CoreOutcome } from "../co_re/resolve.ts";

/** `unknown`: whether it loads depends on what BTF cannot tell, such as a value that is set at load time. */
export type BpfCheckVerdict = "ok" | "unknown" | "fails";

/** Something that stops a program from loading, or may. */
export interface BpfProblem {
  /** Null if no one program is at fault: the loader then refuses the whole object. */
  readonly program: string | null;
  readonly verdict: "unknown" | "fails";
  readonly kind:
    | "core"
    | "kfunc"
    | "ksym"
    | "helper"
    | "map"
    | "program-type"
    | "attach-target"
    | "reference"
    | "argument"
    | "feature"
    | "license"
    | "stack"
    | "control-flow"
    | "kconfig"
    | "byte-order";
  readonly cause: string;
  /** Its number in the linked program, as a verifier log has it. Null if it is about no instruction. */
  readonly instruction: number | null;
  readonly source: { readonly file: string; readonly line: number; readonly text: string } | null;
}

/** One CO-RE relocation of one program, against one kernel. */
export interface BpfCheckedRelocation {
  readonly program: string;
  /** The instruction's index in the linked program. */
  readonly instruction: number;
  /** The program itself, or the subprogram that holds the instruction. */
  readonly function: string;
  readonly kind: CoreKind;
  /** What is accessed, such as `struct task_struct.pid`, and the object's indexes for it, such as `0:12`. */
  readonly access: string;
  readonly accessString: string;
  /** What the loader puts in the instruction; null if nothing. A bigint only past 2^53. */
  readonly value: number | bigint | null;
  readonly outcome: CoreOutcome;
  /** Why the relocation is not resolved. */
  readonly reason: string | null;
}

/** The result of checking an object against one kernel. */
export interface BpfTargetCheck {
  /** The path of the kernel's BTF. */
  readonly btf: string;
  /**
   * The mainline release whose BPF features the kernel has, such as `6.1`, judged by the newest of them in its BTF.
   * A kernel after 7.2 counts as `7.2`. Null if the BTF is not that of a whole kernel.
   */
  readonly release: string | null;
  /** False if something fails that a loader would load by default. */
  readonly ok: boolean;
  /** `isOptional`: its section's name starts with `?`, and it was not asked for by name. */
  readonly programs: readonly {
    readonly name: string;
    readonly verdict: BpfCheckVerdict;
    readonly isOptional: boolean;
  }[];
  readonly problems: readonly BpfProblem[];
  readonly relocations: readonly BpfCheckedRelocation[];
  /** What could not be checked against this kernel. */
  readonly notes: readonly string[];
}

/** Whether an object will load on each of some kernels. */
export interface BpfCheck {
  readonly path: string;
  readonly ok: boolean;
  readonly targets: readonly BpfTargetCheck[];
}
