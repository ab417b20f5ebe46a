// The formats are compiled to steps that one small loop runs, four bytes at a time. A kernel's text is 14 MB, and
// the run is too short to repay the JIT's work on a routine for each kind.
import { viewOf } from "../../bytes/source.ts";
import { encodeText, printable } from "../../bytes/text.ts";
import type { DumpOutput } from "./output.ts";
import { EXTRA_WORDS, HEAD_WORDS, ITEM_WORDS } from "../table/kinds.ts";
import { formatOf, FORMS } from "./raw_formats.ts";
import type { TypeTable } from "../table/table.ts";

/** The placeholders that the fast loop writes itself when their value is ordinary. FORMS does the rest. */
const QUICK_FORMS = ["", "id", "name", "unsigned", "low", "signed", "linkage", "bitfield"];
const [END, ID, NAME, LOW, SIGNED, LINKAGE, BITFIELD, OTHER] = [0, 1, 2, 4, 5, 6, 7, 8];

/** The most that the loop writes of one name, and for one line. */
const QUICK_NAME_BYTES = 128;
const LINE_BYTES = 512;

/** One step of a compiled format: it writes fixed text, and then one word of the type's record. */
interface Step {
  /** The text, padded to whole 32-bit words. */
  readonly text: Int32Array;
  readonly textBytes: number;
  readonly action: number;
  readonly form: string;
  readonly word: number;
  readonly next: Step | null;
}

