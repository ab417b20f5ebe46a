import { checkInterrupt } from "../../bytes/interrupt.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { hex } from "../../bytes/address.ts";
import type { Type } from "../../ctype/type.ts";
import { Cell } from "../cell.ts";

/** What a library's type holds, as opposed to how it holds it. Reading it may throw `Unavailable`. */
export type Contents =
  | { readonly kind: "text"; readonly first: Cell; readonly count: number }
  | List
  | { readonly kind: "map"; readonly count: number; entries(): Iterable<readonly [Cell, Cell]> }
  /** An optional, a variant or a wrapper. `label` is a Rust enum's case, and `inner` is null when it is empty. */
  | { readonly kind: "single"; readonly inner: Cell | null; readonly label?: string }
  /** `isDynamic` says that a vtable told the target's type, which the declared type does not show. */
  | { readonly kind: "pointer"; readonly pointer: Cell; readonly isDynamic?: boolean };

export interface List {
  readonly kind: "list";
  /** Null if only a walk can tell. */
  readonly count: number | null;
  items(): Iterable<Cell>;
  /** Present if an item can be reached without a walk. */
  at?(index: number): Cell;
}

/** Undefined if the type is not laid out as the reader expects; its members are then shown as they are. */
export type ContentsReader = (cell: Cell, templateArguments: () => Type[]) => Contents | undefined;

/** A count that a container states. One that no memory could hold shows that the container is damaged. */
export function checkedCount(owner: Cell, count: bigint, capacity = count): number {
  if (count < 0n || count > 2n ** 47n) owner.unavailable(`damaged: its length is ${count}`);
  if (count > capacity) owner.unavailable(`damaged: its length, ${count}, is over its capacity, ${capacity}`);
  return Number(count);
}

export function indexed(count: number, at: (index: number) => Cell): List {
  return {
    kind: "list",
    count,
    at,
    *items() {
      for (let index = 0; index < count; index++) {
        if (index % 4096 === 4095) checkInterrupt();
        const item = at(index);
        // Otherwise a wild length would keep a loop busy with absent items for hours.
        const reason = index % 256 === 255 && item.address !== null && item.absence;
        if (reason) item.unavailable(reason);
        if (index >= LIMITS.containerItems) item.unavailable("the containerItems limit is reached");
        yield item;
      }
    },
  };
}

/** `count` values of one type, side by side. */
export function contiguous(first: Cell, count: number): List {
  const stride = first.type.size ?? first.unavailable(first.absence!);
  return indexed(count, (index) => first.part(first.type, 8 * index * stride));
}

/**
 * The addresses of a chain of nodes, up to NULL or `end`. A chain that comes back to any other node is damaged.
 */
export function* chain(
  owner: Cell,
  first: bigint,
  next: (node: bigint) => bigint,
  end = 0n,
): Generator<bigint> {
  const visited = new Visited();
  for (let node = first; node !== 0n && node !== end; node = next(node)) {
    if (!visited.add(node)) owner.unavailable(`damaged: its links come back to ${hex(node)}`);
    if (visited.count % 4096 === 0) checkInterrupt();
    if (visited.count > LIMITS.containerItems) owner.unavailable("the containerItems limit is reached");
    yield node;
  }
}

const BLOCK_BITS = 12;

/** A set of addresses. Nodes lie close together, so it is a bitmap for each page that has any. */
export class Visited {
  count = 0;
  readonly #blocks = new Map<bigint, Uint8Array>();
  #start = -1n;
  #latest: Uint8Array = new Uint8Array();

  /** False if the address was there already. */
  add(address: bigint): boolean {
    let offset = Number(address - this.#start);
    if (offset < 0 || offset >= 8 * this.#latest.length) {
      offset = Number(BigInt.asUintN(BLOCK_BITS, address));
      this.#start = address - BigInt(offset);
      if (!this.#blocks.has(this.#start)) this.#blocks.set(this.#start, new Uint8Array(1 << BLOCK_BITS - 3));
      this.#latest = this.#blocks.get(this.#start)!;
    }
    if (this.#latest[offset >> 3] & 1 << (offset & 7)) return false;
    this.#latest[offset >> 3] |= 1 << (offset & 7);
    this.count++;
    return true;
  }
}

/** The items of a walk, which must come to the number that the container states. */
export function* exactly<T>(owner: Cell, count: number, items: Iterable<T>): Generator<T> {
  let given = 0;
  if (count === 0) return;
  for (const item of items) {
    yield item;
    if (++given === count) return;
  }
  owner.unavailable(`damaged: it has ${given} of the ${count} items that it states`);
}

/** The pointer that is stored at an address. */
export function wordAt(owner: Cell, address: bigint): bigint {
  return owner.at(owner.type.pointer(), address).integer();
}

export function pointerTo(owner: Cell, type: Type, address: bigint): Cell {
  return Cell.ofInteger(type.pointer(), address, owner.scope);
}

/** The first pointer inside layers of wrappers, depth first. */
export function firstPointer(cell: Cell | undefined, depth = 0): Cell | undefined {
  if (!cell || cell.isPointer) return cell;
  if (depth > 12) return undefined;
  const [member] = cell.type.members().filter(({ size }) => size >= cell.type.origin.pointerSize);
  return member && firstPointer(cell.part(member.type, member.bitOffset), depth + 1);
}
