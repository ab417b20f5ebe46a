import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { Instruction } from "../../disasm/mod.ts";
import { instructionText } from "../../disasm/text.ts";
import type { Core, CoreThread, StackFrame } from "../../space/mod.ts";
import type { UnwindStop } from "../../unwind/mod.ts";
import { describePlace } from "./text.ts";

const STOPS: Readonly<Record<UnwindStop, string>> = {
  "end": "",
  "guessed":
    "this is the outermost frame, but a frame pointer was guessed on the way, so callers may be missing",
  "no-unwind-info": "the last frame has neither call frame information nor a frame pointer",
  "no-memory": "the core lacks the memory that holds the next frame",
  "bad-frame": "the next frame makes no sense; the stack may be corrupt",
  "limit": "there are more frames than the stackFrames limit allows",
};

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

/** A line for each function, innermost first. Inlined calls share their frame's number. */
export function formatStack(thread: CoreThread, stack: readonly StackFrame[]): string {
  const stop = STOPS[thread.stackEnd];
  return stack.map(formatFrame).join("") + (stop && `(stopped: ${stop})\n`);
}

function formatFrame(frame: StackFrame, number: number): string {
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
  const inlined = frames.slice(0, -1).map((each) =>
    line(head, each.function ?? "??", describePlace(each), "(inlined)")
  );
  return inlined.join("") +
    line(head, own, frames.at(-1) && describePlace(frames.at(-1)!), remarks && `(${remarks})`);
}
