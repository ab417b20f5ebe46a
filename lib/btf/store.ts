// What the library reads from a `Btf` beyond its public members. Users cannot reach a handle's store.
import { ObjscopeError } from "../bytes/error.ts";
import type { TypeOrigin } from "../ctype/records.ts";
import type { Btf } from "./btf.ts";
import { type BtfKind, DECL_TAG, KIND_NAMES } from "./table/kinds.ts";
import { NameIndex } from "./table/name_index.ts";
import type { TypeTable } from "./table/table.ts";
import type { BtfType } from "./type.ts";

interface StoreParts {
  /** The whole blob, header included. */
  readonly bytes: Uint8Array;
  /** Where in `bytes` the type records start. */
  readonly typesOffset: number;
  readonly table: TypeTable;
  readonly newType: (id: number) => BtfType;
}

const stores = new WeakMap<Btf, TypeStore>();

export function storeOf(btf: Btf): TypeStore {
  return stores.get(btf)!;
}

/** The raw records of a file's types. */
export function tableOf(btf: Btf): TypeTable {
  return stores.get(btf)!.table;
}

/** The bytes of one `Btf`, with the one handle of each of its types and the indexes that find them. */
export class TypeStore {
  readonly bytes: Uint8Array;
  readonly table: TypeTable;
  readonly origin: TypeOrigin;
  readonly #parts: StoreParts;
  readonly #base: TypeStore | null;
  readonly #types = new Map<number, BtfType>();
  #names?: NameIndex;
  #tags?: Map<number, number[]>;

  constructor(owner: Btf, parts: StoreParts) {
    this.bytes = parts.bytes;
    this.table = parts.table;
    this.origin = {
      format: "btf",
      path: owner.path,
      section: parts.table.place.section,
      byteOrder: owner.byteOrder,
      get pointerSize() {
        return owner.pointerSize;
      },
    };
    this.#parts = parts;
    this.#base = owner.base && storeOf(owner.base);
    stores.set(owner, this);
  }

  /** The type with an id that was read from the file. A bad id throws `malformed`, not `not-found`. */
  typeAt(id: number): BtfType {
    if (this.#base && id < this.table.firstId) return this.#base.typeAt(id);
    let type = this.#types.get(id);
    if (!type) this.#types.set(id, type = this.#parts.newType(id));
    return type;
  }

  /**
   * Candidates for a name among this file's own types. They include every type of that name and its CO-RE
   * flavours, such as `task_struct___old`, and may include others: the caller compares the names.
   */
  near(name: string, kind: BtfKind): BtfType[] {
    const number = kindNumber(kind);
    return (this.#names ??= new NameIndex(this.table)).near(name, number).map((id) => this.typeAt(id));
  }

  /** Where the struct btf_type of one of this file's own types is in `bytes`. */
  offsetOfType(id: number): number {
    return this.#parts.typesOffset + this.table.starts[id - this.table.firstId] * 4;
  }

  /** The texts of the `decl_tag`s on a type itself or, with an index, on one of its members or parameters. */
  tagsOf(id: number, index = -1): string[] {
    const { table } = this;
    this.#tags ??= Map.groupBy(table.idsOfKind(DECL_TAG), (tag) => table.word(tag, 2));
    const own = this.#tags.get(id)?.filter((tag) => table.word(tag, 3) === index >>> 0) ?? [];
    return own.map((tag) => table.name(tag));
  }

  /** Whether any of this file's own types has a `decl_tag` of this text. */
  hasTag(text: string): boolean {
    return this.table.idsOfKind(DECL_TAG).some((id) => this.table.name(id) === text);
  }
}

/** The BTF_KIND_ number of a kind that a user named. */
export function kindNumber(kind: BtfKind): number {
  const number = KIND_NAMES.findIndex((name) => name === String(kind).toLowerCase());
  if (number >= 0) return number;
  throw new ObjscopeError("usage", `Cannot use "${kind}" as a BTF kind: expected ${KIND_NAMES.join(", ")}`);
}
