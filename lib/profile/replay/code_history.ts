/**
 * Which JIT function was at an address at a time. Runtimes free code and use its addresses again.
 *
 * The functions' ends cut the address space into pieces, which are the leaves of a segment tree. Each function is
 * listed, in order of arrival, in the few nodes that make up its range. A lookup then makes one binary search in
 * each node above its leaf, however often the address was used.
 */
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import type { JitCode } from "../../recording/jitdump.ts";

/** A function that was put at its address at some time from `earliest` to `latest`. */
export interface Arrival {
  readonly code: JitCode;
  readonly earliest: number;
  readonly latest: number;
}

interface Node {
  /** Indexes of the arrivals, rising. */
  readonly arrivals: number[];
  /** For each of those, the last one before it in this node that has another name, or -1. */
  readonly lastOthers: number[];
}

export class CodeHistory {
  /** The times at which an answer may change, in order. */
  readonly times: number[];
  readonly #edges: BigUint64Array;
  readonly #nodes = new Map<number, Node>();

  /** Neither `earliest` nor `latest` may fall from one arrival to the next. */
  constructor(readonly arrivals: readonly Arrival[]) {
    const times = new Set(
      arrivals.flatMap(({ earliest, latest }) => [earliest, latest]).filter(Number.isFinite),
    );
    this.times = [...Float64Array.from(times).sort()];
    this.#edges = BigUint64Array.from(new Set(arrivals.flatMap(({ code }) => [code.start, endOf(code)])))
      .sort();
    arrivals.forEach(({ code }, index) => {
      if (index % 4096 === 0) checkInterrupt();
      for (
        let left = this.#leafOf(code.start), right = this.#leafOf(endOf(code));
        left < right;
        left >>= 1, right >>= 1
      ) {
        if (left & 1) this.#list(left++, index);
        if (right & 1) this.#list(--right, index);
      }
    });
  }

  /** "ambiguous" when functions of several names had the address, and nothing tells which one was running. */
  find(address: bigint, time: number): JitCode | "ambiguous" | undefined {
    return Number.isNaN(time) ? this.findAtAnyTime(address) : this.#find(address, time, time);
  }

  findAtAnyTime(address: bigint): JitCode | "ambiguous" | undefined {
    return this.#find(address, -Infinity, Infinity);
  }

  #find(address: bigint, from: number, to: number): JitCode | "ambiguous" | undefined {
    const { arrivals } = this;
    const nodes: Node[] = [];
    for (let at = address >= this.#edges[0] ? this.#leafOf(address) : 0; at > 0; at >>= 1) {
      const node = this.#nodes.get(at);
      if (node) nodes.push(node);
    }
    const lastBy = (node: Node, bound: "earliest" | "latest", time: number) =>
      countAtMost(node.arrivals.length, (position) => arrivals[node.arrivals[position]][bound], time) - 1;
    // The candidates are the last function that had surely arrived, and each later one that may have.
    const sure = Math.max(0, ...nodes.map((node) => node.arrivals[lastBy(node, "latest", from)] ?? 0));
    let found = -1;
    for (const node of nodes) {
      const position = lastBy(node, "earliest", to);
      const index = node.arrivals[position] ?? -1;
      if (index < sure) continue;
      if (node.lastOthers[position] >= sure || (found >= 0 && this.#differ(found, index))) return "ambiguous";
      found = Math.max(found, index);
    }
    return arrivals[found]?.code;
  }

  #leafOf(address: bigint): number {
    const edges = this.#edges;
    return edges.length + countAtMost(edges.length, (position) => edges[position], address) - 1;
  }

  #differ(a: number, b: number): boolean {
    return this.arrivals[a].code.name !== this.arrivals[b].code.name;
  }

  #list(at: number, index: number): void {
    const { arrivals, lastOthers } = this.#nodes.getOrInsertComputed(
      at,
      () => ({ arrivals: [], lastOthers: [] }),
    );
    const last = arrivals.at(-1);
    lastOthers.push(last === undefined ? -1 : this.#differ(last, index) ? last : lastOthers.at(-1)!);
    arrivals.push(index);
  }
}

const LAST_ADDRESS = 2n ** 64n - 1n;

function endOf({ start, size }: JitCode): bigint {
  const end = start + BigInt(size);
  return end < LAST_ADDRESS ? end : LAST_ADDRESS;
}
