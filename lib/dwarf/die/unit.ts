import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { viewOf } from "../../bytes/source.ts";
import { FORM, formOf, readVariable } from "../read/forms.ts";
import { Scanner } from "../read/scanner.ts";
import type { Unit } from "../read/unit.ts";
import { DW_AT } from "./codes.ts";
import { Die } from "./die.ts";
import { Shape, type Shapes } from "./shapes.ts";
import type { DieTree } from "./tree.ts";

/** The entries that have children, in file order: where each starts and ends, and its parent's index. */
interface Outline {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  readonly parents: Int32Array;
}

/** A unit with its bytes at hand, so that any entry can be read. Positions count from the unit's start. */
export class DieUnit {
  readonly scanner: Scanner;
  #outline?: Outline;
  #addressBase?: number;

  constructor(
    readonly tree: DieTree,
    /** The header, and the tables that the unit's strings and code ranges come from. */
    readonly base: Unit,
    readonly bytes: Uint8Array,
    readonly shapes: Shapes,
  ) {
    this.scanner = new Scanner(bytes, base.file.isLittle);
  }

  get root(): Die {
    return this.at(this.base.header.rootAt);
  }

  /** For a split unit, the unit in the binary that holds its addresses and line table; otherwise this one. */
  get skeleton(): DieUnit {
    const { skeleton } = this.base.list;
    return skeleton ? this.tree.unit(skeleton) : this;
  }

  at(position: number): Die {
    const isInside = position >= this.base.header.rootAt && position < this.bytes.length;
    const shape = isInside ? this.shapeAt(position) : -1;
    if (shape < 0) this.fail(position, "a reference leads to no entry");
    return new Die(this, position, shape, this.scanner.at);
  }

  /** Entry `index` of the unit's part of .debug_addr. */
  indexedAddress(index: number): bigint {
    const owner = this.skeleton;
    owner.#addressBase ??= owner.root.number(DW_AT.addr_base) ?? owner.root.number(DW_AT.GNU_addr_base) ?? 0;
    const size = owner.base.header.addressSize;
    return readAddress(owner.base.tableEntry("addr", owner.#addressBase + index * size, size), size);
  }

  /** Every entry with this tag, at any depth. */
  *withTag(tag: number): Generator<Die> {
    for (let at = this.base.header.rootAt; (at = this.#nextWithTag(at, tag)) >= 0;) {
      const die = this.at(at);
      at = this.endOfAttributes(die.shape, die.attributesAt);
      yield die;
    }
  }

  /** Reads an entry's abbreviation code, and leaves the scanner at its attributes. -1 for a null entry. */
  shapeAt(position: number): number {
    this.scanner.at = position;
    const code = this.scanner.uleb();
    return code === 0 ? -1 : this.shapes.starts[code] ?? this.fail(position, `unknown abbreviation ${code}`);
  }

  endOfAttributes(shape: number, attributesAt: number): number {
    const { words } = this.shapes;
    const { scanner } = this;
    scanner.at = attributesAt + Math.max(words[shape + Shape.Size], 0);
    if (words[shape + Shape.Size] < 0) {
      for (let next = shape + Shape.Attributes; words[next] !== 0; next++) {
        const form = words[next] & 0xff;
        if (form === FORM.implicitConst) next++;
        else this.skipValue(form);
      }
    }
    return scanner.at <= this.bytes.length ? scanner.at : this.fail(attributesAt, "truncated entry");
  }

  /** Moves the scanner past one attribute's value. */
  skipValue(given: number): void {
    const { scanner } = this;
    const form = given === FORM.indirect ? formOf(scanner.uleb()) : given;
    const size = this.base.formSizes[form];
    if (size >= 0) scanner.at += size;
    else if (Number.isNaN(readVariable(scanner, form))) {
      this.fail(scanner.at, "an attribute has an unknown form");
    }
  }

  /** The position after an entry and all that it contains. */
  endOfEntry({ position, shape, attributesAt, hasChildren }: Die): number {
    if (!hasChildren) return this.endOfAttributes(shape, attributesAt);
    const sibling = this.siblingOf(shape, attributesAt);
    if (sibling >= 0) return sibling;
    const { starts, ends } = this.#outline ??= this.#readOutline();
    const index = countAtMost(starts.length, (each) => starts[each], position) - 1;
    return starts[index] === position ? ends[index] : this.fail(position, "a reference leads into an entry");
  }

  /** Where DW_AT_sibling leads, if it can be read without decoding other attributes; otherwise -1. */
  siblingOf(shape: number, attributesAt: number): number {
    const siblingAt = this.shapes.words[shape + Shape.SiblingAt];
    if (siblingAt < 0) return -1;
    this.scanner.at = attributesAt + siblingAt;
    const target = this.scanner.i32();
    const isValid = target >= this.scanner.at && target <= this.bytes.length;
    return isValid ? target : this.fail(attributesAt, "bad DW_AT_sibling");
  }

  /** The innermost entry that contains a position. Undefined for the root. */
  parentOf(position: number): Die | undefined {
    const { starts, ends, parents } = this.#outline ??= this.#readOutline();
    let index = countAtMost(starts.length, (each) => starts[each], position - 1) - 1;
    while (index >= 0 && ends[index] <= position) index = parents[index];
    return index < 0 ? undefined : this.at(starts[index]);
  }

  fail(position: number, cause: string): never {
    return this.base.info.fail(this.base.header.offset + position, cause);
  }

  #nextWithTag(at: number, tag: number): number {
    while (at < this.bytes.length) {
      const shape = this.shapeAt(at);
      if (shape >= 0 && this.shapes.words[shape + Shape.Tag] === tag) return at;
      at = shape < 0 ? this.scanner.at : this.endOfAttributes(shape, this.scanner.at);
    }
    return -1;
  }

  #readOutline(): Outline {
    checkInterrupt();
    const [starts, ends, parents] = [new IntList(), new IntList(), new IntList()];
    for (let at = this.base.header.rootAt, open = -1, depth = 0; at < this.bytes.length;) {
      const shape = this.shapeAt(at);
      if (shape < 0) {
        at = this.scanner.at;
        if (open < 0) continue;
        ends.data[open] = at;
        open = parents.data[open];
        depth--;
        continue;
      }
      if (this.shapes.words[shape + Shape.HasChildren] !== 0) {
        checkLimit("depth", ++depth, "the nesting of entries", { path: this.base.info.path });
        starts.push(at);
        ends.push(this.bytes.length);
        parents.push(open);
        open = starts.length - 1;
      }
      at = this.endOfAttributes(shape, this.scanner.at);
    }
    return { starts: starts.copy(), ends: ends.copy(), parents: parents.copy() };
  }
}

/** An exact address of 2, 4 or 8 bytes. The caller has checked that the bytes are there. */
export function readAddress(scanner: Scanner, size: number): bigint {
  if (size !== 8) return BigInt(scanner.unsigned(size));
  return viewOf(scanner.bytes).getBigUint64((scanner.at += 8) - 8, scanner.isLittle);
}
