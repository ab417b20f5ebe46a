import { ByteWriter } from "../../bytes/writer.ts";
import { NameSpace, writeCopyNumber, writeIdentifier } from "./c_identifiers.ts";
import { hasCType, type NaturalLayout } from "./c_layout.ts";
import { enumAttribute, enumLiteral, scalarName } from "./c_scalars.ts";
import type { DumpOutput } from "./output.ts";
import type { FlatTypes } from "../table/flat_types.ts";
import {
  ARRAY,
  CONST,
  ENUM,
  FUNC_PROTO,
  FWD,
  HEAD_WORDS,
  isComposite,
  isEnum,
  isQualifier,
  PTR,
  RESTRICT,
  TYPEDEF,
  UNION,
  VOLATILE,
} from "../table/kinds.ts";

const KEYWORDS = ["struct ", "union ", "enum "];
/** The text of each combination of the three qualifier bits below. */
const QUALIFIERS = ["", "const ", "volatile ", "const volatile "].flatMap((
  text,
) => [text, `${text}restrict `]);
const [IS_RESTRICT, IS_CONST, IS_VOLATILE] = [1, 2, 4];
const [OPEN, STAR, BRACE, END_BRACE] = [0x28, 0x2a, 0x7b, 0x7d];
const [TAB, NEWLINE, SPACE, COMMA, SEMICOLON, EQUALS] = [0x09, 0x0a, 0x20, 0x2c, 0x3b, 0x3d];
/** The compiler has these typedefs itself, with sizes that depend on its target. */
const BUILT_IN_TYPEDEFS = ["__builtin_va_list", "__builtin_ms_va_list", "__NSConstantString"];
const LONGEST_KEPT_SPELLING = 255;

/** Writes types in C's syntax. What they refer to must have been declared and measured before. */
export class CDeclarations {
  readonly #output: DumpOutput;
  readonly #out: ByteWriter;
  readonly #types: FlatTypes;
  readonly #layout: NaturalLayout;
  readonly #tags: NameSpace;
  /** Typedefs, enumerators and functions. */
  readonly #ordinary: NameSpace;
  /** For each type id, the number that tells it from its namesakes. It is 0 until the type is first written. */
  readonly #copies: Int32Array;
  /** A cache of the text that `#before` wrote for each type. Each entry is a length and then the text. */
  readonly #spellings = new ByteWriter();
  readonly #spellingStarts: Int32Array;
  /** For each type id, whether its declaration goes on after the declared name, as an array's does. */
  readonly #hasSuffix: Uint8Array;
  /** By id: whether an enum's values have been written. */
  readonly hasValuesWritten: Uint8Array;
  #indent = 0;
  #depth = 0;
  #lineCount = 0;

  constructor(output: DumpOutput, layout: NaturalLayout) {
    const count = output.table.endId;
    const out = this.#out = output.writer;
    this.#output = output;
    this.#types = layout.types;
    this.#layout = layout;
    this.#tags = new NameSpace(count >> 3);
    this.#ordinary = new NameSpace(count >> 2);
    this.#copies = new Int32Array(count);
    // Reserved now, because growing the buffer later would make V8 deoptimize the writer's methods.
    this.#spellings.reserve(count * 8);
    this.#spellingStarts = new Int32Array(count);
    this.#hasSuffix = new Uint8Array(count);
    this.hasValuesWritten = new Uint8Array(count);
    for (const name of BUILT_IN_TYPEDEFS) {
      const start = out.length;
      out.text(name);
      this.#ordinary.claim(out, start, 0, false);
      out.length = start;
    }
  }

  /** `struct name`, `union name` or `enum name`. */
  tag(id: number): void {
    this.#name(id, this.#tags, this.#keyword(id));
  }

