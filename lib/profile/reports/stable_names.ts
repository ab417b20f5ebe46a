import { stableName } from "../../demangle/stable_name.ts";
import { baseName } from "../../host/host.ts";

/** The line and column that V8 puts after a function's file. An anonymous function has nothing else to go by. */
const V8_POSITION = /^((?:JS|LazyCompile|Function):[^ :].*):\d+:\d+$/;

/** A function's name in a comparison, where an edit further up in its file may have moved it. */
export function comparedName(name: string): string {
  return stableName(name).replace(V8_POSITION, "$1");
}

/** A binary's name without its folder, or the pid in a JIT file's name. */
export function stableDsoName(path: string): string {
  return stableName(
    baseName(path).replace(/^(perf|jit|jitted)-\d+(?:-\d+)?(?=\.(?:map|dump|so)$)/, "$1-PID"),
  );
}
