import { ObjscopeError } from "../../bytes/error.ts";
import type { Process } from "../../open/process.ts";
import type { Core, StackFrame } from "../../space/mod.ts";
import type { Value, ValueOptions } from "../../value/mod.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJsonLine, tell, tellWarnings } from "../cli/output.ts";
import { isSpace, openTarget, type Target, TARGET_FLAGS } from "../cli/target.ts";

function countOf(flag: string, text: string | undefined): number | undefined {
  if (text === undefined || /^\d{1,15}$/.test(text)) return text === undefined ? text : Number(text);
  throw new ObjscopeError("usage", `--${flag} takes a number, not "${text}"`);
}

async function frameOf(target: Target, id: number | undefined, number: number): Promise<StackFrame> {
  if (!("threads" in target)) throw new ObjscopeError("usage", "--frame goes with --core or --pid");
  const threads = await (target as Core | Process).threads();
  const thread = threads.find((each) => id === undefined || each.id === id);
  const stack = thread?.stack({ symbolsOnly: true }) ?? [];
  if (number < stack.length) return stack[number];
  const cause = thread
    ? `thread ${thread.id} has only ${stack.length} frames`
    : `it has no thread ${id ?? "at all"}`;
  throw new ObjscopeError("not-found", cause, { path: (target as Core | Process).name });
}

export const command = defineCommand({
  summary: "Print variables of a core, a process, the kernel or a file's initial data",
  operands: ["PATH..."],
  details: `A PATH is a global, static or thread-local variable, with C's members, indexes, *, & and casts:
g_head->next->name, ages["ann"], *(struct job *)0x55e0c4a012a0. DSO!NAME looks in one binary, and
'file.c'::NAME in one source file. The exit status is 1 when a PATH leads nowhere, or to nothing that can be read.`,
  flags: {
    ...TARGET_FLAGS,
    thread: {
      help: "Whose thread-locals and frames: a thread's id (default: the first thread)",
      value: "ID",
    },
    frame: { help: "Start from this frame's variables; a process is stopped briefly", value: "N" },
    follow: { help: "Follow this many pointers in a row (default: only PATH itself)", value: "N" },
    depth: { help: "Show this many levels of nesting (default: 6)", value: "N" },
    items: { help: "Show this many items of each container, and characters of each string", value: "N" },
    raw: { help: "Show the library's containers as their members" },
    ...JSON_FLAG,
  },
  examples: [
    "objscope print --core core.4121 'g_head->next->name'",
    "objscope print --core core.4121 --frame 2 '*order'",
    "objscope print --pid 4121 --thread 4122 errno",
    "objscope print -e ./server default_config --json",
  ],
  async run(flags, paths) {
    const [follow, depth, items, thread, frame] = (["follow", "depth", "items", "thread", "frame"] as const)
      .map((flag) => countOf(flag, flags[flag]));
    const options: ValueOptions = { follow, depth, items, characters: items, raw: flags.raw };
    const target = await openTarget(flags);
    if (thread !== undefined && !isSpace(target)) {
      throw new ObjscopeError("usage", "--thread goes with --core or --pid");
    }
    const place = frame === undefined ? undefined : await frameOf(target, thread, frame);
    const show = (path: string, value: Value) =>
      flags.json
        ? printJsonLine({ path, type: value.type, address: value.address, value: value.toJsonValue(options) })
        : print(`${value.format({ ...options, name: path })}\n`);
    let status = 0;
    for (const path of paths) {
      try {
        const value = place
          ? place.evaluate(path)
          : isSpace(target)
          ? target.evaluate(path, { thread })
          : target.evaluate(path);
        show(path, value);
        if (value.reason !== null && value.type.resolved.kind !== "func_proto") status = 1;
      } catch (error) {
        if (!(error instanceof ObjscopeError) || error.code === "usage") throw error;
        tell(error.message);
        status = 1;
      }
    }
    tellWarnings(target.warnings);
    return status;
  },
});