  /** A named struct, union or enum with its body, or an anonymous enum. */
  definition(id: number): void {
    this.#before(id, 0);
    if (isNamed(this.#types, id)) this.#body(id);
  }

  /** A typedef, a function or a variable, without the keyword before it. */
  named(id: number): void {
    const target = this.#types.words[this.#types.starts[id] + 2];
    this.#before(target, 0);
    this.#name(id, this.#ordinary, 0);
    this.#after(target);
  }

  /** Writes the type's keyword, and returns the keyword's index in KEYWORDS. */
  #keyword(id: number): number {
    const { kinds, starts, words } = this.#types;
    const keyword = isEnum(kinds[id])
      ? 2
      : kinds[id] === UNION || (kinds[id] === FWD && words[starts[id] + 1] < 0)
      ? 1
      : 0;
    this.#out.text(KEYWORDS[keyword]);
    return keyword;
  }

  #name(id: number, space: NameSpace, keyword: number): void {
    const types = this.#types;
    const start = this.#out.length;
    writeIdentifier(this.#out, types, types.words[types.starts[id]]);
    if (this.#copies[id] === 0) {
      this.#copies[id] = space.claim(this.#out, start, keyword, types.kinds[id] === FWD);
    } else writeCopyNumber(this.#out, this.#copies[id]);
  }

  /** What stands left of the declared name: `const char *(*` of `const char *(*name)(int)`. */
  #before(id: number, qualifiers: number): void {
    const from = qualifiers === 0 ? this.#spellingStarts[id] : 0;
    if (from === 0) return this.#spell(id, qualifiers);
    append(this.#out, this.#spellings, from, this.#spellings.buffer[from - 1]);
  }

  #spell(id: number, qualifiers: number): void {
    const { table, kinds, starts, words } = this.#types;
    const out = this.#out;
    const kind = kinds[id];
    const start = out.length;
    const lineCount = this.#lineCount;
    table.checkDepth(++this.#depth, id);
    if (kind === PTR || kind === ARRAY || kind === FUNC_PROTO || isQualifier(kind)) {
      const target = words[starts[id] + (kind === ARRAY ? 3 : 2)];
      const own = kind === CONST
        ? IS_CONST
        : kind === VOLATILE
        ? IS_VOLATILE
        : kind === RESTRICT
        ? IS_RESTRICT
        : 0;
      this.#before(target, kind === PTR || kind === FUNC_PROTO ? 0 : qualifiers | own);
      this.#hasSuffix[id] = kind === ARRAY || kind === FUNC_PROTO ? 1 : this.#hasSuffix[target];
      if (kind === PTR) {
        if (this.#hasSuffix[target] === 1 && this.#needsParentheses(target)) out.byte(OPEN);
        out.byte(STAR);
        if (qualifiers !== 0) out.text(QUALIFIERS[qualifiers]);
      }
    } else {
      if (qualifiers !== 0) out.text(QUALIFIERS[qualifiers & ~IS_RESTRICT]);
      this.#specifier(id, kind);
      out.byte(SPACE);
    }
    this.#depth--;
    // A spelling with a body in it is not kept: its indent and its enumerators differ at each use.
    const length = out.length - start;
    if (qualifiers !== 0 || lineCount !== this.#lineCount || length > LONGEST_KEPT_SPELLING) return;
    const spellings = this.#spellings;
    spellings.byte(length);
    this.#spellingStarts[id] = spellings.length;
    append(spellings, out, start, length);
  }

  /** What stands right of the name: `)(int)`. */
  #after(first: number): void {
    const { kinds, starts, words } = this.#types;
    for (let id = first; this.#hasSuffix[id] === 1;) {
      const kind = kinds[id];
      const start = starts[id];
      id = words[start + (kind === ARRAY ? 3 : 2)];
      if (kind === FUNC_PROTO) this.#parameters(start);
      else if (kind === ARRAY) this.#out.text(`[${words[start + 5] >>> 0}]`);
      else if (kind === PTR && this.#needsParentheses(id)) this.#out.text(")");
    }
  }

  #needsParentheses(pointee: number): boolean {
    const { kinds, starts, words } = this.#types;
    let id = pointee;
    while (isQualifier(kinds[id])) id = words[starts[id] + 2];
    return kinds[id] === ARRAY || kinds[id] === FUNC_PROTO;
  }

  #specifier(id: number, kind: number): void {
    const types = this.#types;
    if (kind === TYPEDEF) return this.#name(id, this.#ordinary, 0);
    if (kind !== FWD && !isComposite(kind) && !isWritableEnum(types, id)) {
      return this.#out.text(scalarName(types.table, id, this.#layout.pointerSize));
    }
    if (kind === FWD || isNamed(types, id)) return this.tag(id);
    this.#keyword(id);
    this.#body(id);
  }

  #parameters(start: number): void {
    const { table, words } = this.#types;
    const out = this.#out;
    const count = words[start + 1] & 0xffffff;
    table.checkDepth(++this.#depth, words[start + 2]);
    out.text(count === 0 ? "(void" : "(");
    for (let index = 0; index < count; index++) {
      const type = words[start + HEAD_WORDS + index * 2 + 1];
      this.#output.pace();
      if (index > 0) out.text(type === 0 ? ", ..." : ", ");
      if (type === 0) continue;
      this.#before(type, 0);
      if (out.buffer[out.length - 1] === SPACE) out.length--;
      this.#after(type);
    }
    out.text(")");
    this.#depth--;
  }

  #newLine(): void {
    const out = this.#out;
    this.#output.pace();
    this.#lineCount++;
    out.reserve(this.#indent + 1);
    const { buffer } = out;
    let at = out.length;
    buffer[at++] = NEWLINE;
    for (let level = this.#indent; level > 0; level--) buffer[at++] = TAB;
    out.length = at;
  }

  #body(id: number): void {
    const { table, kinds, starts, words } = this.#types;
    const out = this.#out;
    const start = starts[id];
    const end = start + HEAD_WORDS + (words[start + 1] & 0xffffff) * (kinds[id] === ENUM ? 2 : 3);
    let attribute = "";
    table.checkDepth(++this.#indent, id);
    out.byte(BRACE);
    if (isEnum(kinds[id])) {
      this.hasValuesWritten[id] = 1;
      for (let at = start + HEAD_WORDS; at < end; at += kinds[id] === ENUM ? 2 : 3) this.#enumerator(id, at);
      attribute = enumAttribute(table, id);
    } else if (this.#layout.isRegular(id)) {
      for (let at = start + HEAD_WORDS; at < end; at += 3) this.#member(at, words[start + 1] < 0);
    } else {
      attribute = this.#irregularMembers(id);
    }
    this.#indent--;
    this.#newLine();
    out.byte(END_BRACE);
    if (attribute !== "") out.text(attribute);
  }

  #irregularMembers(id: number): string {
    const lines = this.#layout.linesOf(id);
    for (let index = 0; index < lines.length; index++) {
      const line = lines[index];
      if (typeof line === "number") {
        this.#member(line, this.#types.words[this.#types.starts[id] + 1] < 0);
      } else {
        this.#newLine();
        this.#out.text(line);
      }
    }
    return this.#layout.isPacked(id) ? " __attribute__((packed))" : "";
  }

  #enumerator(id: number, at: number): void {
    const types = this.#types;
    const out = this.#out;
    this.#newLine();
    const start = out.length;
    writeIdentifier(out, types, types.words[at]);
    this.#ordinary.claim(out, start, 0, false);
    out.byte(SPACE);
    out.byte(EQUALS);
    out.byte(SPACE);
    if (types.kinds[id] === ENUM && types.words[at + 1] >= 0) out.decimal(types.words[at + 1]);
    else out.text(enumLiteral(types.table, id, at - types.starts[id]));
    out.byte(COMMA);
  }

  #member(at: number, hasBitfields: boolean): void {
    const types = this.#types;
    const { words } = types;
    const out = this.#out;
    const type = words[at + 1];
    this.#newLine();
    if (types.strings[words[at]] !== 0) {
      this.#before(type, 0);
      writeIdentifier(out, types, words[at]);
      if (this.#hasSuffix[type] === 1) this.#after(type);
    } else {
      // With -fms-extensions an anonymous member may be of a named type. Its body in place needs no flag.
      const inner = isComposite(types.kinds[type]) ? type : types.table.resolve(type);
      this.#keyword(inner);
      this.#body(inner);
    }
    if (hasBitfields && words[at + 2] >>> 24 !== 0) out.text(`: ${words[at + 2] >>> 24}`);
    out.byte(SEMICOLON);
  }
}

/** Copies ASCII text as doubles, eight bytes at a time. ASCII is never a NaN, so no bits can change. */
function append(to: ByteWriter, from: ByteWriter, start: number, length: number): void {
  to.reserve(length + 8);
  from.reserve(8);
  const { view, length: at } = to;
  const source = from.view;
  for (let done = 0; done < length; done += 8) {
    view.setFloat64(at + done, source.getFloat64(start + done, true), true);
  }
  to.length = at + length;
}

/** GCC gives anonymous types an empty string of their own, where others give offset 0. */
export function isNamed({ starts, words, strings }: FlatTypes, id: number): boolean {
  return strings[words[starts[id]]] !== 0;
}

/** An enum without values is a forward declaration, which C lacks: an integer stands for it. */
export function isWritableEnum({ kinds, starts, words }: FlatTypes, id: number): boolean {
  return isEnum(kinds[id]) && (words[starts[id] + 1] & 0xffffff) > 0 && hasCType(ENUM, words[starts[id] + 2]);
}
