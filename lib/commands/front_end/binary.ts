import { ObjscopeError } from "../../bytes/error.ts";
import { printable, stringAt, stringEnd } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Dso, Locations } from "../../dso/mod.ts";
import { TextCache } from "../../render/text_cache.ts";
import { demangle } from "../../demangle/mod.ts";
import type { Style } from "./style.ts";

/** A text's key is four times its number in one of these places, plus the place. Key 0 is the empty text. */
const [IN_DWARF, IN_TABLE, IN_INDEX] = [0, 1, 2];
const UNDERSCORE = 0x5f;

/** A binary that a client asks about, with its names and paths as the tool that we stand in for gives them. */
export class ToolBinary {
  /** Of the latest batch. */
  columns!: Locations["columns"];
  readonly names: TextCache = new TextCache((key, output) => this.#writeName(key, output));
  readonly paths: TextCache = new TextCache((key, output) => output.text(printable(this.path(key)) || "??"));
  #listed?: [ReturnType<Dso["files"]["listedSymbols"]>];
  #listedByExtent = new Int32Array();

  constructor(readonly dso: Dso, readonly style: Style) {
    // A file that cannot be read is refused now, before any input is awaited.
    if (dso.type === "not-found") throw new ObjscopeError("not-found", "no such binary", { path: dso.path });
  }

  resolve(addresses: BigUint64Array): void {
    if (this.columns?.near) {
      this.names.clear();
      this.#listed = undefined;
    }
    this.columns = this.dso.symbolizeMany(addresses).columns;
  }

  /** The address that `name` or `name+offset` stands for. */
  addressOfName(text: string): bigint | undefined {
    const [, name, offset = "0"] = /^([^*?[]+?)(?:\+(0x[\da-f]{1,16}|\d{1,19}))?$/is.exec(text) ?? [];
    const symbol = name && /\w/.test(name) ? this.dso.findSymbol(name) : undefined;
    return symbol && BigInt.asUintN(64, symbol.address + BigInt(offset));
  }

  /** The key of a frame's function. `frame` is negative for an address that DWARF does not cover. */
  nameKey(index: number, frame: number): number {
    const { frames, extents } = this.columns;
    const own = frame < 0 ? 0 : 4 * frames!.name(frame) + IN_DWARF;
    if (extents[index] < 0 || (frame >= 0 && frames!.caller(frame) >= 0)) return own;
    return this.style.format === "addr2line" ? this.#gnuKey(extents[index], own) : this.symbolKey(index, own);
  }

  /** LLVM names the outermost function by the symbol table of the very file given, if that has it. */
  symbolKey(index: number, otherwise = 0): number {
    const extent = this.columns.extents[index];
    if (extent < 0) return otherwise;
    const listed = this.#listedAt(extent);
    if (listed > 0) return 4 * listed + IN_TABLE;
    return otherwise !== 0 && this.#listed![0]?.isFull === false ? otherwise : 4 * extent + IN_INDEX;
  }

  /** The key of a frame's file. Without one, both tools give that of a local symbol. */
  pathKey(index: number, frame: number): number {
    const { frames, extents } = this.columns;
    if (frame >= 0 && frames!.file(frame) !== 0) return 4 * frames!.file(frame) + IN_DWARF;
    const listed = extents[index] < 0 || (frame >= 0 && frames!.caller(frame) >= 0)
      ? 0
      : this.#listedAt(extents[index]);
    return listed > 0 ? 4 * this.#listed![0]!.fileOf(listed) + IN_TABLE : 0;
  }

  /** Where the variable at an address is declared, as `PATH:LINE`. */
  declarationOfVariable(index: number): string | undefined {
    const { extents, symbols, lines } = this.columns;
    const symbol = lines && extents[index] >= 0 ? symbols.symbol(extents[index]) : undefined;
    const found = symbol?.type === "object" ? this.dso.files.lines!.variables.at(symbol.address) : undefined;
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

  /** GNU keeps DWARF's name, unless only the symbol has the C++ parameters. */
  #gnuKey(extent: number, own: number): number {
    const bySymbol = 4 * extent + IN_INDEX;
    if (own === 0) return bySymbol;
    const { strings } = this.columns.frames!;
    if (isMangled(strings.bytes, strings.start(own >> 2))) return own;
    const listed = this.#listedAt(extent);
    const table = this.#listed![0]?.table;
    if (listed > 0) return isMangled(table!.strings, table!.nameOffset(listed)) ? 4 * listed + IN_TABLE : own;
    return this.#text(bySymbol).startsWith("_Z") ? bySymbol : own;
  }

  #listedAt(extent: number): number {
    const { symbols, near } = this.columns;
    if (!this.#listed) {
      this.#listed = [this.dso.files.listedSymbols(near)];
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
    if (id === 0 && (key & 3) !== IN_INDEX) return "";
    if ((key & 3) === IN_DWARF) return this.columns.frames!.strings.text(id);
    if ((key & 3) === IN_INDEX) return this.columns.symbols.symbol(id).rawName;
    const { table } = this.#listed![0]!;
    return stringAt(table.strings, table.nameOffset(id));
  }

  /** A name that needs no demangling is copied without being decoded. */
  #writeName(key: number, output: ByteWriter): void {
    if (key !== 0 && (key & 3) !== IN_INDEX) {
      const pool = (key & 3) === IN_DWARF ? this.columns.frames!.strings : undefined;
      const table = this.#listed?.[0]?.table;
      const bytes = pool ? pool.bytes : table!.strings;
      const start = pool ? pool.start(key >> 2) : table!.nameOffset(key >> 2);
      if (!this.style.isDemangled || !isMangled(bytes, start)) {
        return output.name(bytes, start, pool ? pool.end(key >> 2) : stringEnd(bytes, start));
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
