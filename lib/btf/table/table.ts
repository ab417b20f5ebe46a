import { type ErrorCode, type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { NameReader } from "../../bytes/text.ts";
import { type BtfParts, wordsOf } from "./header.ts";
import { indexTypes } from "./type_index.ts";
import { ARRAY, HEAD_WORDS, INT, isEnum, isQualifier, TYPEDEF } from "./kinds.ts";

/** Types by id as the file encodes them, with nothing decoded ahead. Ids below `firstId` are the base's. */
export class TypeTable {
  readonly words: Uint32Array;
  /** Where in `words` each type starts, from `firstId` on. */
  readonly starts: Uint32Array;
  /** Each type's kind, in an array of its own so that a search by kind is quick. */
  readonly kinds: Uint8Array;
  readonly strings: Uint8Array;
  readonly firstId: number;
  /** One past the last id. */
  readonly endId: number;
  /** The offset of `strings[0]`: a split table's strings follow its base's. */
  readonly firstString: number;
  /** Whether any bitfields are in the form from before kind_flag. */
  readonly hasNarrowIntegers: boolean;
  readonly #names: NameReader;
  readonly #decoded = new Map<number, string>();

  constructor(parts: BtfParts, readonly place: ErrorPlace, readonly base?: TypeTable) {
    this.words = wordsOf(parts);
    this.strings = parts.strings;
    this.firstId = base?.endId ?? 1;
    this.firstString = base ? base.firstString + base.strings.length : 0;
    ({ starts: this.starts, kinds: this.kinds } = indexTypes(this.words, parts, place));
    this.endId = this.firstId + this.starts.length;
    this.#names = new NameReader(this.strings, place);
    this.hasNarrowIntegers = base?.hasNarrowIntegers ||
      this.idsOfKind(INT).some((id) => this.#isNarrow(id));
  }

  fail(cause: string, code: ErrorCode = "malformed"): never {
    throw new ObjscopeError(code, cause, this.place);
  }

  /** The table, this one or a base, that holds a type. */
  ownerOf(id: number): TypeTable {
    return id < this.firstId && this.base ? this.base.ownerOf(id) : this;
  }

  ownerOfString(offset: number): TypeTable {
    return offset < this.firstString ? this.base!.ownerOfString(offset) : this;
  }

  /** The rising ids of this table's own types of a kind. */
  idsOfKind(kind: number): number[] {
    const ids: number[] = [];
    for (let at = -1; (at = this.kinds.indexOf(kind, at + 1)) >= 0;) ids.push(this.firstId + at);
    return ids;
  }

  /** Word `index` of a type. Those of `void` are all 0. */
  word(id: number, index: number): number {
    if (id < this.firstId) return this.base ? this.base.word(id, index) : 0;
    if (id >= this.endId) this.fail(`type ${id} is referred to, but the last type is ${this.endId - 1}`);
    return this.words[this.starts[id - this.firstId] + index];
  }

  kind(id: number): number {
    return id >= this.firstId && id < this.endId
      ? this.kinds[id - this.firstId]
      : (this.word(id, 1) >>> 24) & 0x7f;
  }

  /** vlen: the number of members, enumerators or parameters; a function's linkage. */
  count(id: number): number {
    return this.word(id, 1) & 0xffffff;
  }

  /** kind_flag: members have bitfield sizes, an enum is signed, a forward declaration is of a union. */
  flag(id: number): boolean {
    return this.word(id, 1) >>> 31 === 1;
  }

  /** The size that the type itself states. */
  statedSize(id: number): number {
    return this.word(id, 2);
  }

  /** What a type refers to, holds as elements or returns. */
  target(id: number): number {
    return this.word(id, this.kind(id) === ARRAY ? 3 : 2);
  }

  arrayLength(id: number): number {
    return this.word(id, 5);
  }

  name(id: number): string {
    return this.string(this.word(id, 0));
  }

  /** Whether an integer or an enum is signed. */
  isSigned(id: number): boolean {
    const kind = this.kind(id);
    return kind === INT ? (this.word(id, 3) & (1 << 24)) !== 0 : isEnum(kind) && this.flag(id);
  }

  memberName(id: number, index: number): string {
    return this.string(this.word(id, HEAD_WORDS + index * 3));
  }

  memberType(id: number, index: number): number {
    return this.word(id, HEAD_WORDS + index * 3 + 1);
  }

  memberBitOffset(id: number, index: number): number {
    const offset = this.word(id, HEAD_WORDS + index * 3 + 2);
    if (this.flag(id)) return offset & 0xffffff;
    return offset + ((this.#narrowInteger(this.memberType(id, index)) >> 16) & 0xff);
  }

  /** 0 unless the member is a bitfield. */
  memberBitSize(id: number, index: number): number {
    if (this.flag(id)) return this.word(id, HEAD_WORDS + index * 3 + 2) >>> 24;
    return this.#narrowInteger(this.memberType(id, index)) & 0xff;
  }

  /** Before kind_flag, a bitfield was a member whose integer type had fewer bits than its size. */
  #narrowInteger(typeId: number): number {
    if (!this.hasNarrowIntegers) return 0;
    const id = this.resolve(typeId);
    return this.kind(id) === INT && this.#isNarrow(id) ? this.word(id, 3) : 0;
  }

  /** Old compilers gave _Bool one bit without meaning a bitfield. */
  #isNarrow(integer: number): boolean {
    const encoding = this.word(integer, 3);
    return (encoding & 0xff) < this.statedSize(integer) * 8 && !(encoding & (4 << 24));
  }

  /** The type behind typedefs and qualifiers. */
  resolve(start: number): number {
    for (let id = start, depth = 0;; id = this.word(id, 2)) {
      const kind = this.kind(id);
      if (kind !== TYPEDEF && !isQualifier(kind)) return id;
      this.checkDepth(++depth, start);
    }
  }

  /** Every walk over types calls this, since a file may make a type contain itself. */
  checkDepth(depth: number, id: number): void {
    if (depth <= LIMITS.depth) return;
    this.fail(`type ${id} contains itself, or is nested past the depth limit of ${LIMITS.depth}`, "limit");
  }

  string(offset: number): string {
    if (offset < this.firstString) return this.base!.string(offset);
    let text = this.#decoded.get(offset);
    if (text !== undefined) return text;
    if (offset - this.firstString >= this.strings.length) {
      this.fail(`string offset ${offset} is out of range`);
    }
    this.#decoded.set(offset, text = this.#names.at(offset - this.firstString));
    return text;
  }

  /** Whether the string at `offset` starts with some bytes, which may end with its NUL. It is not decoded. */
  startsWith(offset: number, prefix: Uint8Array): boolean {
    const { strings, firstString } = this.ownerOfString(offset);
    let matched = 0;
    while (matched < prefix.length && strings[offset - firstString + matched] === prefix[matched]) matched++;
    return matched === prefix.length;
  }

  /** Whether every type's name starts where a string does, as it would not over the wrong base. */
  namesAreInPlace(): boolean {
    return this.starts.every((start) => this.#startsString(this.words[start]));
  }

  #startsString(offset: number): boolean {
    if (offset < this.firstString) return this.base!.#startsString(offset);
    const at = offset - this.firstString;
    return at < this.strings.length && (at === 0 || this.strings[at - 1] === 0);
  }
}
