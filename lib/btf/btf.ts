import type { ByteOrder } from "../bytes/cursor.ts";
import { type ErrorPlace, ObjscopeError } from "../bytes/error.ts";
import { type ByteSink, writeInPieces } from "../bytes/sink.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { decodeText } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { keyword } from "./type_parts.ts";
import { writeC } from "./dump/c_header.ts";
import { type Drain, DumpOutput } from "./dump/output.ts";
import { writeRaw } from "./dump/raw.ts";
import { type BtfExt, readExt } from "./ext.ts";
import { kindNumber, tableOf, TypeStore } from "./store.ts";
import { type BtfParts, readParts } from "./table/header.ts";
import { type BtfKind, INT } from "./table/kinds.ts";
import { TypeTable } from "./table/table.ts";
import { tableWarnings } from "./table/warnings.ts";
import { BtfType } from "./type.ts";

/** Where a blob came from, and what goes with it. */
export interface BtfContext extends ErrorPlace {
  /** The content of .BTF.ext. */
  readonly ext?: Uint8Array;
  /** Called only if the blob is split BTF. */
  readonly base?: () => Btf | undefined;
  /** Known from the ELF class; otherwise it is the size of `long`. */
  readonly pointerSize?: number;
}

/** The order in which kinds are tried for a name that is given without its kind. Tags have no names. */
// deno-fmt-ignore
const LOOKUP_ORDER: readonly BtfKind[] = [
  "struct", "union", "typedef", "enum", "enum64", "int", "float", "func", "var", "datasec", "locsec", "fwd",
];
const LONG = /^(?=.*\blong\b)(?!.*long.*long)((long|int|signed|unsigned) ?)+$/;

/**
 * The BTF types of a kernel, a module or a BPF object. Each type is decoded on first use.
 *
 * @example
 * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("pid")
 */
export class Btf {
  readonly path: string;
  readonly byteOrder: ByteOrder;
  /** The kernel's BTF that a module's split BTF builds on, or null if this BTF stands alone. */
  readonly base: Btf | null;
  readonly #context: BtfContext;
  readonly #table: TypeTable;
  readonly #store: TypeStore;
  #pointerSize?: number;
  #ext?: BtfExt;
  #warnings?: string[];

