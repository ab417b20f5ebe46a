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

  /**
   * Visits every node in the order of a dictionary whose letters, the steps, compare by their `ranks`. Nodes whose
   * paths have the same ranks are visited one after another, with the same `place`.
   */
  walkInOrder(ranks: ArrayLike<number>, visit: (node: number, place: number) => void): void {
    const { size } = this;
    const [cells, branches] = [this.#cells, this.#branches];
    // The branches of one parent are a linked list.
    const firstBranches = new HashTable(this.#branchesEnd / BRANCH);
    const nextBranches = new Int32Array(this.#branchesEnd / BRANCH);
    const parentBits = new Uint8Array((size >> 3) + 1);
    for (let at = BRANCH; at < this.#branchesEnd; at += BRANCH) {
      const parent = branches[at + PARENT];
      nextBranches[at / BRANCH] = firstBranches.get(parent);
      firstBranches.set(parent, at);
      parentBits[parent >> 3] |= 1 << (parent & 7);
    }
    const hasBranches = (node: number) => (parentBits[node >> 3] & 1 << (node & 7)) !== 0;
    const isFollowed = (node: number) => node + 1 < size && cells[node + 1] >= 0;
    const rankOf = (node: number) => ranks[this.stepOf(node)];
    let place = 0;
    for (const pending = [[0]]; pending.length > 0; place++) {
      const alike = pending.pop()!;
      // Most nodes are in a chain, which needs no sorting.
      while (alike.length === 1 && !hasBranches(alike[0]) && isFollowed(alike[0])) visit(alike[0]++, place++);
      const children: number[] = [];
      for (const node of alike) {
        visit(node, place);
        if (isFollowed(node)) children.push(node + 1);
        for (
          let at = hasBranches(node) ? firstBranches.get(node) : 0;
          at !== 0;
          at = nextBranches[at / BRANCH]
        ) {
          children.push(branches[at + NODE]);
        }
      }
      // The lowest rank is pushed last, to be visited first.
      children.sort((a, b) => rankOf(b) - rankOf(a)).forEach((child, index) => {
        if (index > 0 && rankOf(child) === rankOf(children[index - 1])) pending.at(-1)!.push(child);
        else pending.push([child]);
      });
    }
  }

  /** Frees the nodes now, rather than when the garbage collector comes by. The tree is then unusable. */
  release(): void {
    for (const { buffer } of [this.#cells, this.#branches]) buffer.transfer(0);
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
