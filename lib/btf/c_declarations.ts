import type { ByteWriter } from "../bytes/writer.ts";
import { NameSpace, writeCopyNumber, writeIdentifier } from "./c_identifiers.ts";
import { hasCType, NaturalLayout, naturalOffset } from "./c_layout.ts";
import { enumAttribute, narrowValue, scalarName, wideLiteral } from "./c_scalars.ts";
import type { DumpOutput } from "./dump_output.ts";
import * as Kind from "./kinds.ts";
import { sizeOf } from "./size.ts";
import type { TypeTable } from "./table.ts";

const [IS_CONST, IS_VOLATILE, IS_RESTRICT] = [1, 2, 4];
const KEYWORDS = ["struct ", "union ", "enum "];
const SPACE = 0x20;
/** Longer gaps are filled with an array, not with a line for every 64 bits. */
const LONGEST_BITFIELD_PADDING = 4096 * 8;
/** The compiler has these typedefs itself, with sizes that depend on its target. */
const BUILT_IN_TYPEDEFS = ["__builtin_va_list", "__builtin_ms_va_list", "__NSConstantString"];

/** Writes types in C's syntax. What they refer to must have been declared before. */
export class CDeclarations {
  readonly #output: DumpOutput;
  readonly #out: ByteWriter;
  readonly #table: TypeTable;
  readonly #layout: NaturalLayout;
  readonly #tags = new NameSpace();
  /** Typedefs, enumerators and functions. */
  readonly #ordinary = new NameSpace();
  /** By id: the copy number of its name; 0 until it is first written. */
  readonly #copies: Uint32Array;
  readonly #scalarNames = new Map<number, string>();
  /** By id: whether an enum's values have been written. */
  readonly hasValuesWritten: Uint8Array;
  #indent = 0;

  constructor(output: DumpOutput, pointerSize: number) {
    this.#output = output;
    const out = this.#out = output.writer;
    this.#table = output.table;
    this.#layout = new NaturalLayout(output.table, pointerSize);
    this.#copies = new Uint32Array(output.table.endId);
    this.hasValuesWritten = new Uint8Array(output.table.endId);
    for (const name of BUILT_IN_TYPEDEFS) {
      const start = out.length;
      out.text(name);
      this.#ordinary.claim(out, start);
      out.length = start;
    }
  }

  /** `struct name`, `union name` or `enum name`. */
  tag(id: number): void {
    this.#name(id, this.#tags, this.#keyword(id));
  }

  /** A struct, union or enum with its body. */
  definition(id: number): void {
    if (this.#table.isNamed(id)) {
      this.tag(id);
      this.#out.byte(SPACE);
    } else {
      this.#keyword(id);
    }
    this.#body(id, 0);
  }

  /** A typedef or a function, without the keyword before it. */
  named(id: number): void {
    const target = this.#table.target(id);
    this.#before(target, 0, 0);
    this.#name(id, this.#ordinary, 0);
    this.#after(target, 0);
  }

  /** Returns its position in KEYWORDS. */
  #keyword(id: number): number {
    const kind = this.#table.kind(id);
    const isUnion = kind === Kind.UNION || (kind === Kind.FWD && this.#table.flag(id));
    const keyword = Kind.isEnum(kind) ? 2 : isUnion ? 1 : 0;
    this.#out.text(KEYWORDS[keyword]);
    return keyword;
  }

