import { ObjscopeError } from "../bytes/error.ts";
import { describeCrash, formatStack } from "../render/stacks.ts";
import { formatTable } from "../render/table.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, printJson, tell, tellWarnings } from "./cli/output.ts";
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
    const stacks = threads.map((thread) => ({ thread, stack: thread.stack(flags) }));
    if (flags.json) {
      const { machine, pid, command, signal, isTruncated } = core;
      const records = stacks.map(({ thread: { id, registers, stackEnd }, stack }) => ({
        id,
        registers,
        stack,
        stackEnd,
      }));
      printJson({ path, machine, pid, command, signal, isTruncated, threads: records });
    } else {
      print(describeCrash(core));
      for (const { thread, stack } of stacks) {
        print(`\nThread ${thread.id}\n${formatStack(thread, stack)}`);
        if (flags.registers) {
          print(formatTable([], Object.entries(thread.registers).map((row) => ["", ...row])));
        }
      }
    }
    const unnamed = new Set(
      stacks.flatMap(({ stack }) => stack.map((each) => !each.isSignalFrame && !each.symbol && each.dso)),
    );
    for (const dso of unnamed) {
      const { explanation, advice } = (dso ? core.dsos(dso)[0]?.debugSearch() : undefined) ?? {};
      if (explanation) tell(`warning: ${dso}: ${explanation}. ${advice}`);
    }
    tellWarnings(core.warnings);
  },
});
