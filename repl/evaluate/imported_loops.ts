import * as acorn from "acorn";
import type { AnyNode } from "acorn";
import { readText } from "../../lib/host/file.ts";
import { isOwnModule, nodeModule, pathOfUrl } from "../runtime.ts";
import { withChildren } from "./tree.ts";

const CHECK_KEY = "objscope.checkInterrupt";
const CHECK = "__checkInterrupt";
const LOOP = /^(For|ForIn|ForOf|While|DoWhile)Statement$/;

/** From now on, each loop in a module that the user imports from a file calls `check`, so Ctrl-C stops it. */
export function checkImportedLoops(check: () => void): void {
  Object.assign(globalThis, { [Symbol.for(CHECK_KEY)]: check });
  nodeModule().registerHooks({
    load(url, context, next) {
      const isUsers = /^file:[^?]*\.m?[jt]s(\?|$)/.test(url) && !url.includes("/node_modules/") &&
        !isOwnModule(url);
      const source = isUsers ? withChecks(url) : undefined;
      return source ? { format: "module", source, shortCircuit: true } : next(url, context);
    },
  });
}

/** Undefined for a module with no loop, and for a broken one, which Deno's loader then reports. */
function withChecks(url: string): string | undefined {
  try {
    const text = readText(pathOfUrl(url)).replace(/^#!/, "//");
    if (!/\b(for|while)\b/.test(text)) return undefined;
    // The compiled runtime does not transpile what a hook returns.
    const code = nodeModule().stripTypeScriptTypes(text, { mode: "transform" });
    const emit = (node: AnyNode): string => {
      const body = LOOP.test(node.type) && "body" in node && node.body;
      return withChildren(
        code,
        node,
        (child) => child === body ? `{ ${CHECK}(); ${emit(child)} }` : emit(child),
      );
    };
    const program = acorn.parse(code, { ecmaVersion: "latest", sourceType: "module" });
    // A function is hoisted, so it is there even when modules import each other.
    return `${emit(program)}\nfunction ${CHECK}() { globalThis[Symbol.for("${CHECK_KEY}")](); }`;
  } catch {
    return undefined;
  }
}