  #name(id: number, space: NameSpace, keyword: number): void {
    const start = this.#out.length;
    writeIdentifier(this.#out, this.#table, this.#table.word(id, 0));
    if (this.#copies[id] > 0) return writeCopyNumber(this.#out, this.#copies[id]);
    this.#copies[id] = space.claim(this.#out, start, keyword, this.#table.kind(id) === Kind.FWD);
  }

  /** What stands left of the declared name: `const char *(*` of `const char *(*name)(int)`. */
  #before(id: number, qualifiers: number, depth: number): void {
    const table = this.#table;
    const out = this.#out;
    table.checkDepth(++depth, id);
    const kind = table.kind(id);
    if (kind === Kind.PTR) {
      this.#before(table.target(id), 0, depth);
      if (this.#needsParentheses(id)) out.byte(0x28);
      out.byte(0x2a);
      if (qualifiers !== 0) this.#qualifiers(qualifiers);
    } else if (kind === Kind.ARRAY || Kind.isQualifier(kind)) {
      const own = kind === Kind.CONST
        ? IS_CONST
        : kind === Kind.VOLATILE
        ? IS_VOLATILE
        : kind === Kind.RESTRICT
        ? IS_RESTRICT
        : 0;
      this.#before(table.target(id), qualifiers | own, depth);
    } else if (kind === Kind.FUNC_PROTO) {
      this.#before(table.target(id), 0, depth);
    } else {
      if (qualifiers !== 0) this.#qualifiers(qualifiers & ~IS_RESTRICT);
      this.#specifier(id, kind, depth);
      out.byte(SPACE);
    }
  }

  /** What stands right of the name: `)(int)`. */
  #after(start: number, depth: number): void {
    const table = this.#table;
    const out = this.#out;
    for (let id = start;; id = table.target(id), depth++) {
      const kind = table.kind(id);
      if (kind === Kind.PTR) {
        if (this.#needsParentheses(id)) out.byte(0x29);
      } else if (kind === Kind.ARRAY) {
        out.byte(0x5b);
        out.decimal(table.arrayLength(id));
        out.byte(0x5d);
      } else if (kind === Kind.FUNC_PROTO) {
        this.#parameters(id, depth + 1);
      } else if (!Kind.isQualifier(kind)) {
        return;
      }
    }
  }

  #needsParentheses(pointer: number): boolean {
    const table = this.#table;
    let id = table.target(pointer);
    while (Kind.isQualifier(table.kind(id))) id = table.target(id);
    return table.kind(id) === Kind.ARRAY || table.kind(id) === Kind.FUNC_PROTO;
  }

