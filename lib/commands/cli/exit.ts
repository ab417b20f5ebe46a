import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import { adoptCallerState } from "../../host/caller.ts";
import type { Outcome } from "./command.ts";
import { flush, tell } from "./output.ts";

/** EX_SOFTWARE, so that a caller can tell our fault from its input's. */
const BUG_STATUS = 70;

/**
 * Runs a command and sets the exit status: 1 for bad input, 2 for wrong usage. An entry point does not await
 * this, or Deno would report a wait that can never end as the entry point's own.
 */
export async function runToExit(work: () => Outcome | Promise<Outcome>): Promise<void> {
  const onStall = () => {
    tell("an await can never end: nothing is left that could settle its promise");
    Deno.exit(1);
  };
  addEventListener("beforeunload", onStall);
  try {
    adoptCallerState();
    const status = await work();
    removeEventListener("beforeunload", onStall);
    flush();
    if (status) Deno.exitCode = status;
  } catch (error) {
    try {
      flush();
    } catch {
      // The first failure is the one to report.
    }
    if (error instanceof ObjscopeError) {
      tell(error.message);
      Deno.exit(error.code === "usage" ? 2 : 1);
    }
    tell("this is a bug in objscope, not in your input. Please report it, with the command and this trace:");
    const trace = error instanceof Error && error.stack || String(error);
    console.error("%s", trace.split("\n").map(printable).join("\n"));
    Deno.exit(BUG_STATUS);
  }
}
