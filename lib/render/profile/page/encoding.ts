// Writes the stream that lib/viewer/schema.ts describes.
import { zlib } from "../../../bytes/compress/decompress.ts";
import type { PrefixTree } from "../../../bytes/tables/prefix_tree.ts";
import { encodeText, printable } from "../../../bytes/text.ts";
import { ByteWriter } from "../../../bytes/writer.ts";
import type { PageClock, PageFacts } from "../../../viewer/schema.ts";
import type { Rows } from "../rows.ts";

/** A table's rows as they go into a page. */
export interface Side {
  readonly rows: Rows;
  /** For each row, its node among the page's stacks. */
  readonly nodes: Int32Array;
  /** For each of the table's contexts, the page's, or -1 to leave its rows out. */
  readonly contexts: readonly number[];
}

class NumberWriter extends ByteWriter {
  unsigned(value: number): void {
    for (; value >= 128; value = Math.floor(value / 128)) this.byte(value % 128 | 128);
    this.byte(value);
  }

  change(value: number): void {
    this.unsigned(value < 0 ? -2 * value - 1 : 2 * value);
  }
}

function writeNodes(output: NumberWriter, tree: PrefixTree): void {
  for (let node = 1; node < tree.size; node++) output.unsigned(node - 1 - tree.parentOf(node));
  const calleesByCaller = new Map<number, Map<number, number>>();
  for (let node = 1; node < tree.size; node++) {
    const parent = tree.parentOf(node);
    const callees = calleesByCaller.getOrInsertComputed(
      parent === 0 ? -1 : tree.stepOf(parent),
      () => new Map(),
    );
    const [callee, known] = [tree.stepOf(node), callees.size];
    const place = callees.getOrInsert(callee, known);
    output.unsigned(place);
    if (place === known) output.unsigned(callee);
  }
}

function tickOf(time: number, { origin, ticksPerSecond }: PageClock): number {
  return Math.max(0, Math.floor((time - origin) * ticksPerSecond)) || 0;
}

function writeRows(output: NumberWriter, facts: PageFacts, sides: readonly Side[]): void {
  const column = (write: (side: Side, row: number, context: number) => void) => {
    for (const side of sides) {
      for (let row = 0; row < side.rows.size; row++) {
        const context = side.contexts[side.rows.contextIds[row]];
        if (context >= 0) write(side, row, context);
      }
    }
  };
  column((_side, _row, context) => output.unsigned(context));
  const places = new Int32Array(facts.nodeCount);
  let [stackCount, lastNode] = [0, 0];
  column(({ nodes }, row) => {
    const node = nodes[row];
    output.unsigned(places[node]);
    if (places[node] !== 0) return;
    output.change(node - lastNode);
    places[lastNode = node] = ++stackCount;
  });
  column(({ rows }, row) => output.unsigned(Math.round(rows.counts[row])));
  const lastWeights = new Float64Array(facts.contexts.length);
  const isCounted = facts.contexts.map(({ event }) => facts.events[event].unit === "samples");
  column(({ rows }, row, context) => {
    // Doubled by the zigzag code, a larger change would no longer be exact.
    const weight = Math.min(2 ** 51, Math.round((isCounted[context] ? rows.counts : rows.weights)[row]));
    output.change(weight - lastWeights[context]);
    lastWeights[context] = weight;
  });
  const { clock } = facts;
  if (!clock) return;
  let lastTick = 0;
  column(({ rows }, row) => {
    const tick = rows.hasTimes ? tickOf(rows.times[row], clock) : lastTick;
    output.change(tick - lastTick);
    lastTick = tick;
  });
}

/** The page's data in base64, in which nothing can end an element. */
export function encodePage(facts: PageFacts, tree: PrefixTree, sides: readonly Side[]): string {
  const json = encodeText(
    JSON.stringify(facts, (_, value) => typeof value === "string" ? printable(value) : value),
  );
  const output = new NumberWriter();
  output.unsigned(json.length);
  output.bytes(json);
  writeNodes(output, tree);
  writeRows(output, facts, sides);
  return zlib().deflateSync(output.written()).toString("base64");
}
