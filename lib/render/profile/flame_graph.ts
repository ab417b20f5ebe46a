import type { ProfileStack } from "../../profile/model/stack.ts";
import { renderPage } from "./page/page.ts";
import { rowsOf } from "./rows.ts";

export interface FlameGraphOptions {
  readonly title?: string;
}

/**
 * Renders stacks as one self-contained HTML page, with a flame graph, a call tree and a table of functions. Use
 * it for stacks that a script has chosen or made. `profilePage` takes a profile, and adds code and doubts.
 *
 * @example
 * Deno.writeTextFileSync("flame.html", toFlameGraph(openProfile("perf.data").stacks()))
 */
export function toFlameGraph(
  stacks: Iterable<ProfileStack>,
  { title = "Flame graph" }: FlameGraphOptions = {},
): string {
  return renderPage({ title, rows: rowsOf(stacks) }).html;
}
