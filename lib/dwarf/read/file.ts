import type { ByteOrder } from "../../bytes/cursor.ts";
import { isDamage, type ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import type { ByteSource } from "../../bytes/source.ts";
import { stringEnd } from "../../bytes/text.ts";
import type { Abbreviations } from "./abbreviations.ts";
import type { Context } from "./context.ts";
import { DebugSection } from "./section.ts";

/** The debug sections of one file, whatever holds them. */
export interface DwarfSections {
  readonly path: string;
  readonly byteOrder: ByteOrder;
  /** A section's content, decompressed and relocated. It is asked for once, and only when needed. */
  section(name: string): ByteSource | Uint8Array | undefined;
}

const USUAL_STRING_BYTES = 4096;

/** One file's sections, each opened on first use. */
export class DwarfFile {
  /**
   * Compiled abbreviation tables, by offset and by the address and offset sizes of the units that use them.
   */
  readonly abbreviations: Map<number, Abbreviations> = new Map();
  readonly #opened = new Map<string, DebugSection>();
  /** Errors from opening sections, so that a damaged one is not decompressed again for each unit. */
  readonly #failures = new Map<string, ObjscopeError>();

  constructor(
    readonly context: Context,
    readonly isLittle: boolean,
    readonly openSection: (name: string) => DebugSection,
  ) {}

  /** The names of a split file's sections have the `suffix` `.dwo`. */
  static of(context: Context, sections: DwarfSections, suffix = ""): DwarfFile {
    return new DwarfFile(context, sections.byteOrder === "little", (name) => {
      const fullName = `.debug_${name}${name.endsWith("_index") ? "" : suffix}`;
      const section = new DebugSection(sections.path, fullName, sections.section(fullName));
      context.inputBytes += section.size;
      return section;
    });
  }

  /** `name` is what follows `.debug_`. An absent section is an empty one. */
  section(name: string): DebugSection {
    return this.#opened.get(name) ?? this.#open(name);
  }

  #open(name: string): DebugSection {
    if (this.#failures.has(name)) throw this.#failures.get(name);
    try {
      const section = this.openSection(name);
      this.#opened.set(name, section);
      return section;
    } catch (error) {
      if (isDamage(error)) this.#failures.set(name, error);
      throw error;
    }
  }

  /** The id of the string at `offset` of a string section. */
  stringAt(section: DebugSection, offset: number): number {
    const known = section.stringIds.get(offset);
    if (known !== 0 && offset < section.size && offset >= 0) return known;
    section.need(offset, 1, "string");
    section.load(offset, USUAL_STRING_BYTES);
    this.context.checkStrings(section, offset);
    const id = this.context.strings.addNew(
      section.bytes,
      offset,
      Math.min(offset + USUAL_STRING_BYTES, section.size),
    );
    if (id > 0) section.stringIds.set(offset, id);
    if (id >= 0) return id;
    section.load(offset, LIMITS.nameBytes);
    return this.addString(section, offset, section.bytes, offset, stringEnd(section.bytes, offset));
  }

  /** Keeps `start` to `end` of `bytes` as the string at `offset` of the section. */
  addString(section: DebugSection, offset: number, bytes: Uint8Array, start: number, end: number): number {
    this.context.checkStrings(section, offset);
    const id = this.context.strings.add(bytes, start, end);
    if (id !== 0 && section.size <= 2 ** 32) section.stringIds.set(offset, id);
    return id;
  }
}
