import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { decodeText, encodeText } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import type { BpfCode } from "./code.ts";
import { putDigits, writeInstruction } from "./instruction_text.ts";
import { JumpOrigins } from "./jump_origins.ts";
import { commentsOf, headingsOf } from "./listing_notes.ts";
import { SLOT_BYTES } from "./slots.ts";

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
const COMMENT_COLUMN = 40;
const MOST_ORIGINS_SHOWN = 8;
const [NEWLINE, SPACE, COLON, SEMICOLON] = encodeText("\n :;");

/** Lists parts of one run of instructions. In a graph, edges and frames stand for jump marks and function names. */
export class Lister {
  readonly #out = new ByteWriter();
  readonly #comments: readonly (Uint8Array | undefined)[];
  readonly #headings: readonly (string | undefined)[];
  readonly #origins?: JumpOrigins;
  /** Where the comment of the line being written starts. */
  #commentAt = 0;
  #size = 0;

  constructor(readonly code: BpfCode, readonly options: BpfListingOptions, readonly isForGraph = false) {
    this.#comments = options.plain ? [] : commentsOf(code, !isForGraph);
    this.#headings = headingsOf(code, options.source ?? false, !isForGraph);
    this.#origins = options.plain || isForGraph ? undefined : new JumpOrigins(code.slots);
  }

  text(start: number, end: number): string {
    const out = this.#out;
    const { slots, name } = this.code;
    out.length = 0;
    for (let index = start; index < end; index = slots.next(index)) {
      if (index % 64 < 2) {
        checkInterrupt();
        checkLimit("textFileBytes", this.#size + out.length, "the size of a listing", { section: name });
      }
      this.#writeLine(index);
    }
    this.#size += out.length;
    return decodeText(out.written());
  }

  #writeLine(index: number): void {
    const out = this.#out;
    const heading = this.#headings[index];
    if (heading !== undefined) out.text(heading);
    out.reserve(16);
    const { buffer } = out;
    let at = out.length;
    for (let bound = 1000; bound > 1 && index < bound; bound /= 10) buffer[at++] = SPACE;
    at = putDigits(buffer, at, index);
    buffer[at++] = COLON;
    buffer[at++] = SPACE;
    out.length = at;
    writeInstruction(out, this.code.slots, index);
    this.#commentAt = Math.max(this.isForGraph ? out.length + 1 : at + COMMENT_COLUMN, out.length) + 1;
    const comment = this.#comments[index];
    if (comment !== undefined) this.#startComment().bytes(comment);
    if (this.#origins?.isMarked[index]) this.#writeJumps(index, this.#origins);
    out.byte(NEWLINE);
    if (this.options.opcodes) this.#writeBytes(index);
  }

  #startComment(): ByteWriter {
    const out = this.#out;
    out.reserve(COMMENT_COLUMN + 4);
    while (out.length < this.#commentAt) out.buffer[out.length++] = SPACE;
    out.buffer[out.length++] = SEMICOLON;
    out.buffer[out.length++] = SPACE;
    return out;
  }

  #writeJumps(index: number, origins: JumpOrigins): void {
    const out = this.#out;
    const { slots } = this.code;
    const target = slots.jumpTarget(index);
    if (target !== undefined) {
      this.#startComment().text("-> ");
      out.decimal(target);
      if (target < 0 || target >= slots.count) out.text(", outside the program");
    }
    let count = 0;
    for (let from = origins.first(index); from >= 0; from = origins.after(from)) {
      if (++count > MOST_ORIGINS_SHOWN) continue;
      if (count === 1) this.#startComment();
      out.text(count === 1 ? "<- " : ", ");
      out.decimal(from);
    }
    if (count > MOST_ORIGINS_SHOWN) out.text(` and ${count - MOST_ORIGINS_SHOWN} more`);
  }

  #writeBytes(index: number): void {
    const out = this.#out;
    const { slots } = this.code;
    out.text("      ");
    for (let at = index * SLOT_BYTES, end = slots.next(index) * SLOT_BYTES; at < end; at++) {
      out.byte(SPACE);
      out.hex32(slots.bytes[at], 2);
    }
    out.byte(NEWLINE);
  }
}
