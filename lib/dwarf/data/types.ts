import { checkLimit } from "../../bytes/limits.ts";
import { CodeMap } from "../read/code_map.ts";
import { Context } from "../read/context.ts";
import { type Entry, readEntries } from "../read/entry_tree.ts";
import { DwarfFile, type DwarfSections } from "../read/file.ts";
import { FORM } from "../read/forms.ts";
import type { Unit } from "../read/unit.ts";
import { UnitList } from "../read/unit_list.ts";

/**
 * A C type, with just enough detail to decode a value. Qualifiers and the targets of pointers are left out.
 */
export type DataType =
  & { readonly name: string }
  & (
    | { readonly kind: "signed" | "unsigned" | "bool" | "float" | "pointer"; readonly size: number }
    | { readonly kind: "typedef"; readonly target: DataType }
    | { readonly kind: "array"; readonly element: DataType; readonly length: number }
    | { readonly kind: "struct" | "union"; readonly size: number; readonly members: readonly DataMember[] }
    | {
      readonly kind: "enum";
      readonly size: number;
      readonly values: readonly (readonly [string, number])[];
    }
  );

export interface DataMember {
  readonly name: string;
  readonly type: DataType;
  readonly bitOffset: number;
  /** 0 unless it is a bit field. */
  readonly bitSize: number;
}

// deno-fmt-ignore
const TAGS: Record<number, string | undefined> = {
  0x01: "array", 0x04: "enum", 0x0d: "member", 0x0f: "pointer", 0x13: "struct", 0x16: "typedef", 0x17: "union",
  0x21: "dimension", 0x24: "base", 0x26: "qualifier", 0x35: "qualifier", 0x37: "qualifier", 0x47: "qualifier",
};
// deno-fmt-ignore
const AT = {
  name: 0x03, byteSize: 0x0b, bitOffset: 0x0c, bitSize: 0x0d, constant: 0x1c, upperBound: 0x2f, count: 0x37,
  location: 0x38, declaration: 0x3c, encoding: 0x3e, type: 0x49, dataBitOffset: 0x6b,
} as const;
/** By DW_ATE_*. All others count as unsigned. */
const ENCODINGS: Record<number, "bool" | "float" | "signed"> = {
  2: "bool",
  4: "float",
  5: "signed",
  6: "signed",
};
const BLOCKS: number[] = [FORM.block, FORM.block1, FORM.block2, FORM.block4, FORM.exprloc];

/**
 * The struct, union, enum or typedef of this name, which may start with its keyword. It reads every entry.
 */
export function findDataType(sections: DwarfSections, spelling: string): DataType | undefined {
  const [, keyword, name] = /^(?:(struct|union|enum)\s+)?(.*)$/s.exec(spelling.trim())!;
  const kinds = keyword ? [keyword] : ["struct", "union", "typedef", "enum"];
  const context = new Context(new CodeMap([], { path: sections.path }), []);
  const units = new UnitList(DwarfFile.of(context, sections), () => undefined);
  for (const { offset } of units.headers()) {
    const types = new UnitTypes(units.at(offset));
    for (const kind of kinds) {
      const found = types.entries.values().find((entry) =>
        TAGS[entry.tag] === kind && !entry.attributes.has(AT.declaration) && types.nameOf(entry) === name
      );
      if (found) return types.typeOf(found, 0);
    }
  }
}

function numberOf(entry: Entry, code: number): number | undefined {
  return entry.attributes.get(code)?.value;
}

class UnitTypes {
  readonly entries: Map<number, Entry>;
  readonly #known = new Map<Entry, DataType>();

  constructor(readonly unit: Unit) {
    this.entries = readEntries(unit);
  }

  nameOf(entry: Entry): string {
    const name = entry.attributes.get(AT.name);
    return name ? this.unit.file.context.strings.text(this.unit.string(name.form, name.value)) : "";
  }

  typeOf(entry: Entry, depth: number): DataType {
    this.#checkDepth(depth);
    const type = this.#known.get(entry) ?? this.#read(entry, depth + 1);
    this.#known.set(entry, type);
    return type;
  }

  #read(entry: Entry, depth: number): DataType {
    const kind = TAGS[entry.tag];
    const name = this.nameOf(entry);
    const size = numberOf(entry, AT.byteSize) ?? 0;
    const childrenOf = (kind: string) => entry.children.filter(({ tag }) => TAGS[tag] === kind);
    switch (kind) {
      case "base":
        return { kind: ENCODINGS[numberOf(entry, AT.encoding)!] ?? "unsigned", name, size };
      case "pointer":
        return { kind, name: "", size: this.unit.header.addressSize };
      case "qualifier":
        return this.#target(entry, depth);
      case "typedef":
        return { kind, name, target: this.#target(entry, depth) };
      case "array": {
        const dimensions = childrenOf("dimension");
        this.#checkDepth(depth + dimensions.length);
        return dimensions.reduceRight<DataType>((element, dimension) => {
          const length = numberOf(dimension, AT.count) ?? (numberOf(dimension, AT.upperBound) ?? -1) + 1;
          return { kind, name, element, length: Math.max(length, 0) };
        }, this.#target(entry, depth + dimensions.length));
      }
      case "enum": {
        const values = entry.children.map((each) =>
          [this.nameOf(each), numberOf(each, AT.constant) ?? 0] as const
        );
        return { kind, name, size, values };
      }
      case "struct":
      case "union":
        return { kind, name, size, members: childrenOf("member").map((each) => this.#member(each, depth)) };
      default:
        return this.#fail(`a type with tag 0x${entry.tag.toString(16)} cannot be decoded`);
    }
  }

  #member(entry: Entry, depth: number): DataMember {
    if (BLOCKS.includes(entry.attributes.get(AT.location)?.form ?? 0)) {
      this.#fail("members are placed by expressions, as in DWARF 2");
    }
    const bitSize = numberOf(entry, AT.bitSize) ?? 0;
    let bitOffset = numberOf(entry, AT.dataBitOffset) ?? 8 * (numberOf(entry, AT.location) ?? 0);
    // The older form counts from the most significant bit of the field's storage.
    const fromTop = numberOf(entry, AT.bitOffset);
    if (fromTop !== undefined) {
      const storageBits = 8 * (numberOf(entry, AT.byteSize) ?? this.#fail("a bit field has no size"));
      bitOffset += this.unit.file.isLittle ? storageBits - fromTop - bitSize : fromTop;
    }
    return { name: this.nameOf(entry), type: this.#target(entry, depth), bitOffset, bitSize };
  }

  #target(entry: Entry, depth: number): DataType {
    const { form = 0, value = 0 } = entry.attributes.get(AT.type) ?? {};
    const target = form >= FORM.ref1 && form <= FORM.refUdata ? this.entries.get(value) : undefined;
    return this.typeOf(target ?? this.#fail("a type refers to none in its unit"), depth);
  }

  #checkDepth(depth: number): void {
    checkLimit("depth", depth, "the nesting of a type", { path: this.unit.info.path });
  }

  #fail(cause: string): never {
    return this.unit.info.fail(this.unit.header.offset, cause, "unsupported");
  }
}
