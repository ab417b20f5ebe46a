import type { BpfProblem } from "./records.ts";

/** What is wrong, before it is known where. */
export type Fault = Pick<BpfProblem, "kind" | "cause" | "verdict">;

export function fails(kind: Fault["kind"], cause: string): Fault {
  return { kind, cause, verdict: "fails" };
}

export function mayFail(kind: Fault["kind"], cause: string): Fault {
  return { kind, cause, verdict: "unknown" };
}
