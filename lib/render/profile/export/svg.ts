import { LIMITS } from "../../../bytes/limits.ts";
import { decodeText, printable } from "../../../bytes/text.ts";
import type { ByteWriter } from "../../../bytes/writer.ts";
import type { ProfileStack } from "../../../profile/model/stack.ts";
import { functionColor, inkColor } from "../../../viewer/colors.ts";
import { fitted } from "../../../viewer/labels.ts";
import type { FlameGraphOptions } from "../flame_graph.ts";
import { FunctionStacks, kindOf, labelsOf } from "../function_stacks.ts";
import { addPruned } from "../page/pruning.ts";
import { eventHeading, percentText } from "../report.ts";
import { eventSums, type Rows } from "../rows.ts";
import { exported } from "./export.ts";

const WIDTH = 1200;
const MARGIN = 12;
const ROW = 18;
const HEADING = 30;
/** Of the 11-pixel monospaced font. A picture cannot measure its text. */
const CHARACTER = 6.7;
const NARROWEST = 0.5;

interface Box {
  readonly node: number;
  readonly left: number;
  readonly width: number;
  readonly depth: number;
}

/** XML cannot hold U+FFFE, U+FFFF or half of a surrogate pair, even as a reference. */
function escaped(text: string): string {
  return printable(text).toWellFormed().replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** The frames that are wide enough to see, with the heaviest callee first. */
function layOut({ tree }: FunctionStacks, totals: Float64Array): Box[] {
  const scale = (WIDTH - 2 * MARGIN) / totals[0];
  const visible = totals.keys().filter((node) => node > 0 && totals[node] * scale >= NARROWEST);
  const children = Map.groupBy(visible, (node) => tree.parentOf(node));
  const boxes = [{ node: 0, left: MARGIN, width: WIDTH - 2 * MARGIN, depth: -1 }];
  for (let { node: parent, left, depth } of boxes) {
    for (const node of children.get(parent)?.sort((a, b) => totals[b] - totals[a]) ?? []) {
      boxes.push({ node, left, width: totals[node] * scale, depth: depth + 1 });
      left += totals[node] * scale;
    }
  }
  return boxes.slice(1);
}

/** One graph for each event, with the most samples first. */
export function writeSvg(rows: Rows, { title = "Flame graph" }: FlameGraphOptions, output: ByteWriter): void {
  const stacks = new FunctionStacks();
  const nodes = addPruned(stacks, rows, LIMITS.pageStackNodes);
  const { tree, functions } = stacks;
  const labels = labelsOf(functions);
  const parts = [`<text x="${MARGIN}" y="24" font-size="15" font-weight="bold">${escaped(title)}</text>`];
  let top = HEADING;
  for (const event of eventSums(rows).values()) {
    const totals = new Float64Array(tree.size);
    nodes.forEach((node, row) => {
      if (rows.contexts[rows.contextIds[row]].event.name === event.name) {
        totals[node] += (event.period ? rows.weights : rows.counts)[row];
      }
    });
    for (let node = tree.size - 1; node > 0; node--) totals[tree.parentOf(node)] += totals[node];
    parts.push(`<text x="${MARGIN}" y="${top + 18}">${escaped(eventHeading(event).trim())}</text>`);
    const boxes = layOut(stacks, totals);
    top += HEADING;
    for (const { node, left, width, depth } of boxes) {
      const frame = functions[tree.stepOf(node)];
      const y = top + depth * ROW;
      const label = fitted(labels[tree.stepOf(node)], Math.floor((width - 6) / CHARACTER));
      parts.push(
        `<g><title>${escaped(frame.name)} (${percentText(100 * totals[node] / totals[0])})</title>` +
          `<rect x="${left.toFixed(1)}" y="${y}" width="${Math.max(NARROWEST, width - 1).toFixed(1)}" ` +
          `height="${ROW - 1}" rx="2" fill="${functionColor(kindOf(frame), frame.name, false)}"/>` +
          `${label && `<text x="${(left + 3).toFixed(1)}" y="${y + 12.5}">${escaped(label)}</text>`}</g>`,
      );
    }
    top += ((boxes.at(-1)?.depth ?? -1) + 1) * ROW;
  }
  const height = top + MARGIN;
  output.text(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" ` +
      `font-family="ui-monospace, Menlo, Consolas, monospace" font-size="11" fill="${inkColor(false)}">\n` +
      `<rect width="100%" height="100%" fill="#fff"/>\n${parts.join("\n")}\n</svg>\n`,
  );
}

/**
 * Renders stacks as a still flame graph in SVG, for a document or a review. It has no script. Frames that would be
 * under half a pixel wide are not drawn.
 *
 * @example
 * Deno.writeTextFileSync("flame.svg", toFlameSvg(openProfile("perf.data").stacks()))
 */
export function toFlameSvg(stacks: Iterable<ProfileStack>, options: FlameGraphOptions = {}): string {
  return decodeText(exported(writeSvg, stacks, options));
}