  /** @internal */
  constructor(bytes: Uint8Array, context: BtfContext = {}) {
    const place = { path: this.path = context.path ?? "<bytes>", section: context.section };
    const parts = readParts(bytes, place);
    this.byteOrder = parts.byteOrder;
    this.#context = context;
    // Only a blob that stands alone starts its strings with the empty one.
    const isSplit = parts.strings[0] !== 0;
    this.base = isSplit ? context.base?.() ?? null : null;
    const table = this.#table = isSplit ? splitTable(parts, place, this.base) : new TypeTable(parts, place);
    const newType = (id: number) => new BtfType(this, this.#store, id);
    this.#store = new TypeStore(this, { bytes, typesOffset: parts.typesOffset, table, newType });
  }

  /**
   * Types of this file or its base that cannot be fully decoded: their kind is too new, or their name, target
   * type or a member's type is missing. The other types stay readable.
   */
  get warnings(): string[] {
    return [...this.#warnings ??= tableWarnings(this.#table), ...this.base?.warnings ?? []];
  }

  /** The number of types in this file. The types of its `base` are not counted. */
  get typeCount(): number {
    return this.#table.starts.length;
  }

  /**
   * The size of a pointer in bytes. BTF does not record it, so it comes from the ELF class or, for a raw BTF
   * file, from the size of `long`.
   */
  get pointerSize(): number {
    return this.#pointerSize ??= this.#context.pointerSize ?? this.base?.pointerSize ?? this.#longSize();
  }

  #longSize(): number {
    const table = this.#table;
    for (const id of table.idsOfKind(INT)) {
      if (table.name(id).length > 20 || !LONG.test(table.name(id))) continue;
      return table.statedSize(id) === 4 ? 4 : 8;
    }
    return 8;
  }

  /**
   * Every type of this file, or those of one kind, in the order of their ids. The types of `base` are left
   * out.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").types("struct").toSorted((a, b) => b.size! - a.size!).slice(0, 5)
   */
  types(kind?: BtfKind): BtfType[] {
    if (kind) return this.#table.idsOfKind(kindNumber(kind)).map((id) => this.#store.typeAt(id));
    return Array.from(this.#table.starts, (_, index) => this.#store.typeAt(this.#table.firstId + index));
  }

  /**
   * The type with this id or name. The name may start with a kind, as in `struct task_struct` or `func
   * vfs_read`. If several types match, this is the first that `findTypes` gives. Throws `not-found` if there
   * is none.
   */
  type(nameOrId: string | number): BtfType {
    return this.findType(nameOrId) ?? this.#table.fail(
      typeof nameOrId === "number" ? `no type has id ${nameOrId}` : `no type named "${nameOrId}"`,
      "not-found",
    );
  }

  /** The type with this id or name, as `type` finds it, or undefined if there is none. */
  findType(nameOrId: string | number): BtfType | undefined {
    if (typeof nameOrId !== "number") return this.findTypes(nameOrId)[0];
    const exists = Number.isInteger(nameOrId) && nameOrId >= 0 && nameOrId < this.#table.endId;
    return exists ? this.#store.typeAt(nameOrId) : undefined;
  }

  /**
   * Every type with this name, including those of `base`. Data types come first, then functions, variables
   * and forward declarations. To ask for one kind, pass `kind` or write it before the name.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").findTypes("vfs_read", "func")
   */
  findTypes(name: string, kind?: BtfKind): BtfType[] {
    if (kind) return this.#named(name, kind);
    const [first, ...rest] = String(name).trim().split(/\s+/);
    const found = LOOKUP_ORDER.flatMap((each) => this.#named([first, ...rest].join(" "), each));
    const prefix = first.toLowerCase();
    if (found.length > 0 || rest.length === 0) return name === "void" ? [this.#store.typeAt(0)] : found;
    return LOOKUP_ORDER.flatMap((each) => this.#named(rest.join(" "), each))
      .filter((type) => type.kind === prefix || keyword(type) === prefix);
  }

  #named(name: string, kind: BtfKind): BtfType[] {
    const own = this.#store.near(name, kind).filter((type) => type.name === name);
    return this.base ? [...own, ...this.base.#named(name, kind)] : own;
  }

  /**
   * The function, line and CO-RE records of a BPF object's .BTF.ext. Without that section, the lists are
   * empty.
   */
  ext(): BtfExt {
    const { ext } = this.#context;
    return this.#ext ??= ext?.length
      ? readExt(ext, this, { path: this.path, section: ".BTF.ext" })
      : { functions: [], lines: [], relocations: [] };
  }

  /**
   * Formats the types as text: `raw` is what `bpftool btf dump` prints, and `c` is a header such as
   * vmlinux.h. Pass `types` to format only those; a C header then also defines the types that they depend on.
   *
   * @example
   * const btf = openBtf("/sys/kernel/btf/vmlinux");
   * btf.format("c", [btf.type("struct iphdr")])
   */
  format(format: "raw" | "c", types?: readonly BtfType[]): string {
    const writer = new ByteWriter();
    this.#write(format, writer, types);
    return decodeText(writer.written());
  }

  /**
   * Writes the text that `format` returns piece by piece, which is faster and needs little memory.
   *
   * @example
   * openBtf("/sys/kernel/btf/vmlinux").write(Deno.stdout, "c")
   */
  write(output: ByteSink, format: "raw" | "c", types?: readonly BtfType[]): void {
    writeInPieces(output, (writer, drain) => this.#write(format, writer, types, drain));
  }

  #write(format: "raw" | "c", writer: ByteWriter, types?: readonly BtfType[], drain?: Drain): void {
    const output = new DumpOutput(this.#table, writer, drain);
    const ids = types?.map((type) => this.type(type.id).id);
    if (format === "raw") return writeRaw(output, ids);
    if (format === "c") return writeC(output, this.pointerSize, ids);
    throw new ObjscopeError("usage", `Cannot format BTF as "${format}": expected raw or c`);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    const over = this.base ? `, over ${this.base.path}` : "";
    return `Btf ${this.path}: ${this.typeCount} types, ${this.byteOrder}-endian${over}`;
  }

  /** @internal */
  toJSON(): unknown {
    const { path, byteOrder, pointerSize, typeCount } = this;
    return { path, byteOrder, pointerSize, typeCount, base: this.base?.path ?? null };
  }
}

function splitTable(parts: BtfParts, place: ErrorPlace, base: Btf | null): TypeTable {
  const table: TypeTable = new TypeTable(parts, place, base ? tableOf(base) : undefined);
  if (base?.base) table.fail(`its base, ${base.path}, is split BTF itself`, "unsupported");
  if (table.starts.length === 0) return table;
  if (!base) {
    table.fail("this is split BTF, as a kernel module's is: give its kernel's BTF as the base", "not-found");
  }
  if (base.byteOrder !== parts.byteOrder || !table.namesAreInPlace()) {
    table.fail(`this split BTF was not built over ${base.path}: its names do not line up`);
  }
  return table;
}
