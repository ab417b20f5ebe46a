import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { Instruction } from "../../disasm/mod.ts";
import { instructionText } from "../../disasm/text.ts";
import type { ProcessThread } from "../../open/process.ts";
import type {
  Core,
  CrashCause,
  Deadlock,
  FrameVariable,
  MutexWait,
  StackFrame,
  Thread,
} from "../../space/mod.ts";
import type { UnwindStop } from "../../unwind/mod.ts";
import { findRepeats, type Repeat, unfoldedFrames } from "./repeats.ts";
import { describePlace } from "./text.ts";

const STOPS: Readonly<Record<UnwindStop, string>> = {
  "end": "",
  "guessed":
    "this is the outermost frame, but a frame pointer was guessed on the way, so callers may be missing",
  "no-unwind-info": "the last frame has neither call frame information nor a frame pointer",
  "no-memory": "the memory or the register that leads to the next frame was not saved",
  "bad-frame": "the next frame makes no sense; the stack may be corrupt",
  "limit": "there are more frames than the threadFrames limit allows, or they run in a circle",
};

const MOST_NAMES = 3;
const INDENT = " ".repeat(8);
/** A frame has many variables, so each gets less room than `print` gives it, and no pointer is followed. */
const VALUE_BOUNDS = { follow: 0, depth: 3, items: 16, characters: 120 };

export function describeCrash({ pid, command, signal }: Core): string {
  const process = `Process ${pid ?? "?"}${command ? ` (${printable(command)})` : ""}`;
  if (!signal) return `${process}, no signal\n`;
  const code = signal.code ? ` (${signal.code})` : "";
  const address = signal.address === null ? "" : ` at address ${hex(signal.address)}`;
  const sender = signal.senderPid === null ? "" : ` from process ${signal.senderPid}`;
  return `${process} got ${signal.name}${code}${address}${sender}\n`;
}

export function describeFault(instruction: Instruction): string {
  return `Faulting instruction at ${hex(instruction.address)}: ${instructionText(instruction)}\n`;
}

export function describeCause({ text }: CrashCause): string {
  return `${printable(text)}\n`;
}

function describeWait({ mutex, holder, isHolderGone, isTimed }: MutexWait): string {
  const held = holder === null ? "" : `, held by thread ${holder}`;
  const gone = isHolderGone ? ", which has exited or is in another process" : "";
  return `waits for ${printable(mutex)}${held}${gone}${isTimed ? " (with a time limit)" : ""}`;
}

export function describeDeadlock({ waits }: Deadlock): string {
  const heading = waits.length === 1
    ? "Deadlock: a thread waits for itself"
    : `Deadlock among ${waits.length} threads`;
  // Threads that run the same code have the same name for different mutexes.
  const isShared = (wait: MutexWait) => waits.some((other) => other !== wait && other.mutex === wait.mutex);
  const lines = waits.map((wait) => {
    const mutex = isShared(wait) ? `${wait.mutex} at ${hex(wait.address)}` : wait.mutex;
    return `  thread ${wait.thread} ${describeWait({ ...wait, mutex })}\n`;
  });
  return `${heading}\n${lines.join("")}`;
}

/** The heading of threads that have the same stack and wait for the same mutex. */
export function describeThreads(threads: readonly (Thread | ProcessThread)[]): string {
  const [first] = threads;
  const live = threads.filter((thread) => "name" in thread);
  const names = [...new Set(live.map(({ name }) => printable(name)))];
  const remarks = [
    ...names.length > MOST_NAMES ? [...names.slice(0, MOST_NAMES), "..."] : names,
    ...live.some(({ state }) => state === "D") ? ["in uninterruptible sleep"] : [],
    ...live.some(({ wasStopped }) => !wasStopped) ? ["not stopped"] : [],
  ];
  const ids = threads.map(({ id }) => id).join(", ");
  const wait = first.waitsFor();
  const title = threads.length === 1 ? `Thread ${ids}` : `${threads.length} threads: ${ids}`;
  return `${title}${remarks.length > 0 ? ` (${remarks.join(", ")})` : ""}${
    wait ? `\n${describeWait(wait)}` : ""
  }\n`;
}

/** A line for each function, innermost first. Inlined calls share their frame's number. */
export function formatStack(
  thread: Thread,
  stack: readonly StackFrame[],
  { locals = false, isFolded = true } = {},
): string {
  const stop = STOPS[thread.stackEnd];
  const repeats = isFolded ? findRepeats(stack) : [];
  const repeatAfter = new Map(repeats.map((repeat) => [repeat.first - 1, describeRepeat(repeat)]));
  const lines = unfoldedFrames(stack.length, repeats).map((number) =>
    formatFrame(stack[number], number, locals ? stack[number].variables() : []) +
    (repeatAfter.get(number) ?? "")
  );
  return lines.join("") + (stop && `(stopped: ${stop})\n`);
}

function describeRepeat({ first, last, period }: Repeat): string {
  const [from, to, start, end] = [first, last, first - period, first - 1].map((each) =>
    each.toLocaleString("en-US")
  );
  const what = period === 0
    ? "calls from above"
    : period === 1
    ? `frame ${start}`
    : `frames ${start} to ${end}`;
  return `    ... frames ${from} to ${to} repeat ${what}\n`;
}

function formatVariable({ name, value }: FrameVariable): string {
  const text = value.format({ name: printable(name), width: 100 - INDENT.length, ...VALUE_BOUNDS });
  return `${text.replace(/^/gm, INDENT)}\n`;
}

function formatFrame(frame: StackFrame, number: number, variables: readonly FrameVariable[]): string {
  const { address, symbol, bounds, offset, frames, dso, reason, isSignalFrame, foundBy, trust } = frame;
  const head = `${`#${number}`.padEnd(3)} 0x${address.toString(16).padStart(12, "0")}`;
  const name = symbol?.name ?? bounds?.name;
  const own = isSignalFrame ? "<signal handler called>" : name ? `${name}+${hex(offset!)}` : "??";
  const remarks = [
    dso?.slice(dso.lastIndexOf("/") + 1),
    !isSignalFrame && (reason ?? (trust !== "verified" && trust)),
    foundBy === "frame-pointer" && "by frame pointer",
  ].filter(Boolean).join(", ");
  const line = (...parts: (string | undefined)[]) => `${printable(parts.filter(Boolean).join("  "))}\n`;
  const variablesAt = (depth: number) =>
    variables.filter((each) => each.depth === depth).map(formatVariable).join("");
  const inlined = frames.slice(0, -1).map((each, depth) =>
    line(head, each.function ?? "??", describePlace(each), "(inlined)") + variablesAt(depth)
  );
  return inlined.join("") +
    line(head, own, frames.at(-1) && describePlace(frames.at(-1)!), remarks && `(${remarks})`) +
    variablesAt(inlined.length);
}
