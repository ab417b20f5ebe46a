import { HashTable } from "./hash_table.ts";
import { withRoom } from "./with_room.ts";

// The three words of a branch.
const PARENT = 0;
const STEP = 1;
const NODE = 2;
const BRANCH = 3;

/**
 * Interns paths of non-negative integers, such as call stacks, by their common beginnings. A path is known by
 * the node at its end. Nodes are numbered from 0, the empty path, to `size - 1`, and a parent always has a
 * lower number than its children.
 *
 * The new part of a path gets consecutive numbers, so most nodes follow their parent directly and take four
 * bytes. Only the other nodes, the branches, are in a hash table: at most one for each path.
 */
export class PrefixTree {
  size = 1;
  /** For each node, its step if its parent is the node before it, or else the complement of its branch. */
  #cells = new Int32Array(1 << 10);
  /** The first branch is unused, since the hash table cannot hold 0. */
  #branches = new Int32Array(1 << 10);
  #branchesEnd = BRANCH;
  readonly #branchesByHash = new HashTable();

  parentOf(node: number): number {
    const cell = this.#cells[node];
    return cell >= 0 ? node - 1 : this.#branches[~cell + PARENT];
  }

  /** The last step of the node's path. */
  stepOf(node: number): number {
    const cell = this.#cells[node];
    return cell >= 0 ? cell : this.#branches[~cell + STEP];
  }

  /** The node one step below `parent`, which is added if it is new. */
  child(parent: number, step: number): number {
    if (parent + 1 === this.size) return this.#append(step);
    return this.#cells[parent + 1] === step ? parent + 1 : this.#branch(parent, step);
  }

  /** The node of a path below `parent`. As in a call stack, the path's last step comes first in `steps`. */
  intern(steps: Int32Array, length: number, parent = 0): number {
    while (length > 0) parent = this.child(parent, steps[--length]);
    return parent;
  }

  /** Writes a node's path into `steps` as `intern` takes it, and returns its length. Steps past the end are dropped. */
  read(node: number, steps: Int32Array): number {
    const cells = this.#cells;
    const branches = this.#branches;
    let length = 0;
    while (node !== 0) {
      const cell = cells[node];
      steps[length++] = cell >= 0 ? cell : branches[~cell + STEP];
      node = cell >= 0 ? node - 1 : branches[~cell + PARENT];
    }
    return length;
  }

  /** Yields the wanted nodes in the order of a dictionary whose letters, the steps, compare by their `ranks`. */
  *walkInOrder(ranks: ArrayLike<number>, isWanted: (node: number) => boolean): Generator<number> {
    const branches = this.#branches;
    const count = this.#branchesEnd / BRANCH - 1;
    const order = Int32Array.from({ length: count }, (_, index) => (index + 1) * BRANCH).sort((a, b) =>
      branches[a + PARENT] - branches[b + PARENT] || ranks[branches[b + STEP]] - ranks[branches[a + STEP]]
    );
    const firstByParent = new HashTable(count);
    const hasBranches = new Uint8Array((this.size >> 3) + 1);
    for (let index = count - 1; index >= 0; index--) {
      const parent = branches[order[index] + PARENT];
      firstByParent.set(parent, index + 1);
      hasBranches[parent >> 3] |= 1 << (parent & 7);
    }
    // Children are pushed from the highest rank down, so that the lowest is visited first.
    for (const pending = [0]; pending.length > 0;) {
      const node = pending.pop()!;
      if (isWanted(node)) yield node;
      let nextStep = node + 1 < this.size ? this.#cells[node + 1] : -1;
      if (hasBranches[node >> 3] & 1 << (node & 7)) {
        for (
          let at = firstByParent.get(node) - 1;
          at < count && branches[order[at] + PARENT] === node;
          at++
        ) {
          if (nextStep >= 0 && ranks[nextStep] > ranks[branches[order[at] + STEP]]) {
            pending.push(node + 1);
            nextStep = -1;
          }
          pending.push(branches[order[at] + NODE]);
        }
      }
      if (nextStep >= 0) pending.push(node + 1);
    }
  }

  #append(cell: number): number {
    if (this.size === this.#cells.length) this.#cells = withRoom(this.#cells, this.size + 1);
    this.#cells[this.size] = cell;
    return this.size++;
  }

  #branch(parent: number, step: number): number {
    const table = this.#branchesByHash;
    const hash = Math.imul(parent, 0x9e3779b1) ^ step;
    let slot = table.find(hash);
    // With the same hash and the same parent, the step is the same too.
    for (let at; (at = table.valueAt(slot)) !== 0; slot = table.findNext(slot)) {
      if (this.#branches[at + PARENT] === parent) return this.#branches[at + NODE];
    }
    const at = this.#branchesEnd;
    const branches = this.#branches = withRoom(this.#branches, this.#branchesEnd += BRANCH);
    table.insertAt(slot, hash, at);
    branches[at + PARENT] = parent;
    branches[at + STEP] = step;
    return branches[at + NODE] = this.#append(~at);
  }
}
