// Writes the stream that lib/viewer/schema.ts describes.
import { zlib } from "../../../bytes/compress/decompress.ts";
import type { PrefixTree } from "../../../bytes/tables/prefix_tree.ts";
import { encodeText, printable } from "../../../bytes/text.ts";
import { ByteWriter } from "../../../bytes/writer.ts";
import { KNOWN_CALLEES, type PageClock, type PageFacts } from "../../../viewer/schema.ts";
import type { Rows } from "../rows.ts";

/** A table's rows as they go into a page. */
export interface Side {
  readonly rows: Rows;
  /** For each row, its node among the page's stacks. */
  readonly nodes: Int32Array;
  /** For each of the table's contexts, the page's, or -1 to leave its rows out. */
  readonly contexts: readonly number[];
}

class NumberWriter {
  readonly firstBytes = new ByteWriter();
  readonly laterBytes = new ByteWriter();

  unsigned(value: number): void {
    let output = this.firstBytes;
    for (; value >= 128; value = Math.floor(value / 128)) {
      output.byte(value % 128 | 128);
      output = this.laterBytes;
    }
    output.byte(value);
  }

  change(value: number): void {
    this.unsigned(value < 0 ? -2 * value - 1 : 2 * value);
  }
}

/** The nodes in depth-first order, in which a node's parent takes only a bit or two to state. */
function depthFirst(tree: PrefixTree): Int32Array {
  const [sizes, order] = [new Int32Array(tree.size).fill(1), new Int32Array(tree.size)];
  for (let node = tree.size - 1; node > 0; node--) sizes[tree.parentOf(node)] += sizes[node];
  // Once a node is placed, its size gives way to the place of its next child.
  const nextPlaces = sizes;
  nextPlaces[0] = 1;
  for (let node = 1; node < tree.size; node++) {
    const place = nextPlaces[tree.parentOf(node)];
    nextPlaces[tree.parentOf(node)] += sizes[node];
    order[place] = node;
    nextPlaces[node] = place + 1;
  }
  return order;
}

/** Returns each node's place among the sampled ones. The root has place 0, whether it is sampled or not. */
function writeNodes(output: NumberWriter, tree: PrefixTree, sides: readonly Side[]): Int32Array {
  const order = depthFirst(tree);
  const places = new Int32Array(tree.size);
  for (const { nodes } of sides) for (const node of nodes) places[node] = Math.sign(node);
  for (let index = 1, sampled = 0; index < order.length; index++) {
    const node = order[index];
    let levels = 0;
    for (let last = order[index - 1]; last !== tree.parentOf(node); last = tree.parentOf(last)) levels++;
    output.unsigned(2 * levels + places[node]);
    if (places[node] !== 0) places[node] = ++sampled;
  }
  const calleesByCaller = new Map<number, Map<number, number>>();
  const newCallees = [];
  for (const node of order.subarray(1)) {
    const [parent, callee] = [tree.parentOf(node), tree.stepOf(node)];
    const callees = calleesByCaller.getOrInsertComputed(
      parent === 0 ? -1 : tree.stepOf(parent),
      () => new Map(),
    );
    output.unsigned(callees.get(callee) ?? 0);
    if (callees.has(callee)) continue;
    newCallees.push(callee);
    if (callees.size < KNOWN_CALLEES) callees.set(callee, callees.size + 1);
  }
  for (const callee of newCallees) output.unsigned(callee);
  return places;
}

/** A side's rows in the order in which they are written. */
class OrderedRows {
  readonly order: Int32Array;

  constructor(readonly side: Side, readonly places: Int32Array, readonly clock: PageClock | null) {
    const order = new Int32Array(side.rows.size);
    let count = 0;
    for (let row = 0; row < order.length; row++) if (this.contextOf(row) >= 0) order[count++] = row;
    this.order = order.subarray(0, count);
    for (let start = 0, end = 0; start < count; start = end) {
      while (end < count && this.tickOf(order[end]) === this.tickOf(order[start])) end++;
      if (end > start + 1) {
        order.subarray(start, end).sort((a, b) =>
          this.contextOf(a) - this.contextOf(b) || this.placeOf(a) - this.placeOf(b)
        );
      }
    }
  }

  contextOf(row: number): number {
    return this.side.contexts[this.side.rows.contextIds[row]];
  }

  placeOf(row: number): number {
    return this.places[this.side.nodes[row]];
  }

  tickOf(row: number): number {
    const { clock, side: { rows } } = this;
    return clock && rows.hasTimes
      ? Math.max(0, Math.floor((rows.times[row] - clock.origin) * clock.ticksPerSecond))
      : 0;
  }
}

function writeRows(output: NumberWriter, facts: PageFacts, sides: readonly OrderedRows[]): void {
  const column = (write: (rows: OrderedRows, row: number) => void) => {
    for (const rows of sides) for (const row of rows.order) write(rows, row);
  };
  column((rows, row) => output.unsigned(rows.contextOf(row)));
  const last = { tick: 0, context: -1, place: 0 };
  column((rows, row) => {
    output.change(rows.tickOf(row) - last.tick);
    last.tick = rows.tickOf(row);
  });
  column((rows, row) => {
    const [tick, context, place] = [rows.tickOf(row), rows.contextOf(row), rows.placeOf(row)];
    output.unsigned(tick === last.tick && context === last.context ? place - last.place : place);
    Object.assign(last, { tick, context, place });
  });
  column(({ side }, row) => output.unsigned(Math.round(side.rows.counts[row])));
  const lastWeights = new Float64Array(facts.contexts.length);
  const isCounted = facts.contexts.map(({ event }) => facts.events[event].unit === "samples");
  column((rows, row) => {
    const context = rows.contextOf(row);
    // Doubled by the zigzag code, a larger change would no longer be exact.
    const weight = Math.min(
      2 ** 51,
      Math.round(rows.side.rows[isCounted[context] ? "counts" : "weights"][row]),
    );
    output.change(weight - lastWeights[context]);
    lastWeights[context] = weight;
  });
}

/** The page's data in base64, in which nothing can end an element. */
export function encodePage(facts: PageFacts, tree: PrefixTree, sides: readonly Side[]): string {
  const json = encodeText(
    JSON.stringify(facts, (_, value) => typeof value === "string" ? printable(value) : value),
  );
  const output = new NumberWriter();
  const places = writeNodes(output, tree, sides);
  writeRows(output, facts, sides.map((side) => new OrderedRows(side, places, facts.clock)));
  const whole = new ByteWriter();
  const [firstBytes, laterBytes] = [output.firstBytes.written(), output.laterBytes.written()];
  const lengths = new DataView(new ArrayBuffer(8));
  lengths.setUint32(0, json.length, true);
  lengths.setUint32(4, firstBytes.length, true);
  for (const part of [new Uint8Array(lengths.buffer), json, firstBytes, laterBytes]) whole.bytes(part);
  return zlib().deflateSync(whole.written()).toString("base64");
}
