import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { decodeText, encodeText, printable } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { notesOf, slotsOf } from "../internals.ts";
import type { BpfCode } from "./code.ts";
import { LONGEST_TEXT_BYTES, putDigits, writeInstruction } from "../isa/text.ts";
import type { Rewritten } from "../read/notes.ts";
import { JumpOrigins } from "./jump_origins.ts";
import { commentsOf, headingsOf } from "./listing_notes.ts";
import { SLOT_BYTES, type Slots } from "../isa/slots.ts";

/** What a listing shows besides the instructions. */
export interface BpfListingOptions {
  /** Each instruction's bytes, on the line below it. */
  readonly opcodes?: boolean;
  /** Function signatures and source lines, from BTF. */
  readonly source?: boolean;
  /** Only the kernel's text, without the comments that name what is referred to. */
  readonly plain?: boolean;
}

/** Comments start this far into an instruction's text. */
const COMMENT_COLUMN = 41;
const MOST_ORIGINS_SHOWN = 8;
/** Room for a line but for its heading and its comments: number, text, padding, jump marks and bytes. */
const LINE_BYTES = LONGEST_TEXT_BYTES + 320;
const NEWLINE = 0x0a;
const SPACE = 0x20;
const COLON = 0x3a;
const SEMICOLON = 0x3b;
const [TO, FROM, COMMA, BYTES_INDENT, HEX_DIGITS] = ["-> ", "<- ", ", ", "      ", "0123456789abcdef"].map(
  encodeText,
);

/** Lists parts of one run of instructions. In a graph, edges and frames stand for jump marks and function names. */
export class Lister {
  readonly #slots: Slots;
  readonly #comments: readonly (Uint8Array | undefined)[];
  readonly #headings: readonly (string | undefined)[];
  readonly #rewritten: ReadonlyMap<number, Rewritten> | undefined;
  readonly #origins: JumpOrigins;
  readonly #commentColumn: number;
  readonly #withBytes: boolean;
  /** Bare instructions are numbered as in a verifier log, without padding. */
  readonly #isAligned: boolean;
  #scratch?: ByteWriter;
  #size = 0;

  constructor(
    code: BpfCode,
    { plain, source = false, opcodes = false }: BpfListingOptions,
    isForGraph = false,
  ) {
    const slots = this.#slots = slotsOf(code);
    this.#comments = plain ? new Array(slots.count) : commentsOf(code, !isForGraph);
    this.#headings = headingsOf(code, source, !isForGraph);
    this.#rewritten = notesOf(code).rewritten;
    this.#origins = new JumpOrigins(slots, !plain && !isForGraph);
    this.#commentColumn = isForGraph ? 0 : COMMENT_COLUMN;
    this.#withBytes = opcodes;
    this.#isAligned = !notesOf(code).isBare;
  }

  text(start: number, end: number): string {
    const out = this.#scratch ??= new ByteWriter();
    out.length = 0;
    this.write(
      out,
      start,
      end,
      () => checkLimit("textFileBytes", this.#size + out.length, "the size of a listing"),
    );
    this.#size += out.length;
    return decodeText(out.written());
  }

  /** Calls `drain` after every few lines. */
  write(out: ByteWriter, start: number, end: number, drain: () => void): void {
    for (let index = start; index < end;) {
      for (const stop = Math.min(index + 128, end); index < stop; index = this.#slots.next(index)) {
        this.#writeLine(out, index);
      }
      checkInterrupt();
      drain();
    }
  }

  #writeLine(out: ByteWriter, index: number): void {
    const heading = this.#headings[index];
    const comment = this.#comments[index];
    if (heading !== undefined) out.text(heading);
    const rewritten = this.#rewritten?.get(index);
    const text = rewritten && encodeText(printable(rewritten.text));
    out.reserve(LINE_BYTES + (comment?.length ?? 0) + (text?.length ?? 0));
    const { buffer } = out;
    let at = out.length;
    if (index < 1000 && this.#isAligned) {
      buffer[at++] = SPACE;
      if (index < 100) buffer[at++] = SPACE;
      if (index < 10) buffer[at++] = SPACE;
    }
    at = putDigits(buffer, at, index);
    buffer[at++] = COLON;
    buffer[at++] = SPACE;
    const column = at + this.#commentColumn;
    out.length = at;
    if (text) out.bytes(text);
    else writeInstruction(out, this.#slots, index);
    at = out.length;
    const isMarked = this.#origins.isMarked(index);
    if (comment !== undefined || isMarked) {
      do buffer[at++] = SPACE; while (at < column);
      if (comment !== undefined) at = putComment(buffer, at, comment);
      if (isMarked) at = this.#putJumps(buffer, at, index);
    }
    buffer[at++] = NEWLINE;
    out.length = this.#withBytes ? this.#putBytes(buffer, at, index) : at;
  }

  #putJumps(buffer: Uint8Array, start: number, index: number): number {
    const origins = this.#origins;
    const target = this.#slots.jumpTarget(index);
    let at = start;
    if (target !== undefined) {
      at = target >= 0 && target < this.#slots.count
        ? putDigits(buffer, putComment(buffer, at, TO), target)
        : putComment(buffer, at, encodeText(`-> ${target}, outside the program`));
    }
    let count = 0;
    for (let from = origins.first(index); from >= 0; from = origins.after(from)) {
      if (++count > MOST_ORIGINS_SHOWN) continue;
      at = putDigits(buffer, count === 1 ? putComment(buffer, at, FROM) : put(buffer, at, COMMA), from);
    }
    return count > MOST_ORIGINS_SHOWN
      ? put(buffer, at, encodeText(` and ${count - MOST_ORIGINS_SHOWN} more`))
      : at;
  }

  #putBytes(buffer: Uint8Array, start: number, index: number): number {
    const { bytes } = this.#slots;
    let at = put(buffer, start, BYTES_INDENT);
    for (let from = index * SLOT_BYTES, end = this.#slots.next(index) * SLOT_BYTES; from < end; from++) {
      buffer[at] = SPACE;
      buffer[at + 1] = HEX_DIGITS[bytes[from] >> 4];
      buffer[at + 2] = HEX_DIGITS[bytes[from] & 15];
      at += 3;
    }
    buffer[at] = NEWLINE;
    return at + 1;
  }
}

function putComment(buffer: Uint8Array, start: number, text: Uint8Array): number {
  buffer[start] = SEMICOLON;
  buffer[start + 1] = SPACE;
  return put(buffer, start + 2, text);
}

/** For a few bytes, a loop is quicker than `set`. */
function put(buffer: Uint8Array, start: number, text: Uint8Array): number {
  for (let position = 0; position < text.length; position++) buffer[start + position] = text[position];
  return start + text.length;
}
