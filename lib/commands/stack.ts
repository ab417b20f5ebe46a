import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import type { Process, ProcessThread } from "../open/process.ts";
import { toJson } from "../render/json.ts";
import { findRepeats, unfoldedFrames } from "../render/locations/repeats.ts";
import {
  describeCause,
  describeCrash,
  describeDeadlock,
  describeFault,
  describeThreads,
  formatStack,
} from "../render/locations/stacks.ts";
import { formatTable } from "../render/table.ts";
import { type Core, type CoreThread, findDeadlocks, type StackFrame } from "../space/mod.ts";
import { defineCommand, type FlagValues, JSON_FLAG } from "./cli/command.ts";
import { print, tell, tellWarnings } from "./cli/output.ts";
import { CORE_FLAGS, openCoreTarget, openProcessTarget } from "./cli/target.ts";

const FLAGS = {
  pid: {
    help: "A running process, which is stopped only while its stacks are copied",
    value: "N",
    short: "p",
  },
  ...CORE_FLAGS,
  exe: { ...CORE_FLAGS.exe, help: "The program, if it is not where the core says" },
  thread: { help: "Only the thread with this id", value: "ID" },
  locals: { help: "Print each frame's arguments and locals" },
  registers: { help: "Print each thread's registers too" },
  full: { help: "Print every frame of a recursion, and each thread by itself" },
  symbolsOnly: { help: "Leave out source lines and inlined calls" },
  ...JSON_FLAG,
} as const;

type Flags = FlagValues<typeof FLAGS>;
type AnyThread = CoreThread | ProcessThread;

/** How much of each variable `--json` holds. */
const JSON_VALUE_BOUNDS = { depth: 6, items: 50, characters: 1000 };
const JSON_BATCH_FRAMES = 4096;

export const command = defineCommand({
  summary: "Print each thread's backtrace, of a core or a running process, and why it crashed or hangs",
  operands: ["[CORE]"],
  details:
    "The thread that got the signal comes first. Threads with equal stacks are printed together, and " +
    "recursion is folded. A binary whose build id is not the one in the core gives no names.",
  flags: FLAGS,
  examples: [
    "objscope stack --core core.4121 --locals",
    "objscope stack --pid 4121",
    "objscope stack --core core.zst --root ./sysroot --json",
  ],
  async run(flags, operands) {
    const target = await open(flags, operands);
    const all: AnyThread[] = target.threads();
    const threads = all.filter(({ id }) => flags.thread === undefined || String(id) === flags.thread);
    if (threads.length === 0) {
      tellWarnings(target.warnings);
      throw new ObjscopeError("not-found", `it has no thread${flags.thread ? ` ${flags.thread}` : "s"}`, {
        path: target.name,
      });
    }
    printSummary(target, all, flags);
    const unnamed = new Set<string | null>();
    const stackOf = (thread: AnyThread) => {
      const stack = thread.stack({ symbolsOnly: flags.symbolsOnly && !flags.locals });
      for (const { isSignalFrame, symbol, dso } of stack) if (!isSignalFrame && !symbol) unnamed.add(dso);
      return stack;
    };
    (flags.json ? printJson : printText)(threads, stackOf, flags);
    for (const dso of unnamed) {
      const { explanation, advice } = (dso ? target.dsos(dso)[0]?.debugSearch() : undefined) ?? {};
      if (explanation) tell(`warning: ${dso}: ${explanation}. ${advice}`);
    }
    tellWarnings(target.warnings);
  },
});

function open(flags: Flags, operands: readonly string[]): Promise<Core | Process> {
  const [path, extra] = flags.core === undefined ? operands : [flags.core, ...operands];
  if (extra !== undefined || (path === undefined) === (flags.pid === undefined)) {
    throw new ObjscopeError("usage", "give one core or process: --core FILE or --pid N");
  }
  if (path !== undefined) return openCoreTarget(path, flags);
  if (flags.exe !== undefined) throw new ObjscopeError("usage", "-e goes with a core, not with --pid");
  return openProcessTarget(flags.pid!, flags);
}

/** In JSON, this opens the list of threads. */
function printSummary(target: Core | Process, threads: readonly AnyThread[], { json }: Flags): void {
  const deadlocks = findDeadlocks(threads);
  const open = (facts: object) => `${toJson({ ...facts, deadlocks }).slice(0, -1)},"threads":[\n`;
  if ("signal" in target) {
    // Code that is not at hand is no error here: the warning about its binary follows the stacks.
    const instruction = unlessUnreachable(() => target.faultingInstruction()) ?? null;
    const cause = unlessUnreachable(() => target.crashCause()) ?? null;
    print(
      json
        ? open({ ...JSON.parse(toJson(target)), instruction, cause })
        : describeCrash(target) + (instruction ? describeFault(instruction) : "") +
          (cause ? describeCause(cause) : ""),
    );
  } else {
    const count = `${threads.length} thread${threads.length === 1 ? "" : "s"}`;
    print(json ? open({ pid: target.pid }) : `Process ${target.pid}, ${count}\n`);
  }
  if (!json) print(deadlocks.map(describeDeadlock).join(""));
}

/** Only the text of each distinct stack is kept, since thousands of deep stacks would not fit in memory. */
function printText(
  threads: readonly AnyThread[],
  stackOf: (thread: AnyThread) => StackFrame[],
  flags: Flags,
): void {
  const { locals, registers, full } = flags;
  const groups = new Map<string, { text: string; members: AnyThread[] }>();
  for (const thread of threads) {
    const table = registers
      ? formatTable([], Object.entries(thread.registers).map((row) => ["", ...row]))
      : "";
    const text = formatStack(thread, stackOf(thread), { locals, isFolded: !full }) + table;
    if (full || locals || registers) print(`\n${describeThreads([thread])}${text}`);
    else {groups.getOrInsert(`${thread.waitsFor()?.address} ${text}`, { text, members: [] }).members.push(
        thread,
      );}
  }
  for (const { text, members } of groups.values()) print(`\n${describeThreads(members)}${text}`);
}

function printJson(
  threads: readonly AnyThread[],
  stackOf: (thread: AnyThread) => StackFrame[],
  flags: Flags,
): void {
  for (const thread of threads) {
    const stack: object[] = stackOf(thread);
    const repeats = findRepeats(stack as StackFrame[]);
    for (const number of flags.locals ? unfoldedFrames(stack.length, flags.full ? [] : repeats) : []) {
      stack[number] = withVariables(stack[number] as StackFrame);
    }
    const { id, registers, stackEnd } = thread;
    const live = "name" in thread &&
      { name: thread.name, state: thread.state, wasStopped: thread.wasStopped };
    const facts = { id, ...live, registers, stackEnd, waitsFor: thread.waitsFor(), repeats };
    print(`${toJson(facts, 2).slice(0, -2)},\n  "stack": [`);
    // The frames of a stack overflow would not fit in one string.
    for (let start = 0; start < stack.length; start += JSON_BATCH_FRAMES) {
      print(
        (start > 0 ? "," : "") +
          toJson(stack.slice(start, start + JSON_BATCH_FRAMES), 2).slice(1, -2).replaceAll("\n", "\n  "),
      );
    }
    print(`\n  ]\n}${thread === threads.at(-1) ? "]}" : ","}\n`);
  }
}

function withVariables(frame: StackFrame): object {
  const variables = frame.variables().map(({ value, ...variable }) => (
    { ...variable, type: String(value.type), value: value.toJsonValue(JSON_VALUE_BOUNDS) }
  ));
  return { ...frame, registers: frame.registers, variables };
}
