import { tolerate } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { BuiltinType } from "../../ctype/builtin.ts";
import { canonicalName, hiddenNamespacesOf, keyOf } from "../../symbol/typed_name.ts";
import type { TypeOrigin } from "../../ctype/records.ts";
import type { Type } from "../../ctype/type.ts";
import { hasKeyword, type TypeSource } from "../../ctype/types.ts";
import { DW_AT, DW_TAG, languageName } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import { type DieTree, typeEntryOf } from "../die/tree.ts";
import type { Unit } from "../read/unit.ts";
import { DwarfType } from "./dwarf_type.ts";
import { NameIndex } from "./name_index.ts";

/** The types of one binary's DWARF. Each entry has one `Type`. */
export class DwarfTypes implements TypeSource {
  readonly names: NameIndex;
  readonly #void: Type;
  readonly #types = new Map<Unit, Map<number, Type>>();
  #usualLanguage?: string | null;

  constructor(
    readonly tree: DieTree,
    readonly origin: TypeOrigin,
    /** Where to look for the definition of a type that this binary only declares. */
    readonly others: () => Iterable<TypeSource>,
  ) {
    this.names = new NameIndex(tree);
    this.#void = new BuiltinType(origin);
  }

  /** The type that an entry describes. For a function's entry, that is its prototype. */
  typeAt(entry: Die): Type {
    const die = this.follow(entry);
    const { base } = die.unit;
    if (!this.#types.has(base)) this.#types.set(base, new Map());
    const known = this.#types.get(base)!;
    if (!known.has(die.position)) {
      known.set(die.position, new DwarfType(this, this.tree.unit(base).at(die.position)));
    }
    return known.get(die.position)!;
  }

  /** The type of a variable, parameter or member: that of its DW_AT_type, or `void`. */
  typeOf(die: Die): Type {
    const entry = typeEntryOf(die);
    return entry ? this.typeAt(entry) : this.#void;
  }

  /** The entry itself or, if it only stands for a type unit's type, that type's entry. */
  follow(die: Die): Die {
    // Callers rely on a function's type being a prototype, whatever a damaged entry says.
    if (die.tag === DW_TAG.subprogram) return die;
    for (let count = 0; count < LIMITS.dwarfOriginLinks && die.has(DW_AT.signature); count++) {
      die = die.reference(DW_AT.signature) ?? die;
    }
    return die;
  }

  /** The partial units of dwz state no language, so they are taken to have that of the first compile unit. */
  languageOf(die: Die): string | null {
    const own = languageName(die.unit.base.language);
    if (own !== null) return own;
    return this.#usualLanguage ??= this.tree.compileUnits().map(({ language }) => languageName(language))
      .find((name) => name !== null && name !== "assembly") ?? "C";
  }

  definitionOf(declared: Type): Type | undefined {
    const [name, key] = [canonicalName(declared.name), keyOf(declared.name)];
    const findIn = (source: TypeSource) =>
      Iterator.from(source.withKey(key)).find((type) =>
        type.kind !== "fwd" && hasKeyword(type, declared.keyword) && canonicalName(type.name) === name &&
        hiddenNamespacesOf(type.name) === hiddenNamespacesOf(declared.name)
      );
    if (name === "") return undefined;
    return findIn(this) ?? Iterator.from(this.others()).map(findIn).find(Boolean);
  }

  withKey(key: string): Iterable<Type> {
    return this.#readable(this.names.withKey(key, false));
  }

  keys(): string[] {
    return this.names.keys(false);
  }

  matching(test: (name: string) => boolean): Iterable<Type> {
    return this.#readable(this.names.types((_, name, isWhole) => name !== "" && (!isWhole || test(name))));
  }

  enums(): Iterable<Type> {
    return this.#readable(this.names.types((tag) => tag === DW_TAG.enumeration_type))
      .filter(({ kind }) => kind === "enum");
  }

  /** One damaged entry must not end a search. */
  *#readable(entries: Iterable<Die>): Generator<Type> {
    for (const die of entries) {
      const type = tolerate(this.tree.warnings, () => this.typeAt(die));
      if (type && tolerate(this.tree.warnings, () => type.name) !== undefined) yield type;
    }
  }
}
