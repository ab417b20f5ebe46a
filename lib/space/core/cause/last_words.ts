// What glibc and Rust's runtime had to say when the process aborted.
import { decodeText } from "../../../bytes/text.ts";
import type { UnwoundStack } from "../../threads/unwound.ts";

/** A handler's own frames, and those of `abort` and its callers in the libraries, lie within these. */
export const NEAR_FRAMES = 48;
const MESSAGE_BYTES = 4096;
/** The frame of `panic_with_hook` takes a few hundred bytes. */
const PANIC_FRAME_BYTES = 4096n;
/** Older compilers' symbols do not say for which type a generic function is. */
const TYPE_ID = /^<(alloc::string::String|&str|T) as core::any::Any>::type_id/;

/** The text at an address, up to a NUL or to `length` bytes. */
export function textAt(
  { context }: UnwoundStack,
  start: bigint | undefined,
  length: number = MESSAGE_BYTES,
): string | null {
  const bytes: number[] = [];
  while (start && bytes.length < Math.min(length, MESSAGE_BYTES)) {
    const next = context.scope().memory.read(start + BigInt(bytes.length), 1);
    if (typeof next === "string" || next[0] === 0) break;
    bytes.push(next[0]);
  }
  return decodeText(Uint8Array.from(bytes)).trim() || null;
}

/** glibc keeps its last message for debuggers: `__abort_msg` points to a 32-bit size and the text. */
export function abortMessage(stack: UnwoundStack, library: string): string | null {
  const symbol = stack.context.space.findSymbol("__abort_msg", { dso: library, exact: true });
  const start = symbol && stack.wordAt(symbol.address);
  return textAt(stack, start && start + 4n);
}

/**
 * The message of the panic whose `panic_with_hook` is the frame at `index`. The standard library's DWARF has no
 * variables, but that frame holds the `&dyn Any` that it showed to the panic hook: a pointer into its caller's
 * frame, and then a vtable, whose method's symbol tells the type.
 */
export function panicMessage(stack: UnwoundStack, index: number): string | null {
  if (index < 0) return null;
  const [start, end, callerEnd] = [stack.cfa(index - 1), stack.cfa(index), stack.cfa(index + 1)];
  if (!start || !end || !callerEnd || end - start > PANIC_FRAME_BYTES) return null;
  const word = BigInt(stack.cpu.wordBytes);
  const nameAt = (address: bigint | undefined) =>
    (address && stack.context.space.symbolize(address, { symbolsOnly: true }).symbol?.name) || "";
  // `panic_any` takes any type, but what comes through the panic handler is a `&str` or a `String`.
  const isFormatted = nameAt(stack.address(index + 1) - 1n).includes("panic_handler");
  const messages = new Set<string | null>();
  for (let slot = start; slot + word < end; slot += word) {
    const [data = 0n, vtable = 0n] = [stack.wordAt(slot), stack.wordAt(slot + word)];
    if (data < end || data >= callerEnd) continue;
    // A vtable starts with the destructor, the size and the alignment.
    const type = TYPE_ID.exec(nameAt(stack.wordAt(vtable + 3n * word)))?.[1];
    const size = stack.wordAt(vtable + word);
    if (!type || (type === "T" && !isFormatted) || (size !== 2n * word && size !== 3n * word)) continue;
    // The length comes last. A `String` has its pointer and its capacity in either order.
    const length = stack.wordAt(data + size - word);
    const texts = (size === 2n * word ? [data] : [data, data + word])
      .map((at) => textAt(stack, stack.wordAt(at), Number(length ?? 0n))).filter(Boolean);
    if (texts.length === 1) messages.add(texts[0]);
  }
  return messages.size === 1 ? [...messages][0] : null;
}
