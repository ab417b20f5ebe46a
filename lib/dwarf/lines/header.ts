import { tolerate } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { bytesToHex, stringEnd } from "../../bytes/text.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { FORM, formOf, formSizes, readVariable, VARIABLE } from "../read/forms.ts";
import { Scanner } from "../read/scanner.ts";
import type { DebugSection } from "../read/section.ts";
import type { Unit } from "../read/unit.ts";
import type { RecordedFile } from "./recorded_files.ts";

const DW_LNCT_PATH = 1;
const DW_LNCT_DIRECTORY_INDEX = 2;
const DW_LNCT_MD5 = 5;
const DW_LNCT_LLVM_SOURCE = 0x2001;
const DW_FORM_UDATA = 0x0f;
const UNRESOLVED = -1;

/** The directories or the files of a line table. Entries are located at once, but decoded only on demand. */
interface PathTable {
  /** Pairs of a DW_LNCT_* content type and its form. */
  readonly format: readonly number[];
  /** Where each entry starts in the header, from `first` on. */
  readonly starts: Int32Array;
  readonly first: number;
}

const OLD_DIRECTORY = [DW_LNCT_PATH, FORM.string];
const OLD_FILE = [
  ...OLD_DIRECTORY,
  DW_LNCT_DIRECTORY_INDEX,
  DW_FORM_UDATA,
  0,
  DW_FORM_UDATA,
  0,
  DW_FORM_UDATA,
];

/** The header of a unit's line table (DWARF 5, section 6.2.4). */
export class LineHeader {
  readonly section: DebugSection;
  /** Where the program is in the section. */
  readonly programOffset: number;
  readonly programSize: number;
  readonly instructionSize: number;
  readonly lineBase: number;
  readonly lineRange: number;
  readonly opcodeBase: number;
  /** Where the operand count of opcode 1 is in `scanner`. */
  readonly #operandCountsAt: number;
  readonly #scanner: Scanner;
  readonly #offset: number;
  readonly #version: number;
  readonly #sizes: Int8Array;
  readonly #directories: PathTable;
  readonly #files: PathTable;
  readonly #paths: Int32Array;

  constructor(readonly unit: Unit) {
    const section = this.section = unit.file.section("line");
    const offset = this.#offset = unit.lineOffset;
    section.need(offset, 10, "line table");
    const start = section.borrow(offset, Math.min(24, section.size - offset));
    const scanner = this.#scanner = new Scanner(start, unit.file.isLittle);
    const short = scanner.unsigned(4);
    const offsetSize = short === 0xffffffff ? 8 : 4;
    const size = offsetSize === 8 ? 12 + scanner.unsigned(8) : 4 + short;
    const version = this.#version = scanner.u16();
    if (version < 2 || version > 5) section.fail(offset, `unknown line table version ${version}`);
    if (version === 5) scanner.at += 2; // address_size, segment_selector_size
    const headerSize = scanner.unsigned(offsetSize) + scanner.at;
    section.need(offset, size, "line table");
    if (headerSize > size || size >= 2 ** 31) section.fail(offset, "bad size of line table");
    unit.file.context.spend(size, section, offset);
    this.programOffset = offset + headerSize;
    this.programSize = size - headerSize;
    scanner.bytes = section.borrow(offset, size).slice(0, headerSize);
    this.instructionSize = scanner.u8();
    scanner.at += version >= 4 ? 2 : 1; // maximum_operations_per_instruction, default_is_stmt
    this.lineBase = scanner.u8() << 24 >> 24;
    this.lineRange = scanner.u8();
    this.opcodeBase = scanner.u8();
    if (this.lineRange === 0 || this.opcodeBase === 0) section.fail(offset, "bad line table header");
    this.#operandCountsAt = scanner.at;
    scanner.at += this.opcodeBase - 1;
    this.#sizes = formSizes(version, unit.header.addressSize, offsetSize);
    this.#directories = version === 5 ? this.#findEntries() : this.#findOldEntries(OLD_DIRECTORY);
    this.#files = version === 5 ? this.#findEntries() : this.#findOldEntries(OLD_FILE);
    this.#paths = new Int32Array(this.fileCount).fill(UNRESOLVED);
  }

  /** One more than the last file's number. Files count from 0 in DWARF 5, and from 1 before. */
  get fileCount(): number {
    return this.#files.first + this.#files.starts.length;
  }

  get byteCount(): number {
    return this.#scanner.bytes.length + this.#paths.byteLength * 2;
  }

  operandCount(opcode: number): number {
    return this.#scanner.bytes[this.#operandCountsAt + opcode - 1];
  }

