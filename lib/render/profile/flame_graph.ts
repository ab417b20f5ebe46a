import { decodeText, printable } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";
import { FLAME_GRAPH_BODY, FLAME_GRAPH_STYLE } from "./flame_graph_page.ts";
import { FLAME_GRAPH_SCRIPT } from "./flame_graph_script.ts";
import { frameLabel, type StackPath, stackPaths } from "./stack_paths.ts";

export interface FlameGraphOptions {
  readonly title?: string;
}

/** The page's script splits this again. `printable` leaves no newline in a part. */
function label(name: string, dso: string, kind: string): string {
  return [name, dso, kind].map(printable).join("\n");
}

function labelOfFrame(frame: ProfileFrame): string {
  const kind = frame.symbol === null ? "unnamed" : frame.isInlined ? "inlined" : frame.kind;
  return label(frameLabel(frame), frame.dso, kind);
}

/** For each path: the steps shared with the one before, the count of the others, those, samples, period. */
function encodePaths(paths: Iterable<StackPath>): string {
  const output = new ByteWriter();
  const write = (value: number) => {
    if (output.length > 0) output.byte(0x2c);
    output.decimal(value);
  };
  let previous: Int32Array = new Int32Array(0);
  for (const { steps, samples, period } of paths) {
    let shared = 0;
    while (shared < steps.length && steps[shared] === previous[shared]) shared++;
    [shared, steps.length - shared, ...steps.subarray(shared), samples, period].forEach(write);
    previous = steps.slice();
  }
  return decodeText(output.written());
}

/**
 * Renders stacks as a flame graph in one self-contained HTML page. The page has zoom, search and a table of
 * functions.
 *
 * @example
 * Deno.writeTextFileSync("flame.html", toFlameGraph(openProfile("perf.data").stacks()))
 */
export function toFlameGraph(
  stacks: Iterable<ProfileStack>,
  { title = "Flame graph" }: FlameGraphOptions = {},
): string {
  const { labels, paths } = stackPaths(stacks, labelOfFrame, (text) => label(text, "", "process"));
  // With no "<" in it, nothing can end the script element. The script sets every name as text.
  const names = JSON.stringify({ title: printable(title), labels }).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Flame graph</title>
<style>${FLAME_GRAPH_STYLE}</style>
${FLAME_GRAPH_BODY}
<script type="application/json" id="names">${names}</script>
<script type="application/json" id="paths">[${encodePaths(paths())}]</script>
<script>${FLAME_GRAPH_SCRIPT}</script>
</html>
`;
}
