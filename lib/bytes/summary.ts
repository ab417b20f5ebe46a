import { printable } from "./text.ts";

/** Makes `console.log` print a class's handles as their `toString()`, rather than their inner fields. */
export function printsAsSummary({ prototype }: { prototype: object }): void {
  Object.defineProperty(prototype, Symbol.for("Deno.customInspect"), {
    value(this: object) {
      return printable(String(this));
    },
  });
}
