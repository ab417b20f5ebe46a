import type { BpfProblem } from "./records.ts";

/** A problem that has not yet been tied to a program or an instruction. */
export type Fault = Pick<BpfProblem, "kind" | "cause" | "verdict">;

export function fails(kind: Fault["kind"], cause: string): Fault {
  return { kind, cause, verdict: "fails" };
}

export function mayFail(kind: Fault["kind"], cause: string): Fault {
  return { kind, cause, verdict: "unknown" };
}
