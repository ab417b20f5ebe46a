// What a process had to say when it aborted.
import { decodeText } from "../../bytes/text.ts";
import { demangle } from "../../demangle/mod.ts";
import type { UnwoundStack } from "../threads/unwound.ts";

const MESSAGE_BYTES = 4096;
/** The `exception_class` that starts an `_Unwind_Exception` of libstdc++ or libc++abi: "GNUCC++" and "CLNGC++". */
const EXCEPTION_CLASSES: readonly (bigint | undefined)[] = [0x474e5543432b2b00n, 0x434c4e47432b2b00n];
/** On 64-bit CPUs, the thrown object lies this far after that header, and the pointer to its type this far before. */
const [OBJECT_DISTANCE, TYPE_DISTANCE] = [32n, 80n];
/** These keep a pointer to their text after the vtable pointer. `what` follows two destructors in the vtable. */
const STORED_WHAT = /^_ZNKSt(13runtime|11logic)_error4whatEv$/;

function textAt({ context }: UnwoundStack, start: bigint | undefined): string | null {
  const bytes: number[] = [];
  while (start && bytes.length < MESSAGE_BYTES) {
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

/** The type and text of the exception that a frame of `__cxa_throw` has in one of its registers. */
export function thrownMessage(stack: UnwoundStack, index: number): string | null {
  const header = stack.registers(index).known.values().flatMap((value) => [value, value - OBJECT_DISTANCE])
    .find((address) => address > 0n && EXCEPTION_CLASSES.includes(stack.wordAt(address)));
  if (header === undefined) return null;
  const follow = (address: bigint, offset: bigint) => {
    const pointer = stack.wordAt(address);
    return pointer && stack.wordAt(pointer + offset);
  };
  const mangled = textAt(stack, follow(header - TYPE_DISTANCE, 8n));
  // gcc marks the name of a type with internal linkage with a star.
  const type = mangled && demangle(`_ZTS${mangled.replace(/^\*/, "")}`).replace("typeinfo name for ", "");
  const what = follow(header + OBJECT_DISTANCE, 16n);
  const method = what
    ? stack.context.space.symbolize(what, { symbolsOnly: true }).symbol?.rawName
    : undefined;
  const text = STORED_WHAT.test(method ?? "")
    ? textAt(stack, stack.wordAt(header + OBJECT_DISTANCE + 8n))
    : null;
  return [type, text].filter(Boolean).join(": ") || null;
}
