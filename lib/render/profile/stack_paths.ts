import { HashTable } from "../../bytes/tables/hash_table.ts";
import { withRoom } from "../../bytes/tables/with_room.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";
import { namingOf, type Rows, rowsOf } from "./rows.ts";

export interface StackPath {
  /**
   * Indexes into `labels`: the event, the thread's name if it has one, then the frames from the outermost. The
   * next path overwrites them.
   */
  readonly steps: Int32Array;
  /** How many of the first steps are known to be those of the path before. More of them may be. */
  readonly shared: number;
  readonly samples: number;
  readonly period: number;
}

export interface StackPaths {
  readonly labels: readonly string[];
  readonly eventCount: number;
  /** The labels of the events whose counts of samples say nothing of their shares. */
  readonly eventsByPeriod: ReadonlySet<string>;
  /** The count of all samples, and of those that were taken in code with no name. */
  readonly samples: number;
  readonly unnamedSamples: number;
  /** In dictionary order, and each one once. */
  paths(): Iterable<StackPath>;
}

/** A frame's name. One that has none says at least which binary it is in. */
export function frameLabel({ name, symbol, dso }: ProfileFrame): string {
  if (symbol !== null || dso === "[unknown]") return name;
  const binary = dso.slice(dso.lastIndexOf("/") + 1).replace(/^\[(.*)\]$/, "$1");
  return name === "[unknown]" ? `[${binary}]` : `${name} [${binary}]`;
}

/** The rows in the dictionary order of their stacks, and for each row a number that equal stacks share. */
function rowsInOrder(
  { size, stacks, stackIds }: Rows,
  ranks: Int32Array,
): { order: Int32Array; places: Int32Array } {
  // The rows of one node are a linked list. Row numbers are stored plus one.
  const firstRows = new HashTable(size);
  const nextRows = new Int32Array(size);
  const hasRows = new Uint8Array((stacks.size >> 3) + 1);
  for (let row = 0; row < size; row++) {
    const node = stackIds[row];
    nextRows[row] = firstRows.get(node);
    firstRows.set(node, row + 1);
    hasRows[node >> 3] |= 1 << (node & 7);
  }
  const [order, places] = [new Int32Array(size), new Int32Array(size)];
  let count = 0;
  stacks.walkInOrder(ranks, (node, place) => {
    if ((hasRows[node >> 3] & 1 << (node & 7)) === 0) return;
    for (let row = firstRows.get(node) - 1; row >= 0; row = nextRows[row] - 1) {
      places[order[count++] = row] = place;
    }
  });
  return { order, places };
}

/** Yields the paths of rows that are in order and share `head`, the labels of their event and thread. */
function* pathsOfRows(
  { stacks, stackIds, counts, weights }: Rows,
  head: readonly number[],
  rows: Int32Array,
  places: Int32Array,
  labelIds: Int32Array,
): Generator<StackPath> {
  let steps = Int32Array.from(head);
  /** The node of each step. A child has a higher number than its parent, so these increase. */
  let nodes = new Int32Array(head.length);
  let length = head.length;
  const unshared: number[] = [];
  for (let index = 0; index < rows.length;) {
    const isFirst = index === 0;
    const first = rows[index];
    let [samples, period] = [0, 0];
    for (; index < rows.length && places[rows[index]] === places[first]; index++) {
      samples += counts[rows[index]];
      period += weights[rows[index]];
    }
    for (let node = stackIds[first];; node = stacks.parentOf(node)) {
      while (nodes[length - 1] > node) length--;
      if (nodes[length - 1] === node) break;
      unshared.push(node);
    }
    const shared = isFirst ? 0 : length;
    steps = withRoom(steps, length + unshared.length);
    nodes = withRoom(nodes, length + unshared.length);
    for (; unshared.length > 0; length++) {
      nodes[length] = unshared.pop()!;
      steps[length] = labelIds[stacks.stepOf(nodes[length])];
    }
    yield { steps: steps.subarray(0, length), shared, samples, period };
  }
}

/** Merges the stacks that read the same once their frames are labelled, as flame graphs need. */
export function stackPaths(
  stacks: Iterable<ProfileStack>,
  labelOfFrame: (frame: ProfileFrame) => string,
  labelOfText: (text: string) => string,
): StackPaths {
  const rows = rowsOf(stacks);
  const frameLabels = rows.frames.map(labelOfFrame);
  // Stacks that were read from another tool's file may have no thread.
  const headLabels = rows.contexts.map(({ event, thread: { thread } }) =>
    (thread === "" ? [event.name] : [event.name, thread]).map(labelOfText)
  );
  // The labels are sorted, so that an index into them is also a rank.
  const labels = [...new Set([...frameLabels, ...headLabels.flat()])].sort();
  const ids = new Map(labels.map((label, id) => [label, id]));
  const labelIds = Int32Array.from(frameLabels, (label) => ids.get(label)!);
  const distinctHeads = new Map<string, Head>();
  const heads = headLabels.map((own) => {
    const steps = own.map((label) => ids.get(label)!);
    return distinctHeads.getOrInsert(steps.join(), { steps, rowCount: 0, end: 0 });
  });
  for (let row = 0; row < rows.size; row++) heads[rows.contextIds[row]].rowCount++;
  const used = [...distinctHeads.values()].filter(({ rowCount }) => rowCount > 0)
    .sort((a, b) => a.steps[0] - b.steps[0] || (a.steps[1] ?? -1) - (b.steps[1] ?? -1));
  function* paths(): Generator<StackPath> {
    const { order, places } = rowsInOrder(rows, labelIds);
    const byHead = new Int32Array(rows.size);
    let start = 0;
    for (const head of used) [head.end, start] = [start, start + head.rowCount];
    for (const row of order) byHead[heads[rows.contextIds[row]].end++] = row;
    for (const { steps, rowCount, end } of used) {
      yield* pathsOfRows(rows, steps, byHead.subarray(end - rowCount, end), places, labelIds);
    }
  }
  return {
    labels,
    eventCount: new Set(used.map(({ steps }) => steps[0])).size,
    eventsByPeriod: new Set(
      rows.contexts.flatMap(({ event }) =>
        event.name === "wall" || event.lacksCounts ? labelOfText(event.name) : []
      ),
    ),
    ...namingOf(rows),
    paths,
  };
}

/** The start of the paths of one event and thread name, and where its rows end among those of all heads. */
interface Head {
  readonly steps: readonly number[];
  rowCount: number;
  end: number;
}