  /** The id of a file's whole path; `NO_STRING` if there is no such file. */
  path(file: number): number {
    if (!(file >= this.#files.first && file < this.#paths.length)) return NO_STRING;
    if (this.#paths[file] === UNRESOLVED) {
      this.#paths[file] = tolerate(this.unit.file.context.warnings, () => this.#joinPath(file)) ?? NO_STRING;
    }
    return this.#paths[file];
  }

  /** The id of a file's name, as its entry has it. */
  name(file: number): number {
    return this.#field(this.#files, file, DW_LNCT_PATH);
  }

  /** The checksum and the text that a file's entry may have. */
  content(file: number): RecordedFile {
    const { format, starts, first } = this.#files;
    const { bytes } = this.#scanner;
    let md5: string | undefined;
    let text: Uint8Array | undefined;
    this.#scanner.at = starts[file - first];
    for (let at = 0; at < format.length; at += 2) {
      const [start, form] = [this.#scanner.at, format[at + 1]];
      const value = this.#value(form);
      if (format[at] === DW_LNCT_MD5) md5 = bytesToHex(bytes.subarray(start, start + 16));
      if (format[at] !== DW_LNCT_LLVM_SOURCE) continue;
      text = form === FORM.string
        ? bytes.subarray(start, this.#scanner.at - 1)
        : this.#longString(form, value);
    }
    // A file without a checksum or text has zeros or an empty string, when other files of the table have one.
    return {
      md5: /[^0]/.test(md5 ?? "") ? md5 : undefined,
      text: text && text.length > 1 ? text : undefined,
    };
  }

  /** A string that, unlike a name, has no cap on its length. */
  #longString(form: number, offset: number): Uint8Array {
    const section = this.unit.file.section(form === FORM.strp ? "str" : "line_str");
    section.need(offset, 1, "embedded source");
    const rest = section.borrow(offset, Math.min(section.size - offset, LIMITS.embeddedSourceBytes));
    return rest.slice(0, Math.max(0, rest.indexOf(0)));
  }

  #joinPath(file: number): number {
    const { context } = this.unit.file;
    const name = this.name(file);
    if (name === NO_STRING) return name;
    context.checkStrings(this.section, this.#offset);
    const index = this.#field(this.#files, file, DW_LNCT_DIRECTORY_INDEX);
    const directory = this.#field(this.#directories, index, DW_LNCT_PATH);
    // Directory 0 of DWARF 5 is the compilation directory itself, even when that is a relative path.
    const isComplete = this.#version === 5 && index === 0 && directory !== NO_STRING;
    const base = isComplete ? directory : context.strings.joinPath(this.unit.directory(), directory);
    return context.strings.joinPath(base, name);
  }

  /** One field of a directory or file entry: a number or, for a path, a string's id. 0 if it is absent. */
  #field({ format, starts, first }: PathTable, index: number, contentType: number): number {
    if (!(index >= first && index - first < starts.length)) return 0;
    this.#scanner.at = starts[index - first];
    for (let at = 0; at < format.length; at += 2) {
      const form = format[at + 1];
      const value = this.#value(form);
      if (format[at] !== contentType) continue;
      if (contentType !== DW_LNCT_PATH) return value;
      if (form !== FORM.string) return this.unit.string(form, value);
      const { bytes } = this.#scanner;
      return this.unit.file.context.strings.add(bytes, value, stringEnd(bytes, value));
    }
    return 0;
  }

  #value(form: number): number {
    const size = this.#sizes[form];
    if (size === 0 || size > 8) return this.#scanner.at += size;
    const value = size === VARIABLE ? readVariable(this.#scanner, form) : this.#scanner.unsigned(size);
    return Number.isNaN(value) ? this.section.fail(this.#offset, "a file entry has an unknown form") : value;
  }

  #findEntries(): PathTable {
    const scanner = this.#scanner;
    const format: number[] = [];
    for (let fields = scanner.u8(); fields > 0; fields--) format.push(scanner.uleb(), formOf(scanner.uleb()));
    const count = scanner.uleb();
    if (count > scanner.bytes.length - scanner.at) this.section.fail(this.#offset, "truncated list of files");
    const starts = new Int32Array(count);
    for (let index = 0; index < count; index++) starts[index] = this.#passEntry(format);
    return { format, starts, first: 0 };
  }

  #findOldEntries(format: readonly number[]): PathTable {
    const scanner = this.#scanner;
    const starts: number[] = [];
    while (scanner.u8() !== 0) {
      scanner.at--;
      starts.push(this.#passEntry(format));
    }
    return { format, starts: new Int32Array(starts), first: 1 };
  }

  /** Skips one directory or file entry, and returns where it started. */
  #passEntry(format: readonly number[]): number {
    const scanner = this.#scanner;
    const start = scanner.at;
    for (let at = 1; at < format.length; at += 2) {
      const size = this.#sizes[format[at]];
      if (size === VARIABLE) this.#value(format[at]);
      else scanner.at += size;
    }
    if (scanner.at > scanner.bytes.length) this.section.fail(this.#offset, "truncated list of files");
    return start;
  }
}
