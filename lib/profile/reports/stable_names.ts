import { stableName } from "../../demangle/stable_name.ts";
import { baseName } from "../../host/host.ts";

/** A binary's name without its folder, or the pid in a JIT file's name. */
export function stableDsoName(path: string): string {
  return stableName(
    baseName(path).replace(/^(perf|jit|jitted)-\d+(?:-\d+)?(?=\.(?:map|dump|so)$)/, "$1-PID"),
  );
}
