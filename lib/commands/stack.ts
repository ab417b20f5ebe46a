import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import type { Instruction } from "../disasm/mod.ts";
import { toJson } from "../render/json.ts";
import { describeCrash, describeFault, formatStack } from "../render/locations/stacks.ts";
import { formatTable } from "../render/table.ts";
import type { Core } from "../space/mod.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, tell, tellWarnings } from "./cli/output.ts";
import { CORE_FLAGS, openCoreTarget } from "./cli/target.ts";

export const command = defineCommand({
  summary: "Print a symbolized backtrace of each thread of a core file",
  operands: ["[CORE]"],
  details: "The thread that got the signal comes first. A binary whose build id is not the one in the core " +
    "gives no names.",
  flags: {
    ...CORE_FLAGS,
    exe: { ...CORE_FLAGS.exe, help: "The program, if it is not where the core says" },
    thread: { help: "Only the thread with this id", value: "ID" },
    registers: { help: "Print each thread's registers too" },
    symbolsOnly: { help: "Leave out source lines and inlined calls" },
    ...JSON_FLAG,
  },
  examples: ["objscope stack --core core.4121", "objscope stack --core core.zst --root ./sysroot --json"],
  async run(flags, operands) {
    const [path, extra] = flags.core === undefined ? operands : [flags.core, ...operands];
    if (path === undefined || extra !== undefined) {
      throw new ObjscopeError("usage", "give one core: --core FILE");
    }
    const core = await openCoreTarget(path, flags);
    const threads = core.threads().filter(({ id }) =>
      flags.thread === undefined || String(id) === flags.thread
    );
    if (threads.length === 0) {
      tellWarnings(core.warnings);
      throw new ObjscopeError("not-found", `it has no thread${flags.thread ? ` ${flags.thread}` : "s"}`, {
        path,
      });
    }
    const unnamed = new Set<string | null>();
    // Thread by thread, since thousands of deep stacks would not fit in memory together.
    const fault = faultingInstruction(core);
    if (flags.json) print(`${toJson(core).slice(0, -1)},"instruction":${toJson(fault)},"threads":[\n`);
    else print(describeCrash(core) + (fault ? describeFault(fault) : ""));
    for (const thread of threads) {
      const stack = thread.stack(flags);
      const { id, registers, stackEnd } = thread;
      for (const { isSignalFrame, symbol, dso } of stack) if (!isSignalFrame && !symbol) unnamed.add(dso);
      if (flags.json) {
        print(toJson({ id, registers, stack, stackEnd }, 2) + (thread === threads.at(-1) ? "]}\n" : ",\n"));
        continue;
      }
      print(`\nThread ${id}\n${formatStack(thread, stack)}`);
      if (flags.registers) print(formatTable([], Object.entries(registers).map((row) => ["", ...row])));
    }
    for (const dso of unnamed) {
      const { explanation, advice } = (dso ? core.dsos(dso)[0]?.debugSearch() : undefined) ?? {};
      if (explanation) tell(`warning: ${dso}: ${explanation}. ${advice}`);
    }
    tellWarnings(core.warnings);
  },
});

/** Code that is not at hand is no error here: the warning about its binary follows the stacks. */
function faultingInstruction(core: Core): Instruction | null {
  return unlessUnreachable(() => core.faultingInstruction()) ?? null;
}