  #qualifiers(qualifiers: number): void {
    if (qualifiers & IS_CONST) this.#out.text("const ");
    if (qualifiers & IS_VOLATILE) this.#out.text("volatile ");
    if (qualifiers & IS_RESTRICT) this.#out.text("restrict ");
  }

  #specifier(id: number, kind: number, depth: number): void {
    const table = this.#table;
    if (kind === Kind.TYPEDEF) return this.#name(id, this.#ordinary, 0);
    if (kind === Kind.FWD) return this.tag(id);
    if (Kind.isComposite(kind) || isWritableEnum(table, id)) {
      if (table.isNamed(id)) return this.tag(id);
      this.#keyword(id);
      return this.#body(id, depth);
    }
    let name = this.#scalarNames.get(id);
    if (name === undefined) this.#scalarNames.set(id, name = scalarName(table, id, this.#layout.pointerSize));
    this.#out.text(name);
  }

  #parameters(id: number, depth: number): void {
    const out = this.#out;
    const count = this.#table.count(id);
    out.byte(0x28);
    if (count === 0) out.text("void");
    for (let index = 0; index < count; index++) {
      const type = this.#table.parameterType(id, index);
      this.#output.pace();
      if (index > 0) out.text(", ");
      if (type === 0) {
        if (index > 0) out.text("...");
        continue;
      }
      this.#before(type, 0, depth);
      if (out.buffer[out.length - 1] === SPACE) out.length--;
      this.#after(type, depth);
    }
    out.byte(0x29);
  }

  #newLine(): void {
    this.#output.pace();
    this.#out.byte(0x0a);
    for (let level = 0; level < this.#indent; level++) this.#out.byte(0x09);
  }

  #body(id: number, depth: number): void {
    const out = this.#out;
    const isEnum = Kind.isEnum(this.#table.kind(id));
    out.byte(0x7b);
    this.#indent++;
    if (isEnum) this.#enumerators(id);
    else this.#members(id, depth + 1);
    this.#indent--;
    this.#newLine();
    out.byte(0x7d);
    if (isEnum) out.text(enumAttribute(this.#table, id));
    else if (this.#layout.isPacked(id)) out.text(" __attribute__((packed))");
  }

  #enumerators(id: number): void {
    const table = this.#table;
    const out = this.#out;
    const isWide = table.kind(id) === Kind.ENUM64;
    this.hasValuesWritten[id] = 1;
    for (let index = 0, count = table.count(id); index < count; index++) {
      const at = Kind.HEAD_WORDS + index * (isWide ? 3 : 2);
      this.#newLine();
      const start = out.length;
      writeIdentifier(out, table, table.word(id, at));
      this.#ordinary.claim(out, start);
      out.text(" = ");
      if (isWide) out.text(wideLiteral(table, id, at));
      else out.decimal(narrowValue(table, id, index));
      out.byte(0x2c);
    }
  }

  #members(id: number, depth: number): void {
    const table = this.#table;
    const layout = this.#layout;
    const isUnion = table.kind(id) === Kind.UNION;
    const isPacked = layout.isPacked(id);
    // 32-bit ABIs differ in how they align 8-byte members, so no gap is left to the compiler there.
    const alignsItself = !isPacked && layout.pointerSize === 8;
    const order = isUnion ? undefined : orderByOffset(table, id);
    let end = 0;
    for (let position = 0, count = table.count(id); position < count; position++) {
      const index = order ? order[position] : position;
      if (!layout.isWritten(id, index)) continue;
      const type = table.memberType(id, index);
      const bitSize = table.memberBitSize(id, index);
      const offset = isUnion ? 0 : table.memberBitOffset(id, index);
      // A Rust enum's variants overlap, which a C struct cannot express.
      if (offset < end && !isUnion) continue;
      if (
        offset > end && !(alignsItself && naturalOffset(end, layout.alignmentOf(type), bitSize) === offset)
      ) {
        this.#padding(id, end, offset);
      }
      this.#member(id, index, type, bitSize, depth);
      end = Math.max(end, offset + (bitSize || (sizeOf(table, type, layout.pointerSize) ?? 0) * 8));
    }
    const size = table.statedSize(id) * 8;
    if (naturalOffset(end, alignsItself ? layout.alignmentOf(id) : 1, 0) >= size) return;
    if (isUnion) this.#unionPadding(id, size);
    else this.#padding(id, end, size);
  }

  #member(id: number, index: number, type: number, bitSize: number, depth: number): void {
    const table = this.#table;
    const out = this.#out;
    this.#newLine();
    if (table.isMemberNamed(id, index)) {
      this.#before(type, 0, depth);
      writeIdentifier(out, table, table.word(id, Kind.HEAD_WORDS + index * 3));
      this.#after(type, depth);
    } else {
      // With -fms-extensions an anonymous member may be of a named type. Its body in place needs no flag.
      this.#keyword(table.resolve(type));
      this.#body(table.resolve(type), depth);
    }
    if (bitSize > 0) {
      out.text(": ");
      out.decimal(bitSize);
    }
    out.byte(0x3b);
  }

  /** Unnamed bitfields that cross no boundary of their type: they add no name, and no alignment. */
  #padding(id: number, from: number, to: number): void {
    for (let at = from; at < to;) {
      this.#newLine();
      if (at % 8 === 0 && to - at > LONGEST_BITFIELD_PADDING) {
        const bytes = Math.floor((to - at) / 8);
        this.#out.text(`char __padding_${id}_${at / 8}[${bytes}];`);
        at += bytes * 8;
        continue;
      }
      const width = Math.min(to - at, 64 - at % 64);
      const fits = (unit: number) => at % unit + width <= unit;
      const widest = this.#layout.pointerSize === 8 ? "long" : "long long";
      this.#out.text(`${fits(8) ? "char" : fits(16) ? "short" : fits(32) ? "int" : widest}: ${width};`);
      at += width;
    }
  }

  #unionPadding(id: number, size: number): void {
    this.#newLine();
    this.#out.text("struct {");
    this.#indent++;
    this.#padding(id, 0, size);
    this.#indent--;
    this.#newLine();
    this.#out.text("};");
  }
}

/** An enum without values is a forward declaration, which C lacks: an integer stands for it. */
export function isWritableEnum(table: TypeTable, id: number): boolean {
  return Kind.isEnum(table.kind(id)) && table.count(id) > 0 && hasCType(Kind.ENUM, table.statedSize(id));
}

/** Undefined if the members are in order already, as C's are. Rust's need not be. */
function orderByOffset(table: TypeTable, id: number): number[] | undefined {
  const count = table.count(id);
  for (let index = 1; index < count; index++) {
    if (table.memberBitOffset(id, index) >= table.memberBitOffset(id, index - 1)) continue;
    return [...Array(count).keys()].sort((a, b) =>
      table.memberBitOffset(id, a) - table.memberBitOffset(id, b)
    );
  }
}
