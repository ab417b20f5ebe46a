// Who made a process abort, and why. The runtimes' own frames tell the reason.
import { hex } from "../../../bytes/address.ts";
import { framesOf, type StackFrame } from "../../threads/frame.ts";
import type { UnwoundStack } from "../../threads/unwound.ts";
import type { CrashCause } from "./cause.ts";
import { currentException } from "./exception.ts";
import { abortMessage, NEAR_FRAMES, panicMessage } from "./last_words.ts";

const RUNTIME_LIBRARY = /(^|\/)(libc|libpthread|libstdc\+\+|libc\+\+(abi)?|libgcc_s|ld-musl)[-.][^/]*$/;
const RUNTIME_FUNCTION =
  /^(__|_ZN?K?St|_ZN10__cxxabiv1|_ZN9__gnu_cxx|_Unwind_|rust_|<?(std|core|alloc|panic_abort)::|(abort|raise)\b)/;
/** glibc's allocator, whose checks abort. In a static program only these names tell it from the program's own code. */
const ALLOCATOR =
  /^((c?free|[mc]alloc|realloc|sysmalloc|malloc_(printerr|consolidate)|(munmap|mremap|unlink)_chunk)|_int_(free|malloc|realloc|memalign)\w*)(\.|$)/;
const RUNTIME_SOURCE = /\/library\/(std|core|alloc|panic_\w+)\/src\/|\/include\/(.+\/)?c\+\+\//;
/** One of these is on the stack when no handler would take an exception, or `noexcept` stopped it. */
const THROWING = /^(__cxa_(re)?throw|__(cxa|clang)_call_terminate|_ZSt17rethrow_exception|_Unwind_Resume)/;
/** By a symbol among the runtime's frames. The first that fits is told. */
const REASONS: readonly (readonly [RegExp, string])[] = [
  [/panicking/, "a Rust panic"],
  [/handle_alloc_error/, "a failed allocation"],
  [/^__cxa_pure_virtual$/, "a call of a pure virtual function"],
  [/^_ZSt9terminatev$/, "std::terminate()"],
];

/** The innermost function of a frame, inlined or not, that is the program's own. */
function ownFunctionIn({ dso, symbol, frames, address }: StackFrame): string | undefined {
  if (RUNTIME_LIBRARY.test(dso ?? "")) return undefined;
  const isRuntime = (file: string | null | undefined, ...names: (string | null | undefined)[]) =>
    RUNTIME_SOURCE.test(file ?? "") ||
    names.some((name) => RUNTIME_FUNCTION.test(name ?? "") || ALLOCATOR.test(name ?? ""));
  const inlined = frames.slice(0, -1).find((each) => each.function && !isRuntime(each.file, each.function));
  if (inlined) return inlined.function!;
  const outer = frames.at(-1);
  if (isRuntime(outer?.file, symbol?.rawName, symbol?.name)) return undefined;
  return outer?.function ?? symbol?.name ?? hex(address);
}

export function abortCause(stack: UnwoundStack): CrashCause | null {
  const frames = framesOf(stack, false, NEAR_FRAMES);
  const names = frames.map(({ symbol }) => symbol?.rawName ?? "");
  const abort = names.findIndex((name) => /^(__GI_)?abort$/.test(name));
  if (abort < 0) return null;
  // The terminate handler throws the exception again to print it, so the outermost throw is the first.
  const thrower = names.findLastIndex((name) => THROWING.test(name));
  const exception = currentException(stack, thrower);
  const libraryMessage = abortMessage(stack, frames[abort].dso!);
  const isUncaught = thrower >= 0 && (exception !== null || libraryMessage === null);
  // A program's own terminate handler or panic hook may stand between the cause and the abort.
  const panic = names.findIndex((name) => name.includes("panic_with_hook"));
  const start = Math.max(abort, panic, isUncaught ? thrower : -1);
  const own = frames.findIndex((frame, index) => index > start && ownFunctionIn(frame) !== undefined);
  const runtime = names.slice(abort, own < 0 ? undefined : own);
  const reason = isUncaught
    ? "an uncaught exception"
    : REASONS.find(([pattern]) => runtime.some((name) => pattern.test(name)))?.[1] ?? "abort()";
  const message = isUncaught ? exception : libraryMessage ?? panicMessage(stack, panic);
  const text = [
    `SIGABRT from ${reason}`,
    own >= 0 && ` in ${ownFunctionIn(frames[own])}`,
    message && `: ${message}`,
    !isUncaught && exception && ` (while handling ${exception})`,
  ].filter(Boolean).join("");
  return { kind: "abort", text, frame: own < 0 ? abort : own, field: null, pointer: null, message };
}