function compile(format: string): Step {
  const [whole, literal, form = "", word = "0"] = /^([^{]*)(?:\{(\w+) (\d)\})?/.exec(format)!;
  const action = QUICK_FORMS.includes(form) ? QUICK_FORMS.indexOf(form) : OTHER;
  const next = action === END ? null : compile(format.slice(whole.length));
  return { text: packed(literal), textBytes: literal.length, action, form, word: Number(word), next };
}

function packed(text: string): Int32Array {
  return new Int32Array(encodeText(text.padEnd(Math.ceil(text.length / 4) * 4)).buffer);
}

const [ANON_START, ANON_END] = packed("(anon)");
const [STATIC_START, STATIC_END] = packed("static");

/** The text of `bpftool btf dump`, for some types or for all of the table's own. */
export function writeRaw(output: DumpOutput, ids?: readonly number[]): void {
  const { table } = output;
  const own = new RawWriter(output, table);
  if (!ids) return own.write(table.firstId, table.endId);
  for (const id of ids) {
    if (id === 0) output.writer.text("[0] UNKNOWN '(anon)'\n");
    else (id < table.firstId ? new RawWriter(output, table.ownerOf(id)) : own).write(id, id + 1);
  }
}

class RawWriter {
  /** By the top byte of `info`. */
  readonly #heads: (Step | null)[] = Array(256).fill(null);
  readonly #items: (Step | null)[] = Array(256).fill(null);
  readonly #strings: DataView;
  #view: DataView;

  constructor(readonly output: DumpOutput, readonly table: TypeTable) {
    this.#strings = viewOf(table.strings);
    this.#view = viewOf(output.writer.buffer);
  }

  write(firstId: number, endId: number): void {
    // In short runs, so that V8 compiles the function once, and not its loop apart as well.
    for (let id = firstId; id < endId; id += 64) this.#types(id, Math.min(id + 64, endId));
  }

  #types(firstId: number, endId: number): void {
    const { words, starts } = this.table;
    for (let id = firstId; id < endId; id++) {
      const start = starts[id - this.table.firstId];
      const info = words[start + 1] | 0;
      const topByte = info >>> 24;
      this.#line(this.#heads[topByte] ?? this.#compile(topByte), id, start);
      const item = this.#items[topByte];
      if (item === null) continue;
      let at = start + HEAD_WORDS + EXTRA_WORDS[topByte & 0x7f];
      for (let left = info & 0xffffff; left > 0; left--, at += ITEM_WORDS[topByte & 0x7f]) {
        this.#line(item, id, at);
      }
    }
  }

  #compile(topByte: number): Step {
    const [head, item] = formatOf(topByte);
    this.#items[topByte] = item ? compile(item) : null;
    return this.#heads[topByte] = compile(head);
  }

  #line(first: Step, id: number, start: number): void {
    const out = this.output.writer;
    const { words } = this.table;
    if (out.length + LINE_BYTES > out.buffer.length) this.#makeRoom();
    let view = this.#view;
    let at = out.length;
    for (let step = first;; step = step.next!) {
      const { text, action } = step;
      for (let part = 0; part < text.length; part++) view.setInt32(at + part * 4, text[part], true);
      at += step.textBytes;
      if (action === END) break;
      let value = action === ID ? id : words[start + step.word] | 0;
      if (action === LOW || action === LINKAGE) value &= 0xffffff;
      let end = -1;
      if (action === NAME) {
        end = value === 0 ? sixBytes(view, at, ANON_START, ANON_END) : this.#name(at, value);
      } else if (action <= SIGNED) end = value >= 0 ? decimal(view, at, value) : -1;
      else if (action === LINKAGE) end = value === 0 ? sixBytes(view, at, STATIC_START, STATIC_END) : -1;
      else if (action === BITFIELD) end = value >>> 24 === 0 ? at : -1;
      at = end >= 0 ? end : this.#slowly(step, at, start + step.word);
      view = this.#view;
    }
    out.length = at;
  }

  /** Copies a name, and returns where it ends; or -1 unless it is short, in this table and printable ASCII. */
  #name(start: number, offset: number): number {
    const strings = this.#strings;
    const view = this.#view;
    let from = offset - this.table.firstString;
    if (from < 0 || from + QUICK_NAME_BYTES > this.table.strings.length) return -1;
    for (let at = start; at < start + QUICK_NAME_BYTES; at += 4, from += 4) {
      const four = strings.getInt32(from, true);
      view.setInt32(at, four, true);
      // The top bit of each byte that is below 0x20 or above 0x7e; the lowest such mark is exact.
      const marks = (((four - 0x20202020) | 0) | ((four + 0x01010101) | 0) | four) & 0x80808080;
      if (marks === 0) continue;
      const bit = 24 - Math.clz32(marks & ~((marks - 1) | 0));
      return ((four >> bit) & 0xff) === 0 ? at + (bit >> 3) : -1;
    }
    return -1;
  }

  #slowly({ form }: Step, at: number, position: number): number {
    const { table, output: { writer } } = this;
    writer.length = at;
    writer.text(printable(FORMS[form](table.words[position], table.words[position + 1], table)));
    this.#makeRoom();
    return writer.length;
  }

  #makeRoom(): void {
    const { writer } = this.output;
    this.output.pace();
    writer.reserve(LINE_BYTES);
    if (this.#view.buffer !== writer.buffer.buffer) this.#view = viewOf(writer.buffer);
  }
}

function sixBytes(view: DataView, at: number, first: number, second: number): number {
  view.setInt32(at, first, true);
  view.setInt32(at + 4, second, true);
  return at + 6;
}

/** The three digits of each number below 1000. */
const DIGITS = Int32Array.from(
  { length: 1000 },
  (_, value) => 0x303030 + Math.floor(value / 100) + (Math.floor(value / 10) % 10 << 8) + (value % 10 << 16),
);

/** Returns where the digits end. */
function decimal(view: DataView, at: number, value: number): number {
  if (value < 1000) {
    const count = value < 10 ? 1 : value < 100 ? 2 : 3;
    view.setInt32(at, DIGITS[value] >> (24 - count * 8), true);
    return at + count;
  }
  const last = value % 1000;
  const end = decimal(view, at, (value - last) / 1000);
  view.setInt32(end, DIGITS[last], true);
  return end + 3;
}
