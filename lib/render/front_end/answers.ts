import { printable, stringAt, stringEnd } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import { columnsOf, type LocationColumns, type Locations } from "../../dso/locations.ts";
import type { ListedSymbols } from "../../dso/tables/listed_symbols.ts";
import { TextCache } from "../text_cache.ts";
import { demangle } from "../../demangle/mod.ts";
import type { Style } from "./style.ts";

/**
 * A name or path is known by a key, `4 * id + place`. The id is a string of the frames, an index in the named
 * file's symbol table, or an extent of the symbol lookup. Key 0 is the empty text.
 */
const [IN_FRAMES, IN_TABLE, IN_LOOKUP] = [0, 1, 2];
const UNDERSCORE = 0x5f;

/** One binary's latest batch, with the names and paths that GNU addr2line or llvm-symbolizer would choose. */
export class ToolAnswers {
  columns!: LocationColumns;
  readonly names: TextCache = new TextCache((key, output) => this.#writeName(key, output));
  readonly paths: TextCache = new TextCache((key, output) => output.text(printable(this.path(key)) || "??"));
  #listed?: [ListedSymbols | undefined];
  #listedByExtent = new Int32Array();

  constructor(readonly style: Style) {}

  /** Moves on to another batch of the same binary. */
  take(locations: Locations): void {
    this.columns = columnsOf(locations);
  }

  /** The name, start and size of the symbol at an address, for llvm-symbolizer's DATA request. */
  data(index: number): { name: string; start: bigint; size: number } | undefined {
    const { extents, symbols } = this.columns;
    if (extents[index] < 0) return undefined;
    const { address, size } = symbols.symbol(extents[index]);
    return { name: this.name(this.symbolKey(index)), start: address, size };
  }

  /** The key of a frame's function. `frame` is negative for an address that has no line information. */
  nameKey(index: number, frame: number): number {
    const { frames, extents } = this.columns;
    const own = frame < 0 ? 0 : 4 * frames!.name(frame) + IN_FRAMES;
    if (extents[index] < 0 || (frame >= 0 && frames!.caller(frame) >= 0)) return own;
    return this.style.format === "addr2line" ? this.#gnuKey(extents[index], own) : this.symbolKey(index, own);
  }

  /** LLVM names the outermost function from the symbol table of the file that was named, if the symbol is in it. */
  symbolKey(index: number, otherwise = 0): number {
    const extent = this.columns.extents[index];
    if (extent < 0) return otherwise;
    const listed = this.#listedAt(extent);
    if (listed > 0) return 4 * listed + IN_TABLE;
    return otherwise !== 0 && this.#listed![0]?.isFull === false ? otherwise : 4 * extent + IN_LOOKUP;
  }

  /** The key of a frame's file. If the frame has none, both tools give the STT_FILE name of a local symbol. */
  pathKey(index: number, frame: number): number {
    const { frames, extents } = this.columns;
    if (frame >= 0 && frames!.file(frame) !== 0) return 4 * frames!.file(frame) + IN_FRAMES;
    const listed = extents[index] < 0 || (frame >= 0 && frames!.caller(frame) >= 0)
      ? 0
      : this.#listedAt(extents[index]);
    return listed > 0 ? 4 * this.#listed![0]!.fileOf(listed) + IN_TABLE : 0;
  }

  /** Where the variable at an address is declared, as `PATH:LINE`. */
  declarationOfVariable(index: number): string | undefined {
    const { extents, symbols, lines } = this.columns;
    const symbol = lines && extents[index] >= 0 ? symbols.symbol(extents[index]) : undefined;
    const found = symbol?.type === "object" ? lines!.variableAt?.(symbol.address) : undefined;
    return found?.file ? `${printable(this.shownPath(found.file))}:${found.line}` : undefined;
  }

  name(key: number): string {
    const raw = this.#text(key);
    if (!this.style.isDemangled) return raw;
    const name = demangle(raw);
    return name === raw || this.style.format === "addr2line" ? name : inLlvmSpelling(name);
  }

  path(key: number): string {
    return this.shownPath(this.#text(key));
  }

  shownPath(path: string): string {
    return this.style.paths === "base" ? path.slice(path.lastIndexOf("/") + 1) : path;
  }

  /** GNU prefers DWARF's name, unless that is plain and the symbol's is mangled and so has the C++ parameters. */
  #gnuKey(extent: number, own: number): number {
    const bySymbol = 4 * extent + IN_LOOKUP;
    if (own === 0) return bySymbol;
    const { strings } = this.columns.frames!;
    if (isMangled(strings.bytes, strings.start(own >> 2))) return own;
    const listed = this.#listedAt(extent);
    const table = this.#listed![0]?.table;
    if (listed > 0) return isMangled(table!.strings, table!.nameOffset(listed)) ? 4 * listed + IN_TABLE : own;
    return this.#text(bySymbol).startsWith("_Z") ? bySymbol : own;
  }

  #listedAt(extent: number): number {
    const { symbols } = this.columns;
    if (!this.#listed) {
      this.#listed = [this.columns.listedSymbols()];
      this.#listedByExtent = new Int32Array(symbols.count).fill(-1);
    }
    if (this.#listedByExtent[extent] < 0) {
      this.#listedByExtent[extent] =
        this.#listed[0]?.at(symbols.starts[2 * extent + 1], symbols.starts[2 * extent]) ?? 0;
    }
    return this.#listedByExtent[extent];
  }

  #text(key: number): string {
    const id = key >> 2;
    if (id === 0 && (key & 3) !== IN_LOOKUP) return "";
    if ((key & 3) === IN_FRAMES) return this.columns.frames!.strings.text(id);
    if ((key & 3) === IN_LOOKUP) return this.columns.symbols.symbol(id).rawName;
    const { table } = this.#listed![0]!;
    return stringAt(table.strings, table.nameOffset(id));
  }

  /** A name that needs no demangling is copied without being decoded. */
  #writeName(key: number, output: ByteWriter): void {
    if (key !== 0 && (key & 3) !== IN_LOOKUP) {
      const strings = (key & 3) === IN_FRAMES ? this.columns.frames!.strings : undefined;
      const table = this.#listed?.[0]?.table;
      const bytes = strings ? strings.bytes : table!.strings;
      const start = strings ? strings.start(key >> 2) : table!.nameOffset(key >> 2);
      if (!this.style.isDemangled || !isMangled(bytes, start)) {
        return output.name(bytes, start, strings ? strings.end(key >> 2) : stringEnd(bytes, start));
      }
    }
    output.text(printable(this.name(key)) || "??");
  }
}

/** Whether a name starts with _Z (C++, old Rust) or _R (Rust). */
function isMangled(bytes: Uint8Array, start: number): boolean {
  return bytes[start] === UNDERSCORE && (bytes[start + 1] === 0x5a || bytes[start + 1] === 0x52);
}

/** The commonest ways in which LLVM's demangler differs from GNU's. */
function inLlvmSpelling(name: string): string {
  return name.replace(/(?<!operator>?)> (?=>)/g, ">")
    .replace(/( \[clone [^\]]*\])+$/, (clones) => ` (${clones.replace(/ \[clone |\]/g, "")})`);
}
