import { tolerate } from "../../bytes/error.ts";
import { checkLimit, LIMITS } from "../../bytes/limits.ts";
import { HashTable } from "../../bytes/tables/hash_table.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { keyOf } from "../../ctype/names.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { DW_AT, DW_FORM, DW_TAG, languageName } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import { Shape } from "../die/shapes.ts";
import type { DieTree } from "../die/tree.ts";
import type { DieUnit } from "../die/unit.ts";
import { FORM } from "../read/forms.ts";
import type { Unit } from "../read/unit.ts";
import { isStaticVariable } from "./variables.ts";

/** What the scan does with an entry. */
const enum Role {
  Skip,
  /** A function or block, which may hold types and static variables. */
  Enter,
  Namespace,
  /** A type that may hold other types. */
  Class,
  Enum,
  OtherType,
  Variable,
  Import,
}

const ROLES = new Uint8Array(0x10000);
for (
  const [role, ...tags] of [
    [Role.Enter, DW_TAG.compile_unit, DW_TAG.partial_unit, DW_TAG.type_unit, DW_TAG.skeleton_unit],
    [Role.Enter, DW_TAG.subprogram, DW_TAG.lexical_block],
    [Role.Namespace, DW_TAG.namespace, DW_TAG.module],
    [Role.Class, DW_TAG.structure_type, DW_TAG.class_type, DW_TAG.union_type],
    [Role.Enum, DW_TAG.enumeration_type],
    [Role.OtherType, DW_TAG.typedef, DW_TAG.base_type],
    [Role.Variable, DW_TAG.variable, DW_TAG.constant],
    [Role.Import, DW_TAG.imported_unit],
  ]
) for (const tag of tags) ROLES[tag] = role;

/** The words of one row. */
const enum Row {
  Unit,
  Position,
  Name,
  Tag,
  Words,
}

/** Numbers each distinct type and scope, from 1. */
class Identities {
  readonly #ids = new HashTable();
  readonly #words = new IntList(1024);

  get count(): number {
    return this.#words.length / 4;
  }

  idOf(scope: number, name: number, lineAndTag: number, size: number): number {
    const ids = this.#ids;
    const hash =
      Math.imul(Math.imul(scope, 0x2c1b3c6d) ^ name, 0x01000193) + Math.imul(lineAndTag, 31) + size | 0;
    let slot = ids.find(hash);
    for (let id; (id = ids.valueAt(slot)) !== 0; slot = ids.findNext(slot)) {
      const { data } = this.#words;
      const at = 4 * id - 4;
      if (
        data[at] === scope && data[at + 1] === name && data[at + 2] === lineAndTag && data[at + 3] === size
      ) return id;
    }
    this.#words.pushPair(scope, name);
    this.#words.pushPair(lineAndTag, size);
    ids.insertAt(slot, hash, this.count);
    return this.count;
  }
}

/**
 * The named types and the static variables of a binary. DWARF has no index of them that is always there, so
 * units are scanned, in file order and only as far as a lookup needs. Every unit repeats the types of its
 * headers, so a type is listed once for each scope, name, line and size.
 */
export class NameIndex {
  readonly #unscanned: Iterator<Unit>;
  /** Units of the supplementary file that have been imported. Those not yet scanned are also in `#imports`. */
  readonly #imported = new Set<Unit>();
  readonly #imports: Unit[] = [];
  readonly #units: Unit[] = [];
  readonly #rows = new IntList(1024);
  readonly #rowsByKey = new Map<string, number[]>();
  readonly #seen = new Identities();
  readonly #scopes = new Int32Array(LIMITS.depth + 2);
  // What `#readAttributes` found.
  #nameForm = 0;
  #nameValue = 0;
  #line = 0;
  #size = 0;

  constructor(readonly tree: DieTree) {
    this.#unscanned = tree.allUnits();
  }

  /** The variables, or else the types, that are filed under a key. */
  *withKey(key: string, wantsVariables: boolean): Generator<Die> {
    let given = 0;
    do {
      for (const rows = this.#rowsByKey.get(key) ?? []; given < rows.length; given++) {
        if (this.#isVariable(rows[given]) === wantsVariables) yield this.#dieOf(rows[given]);
      }
    } while (this.#scanNext());
  }

  keys(wantsVariables: boolean): string[] {
    while (this.#scanNext());
    const keys: string[] = [];
    for (const [key, rows] of this.#rowsByKey) {
      if (key !== "" && rows.some((row) => this.#isVariable(row) === wantsVariables)) keys.push(key);
    }
    return keys;
  }

  /**
   * The types whose tag and own name pass a test. `isWhole` tells the test that the name has no scope before
   * it, so that no entry needs to be read to decide.
   */
  *types(test: (tag: number, name: string, isWhole: boolean) => boolean): Generator<Die> {
    while (this.#scanNext());
    const { strings } = this.tree.dwarf.context;
    for (let row = 0, { data, length } = this.#rows; row < length; row += Row.Words) {
      const isWhole = languageName(this.#units[data[row + Row.Unit]].language) === "C";
      if (!this.#isVariable(row) && test(data[row + Row.Tag], strings.text(data[row + Row.Name]), isWhole)) {
        yield this.#dieOf(row);
      }
    }
  }

  /** Every variable. Each entry is valid only until the next one is asked for. */
  *variables(): Generator<Die> {
    while (this.#scanNext());
    let unit: DieUnit | undefined;
    for (let row = 0, { data, length } = this.#rows; row < length; row += Row.Words) {
      if (!this.#isVariable(row)) continue;
      const base = this.#units[data[row + Row.Unit]];
      if (unit?.base !== base) unit = this.tree.borrow(base);
      yield unit.at(data[row + Row.Position]);
    }
  }

  #isVariable(row: number): boolean {
    const tag = this.#rows.data[row + Row.Tag];
    return ROLES[tag] === Role.Variable || tag === DW_TAG.member;
  }

  #dieOf(row: number): Die {
    const { data } = this.#rows;
    return this.tree.unit(this.#units[data[row + Row.Unit]]).at(data[row + Row.Position]);
  }

  /** False when every unit has been scanned. */
  #scanNext(): boolean {
    const unit: Unit | undefined = this.#imports.pop() ?? this.#unscanned.next().value;
    if (!unit) return false;
    this.#units.push(unit);
    tolerate(this.tree.warnings, () => this.#scan(this.tree.borrow(unit)));
    return true;
  }

  #scan(unit: DieUnit): void {
    const { bytes, scanner, shapes: { words, starts } } = unit;
    const scopes = this.#scopes;
    // C has no types inside types.
    const isC = languageName(unit.base.language) === "C";
    const end = bytes.length;
    for (let at = unit.base.header.rootAt, depth = 0; at < end;) {
      const position = at;
      const code = bytes[at++];
      if (code === 0) {
        if (depth > 0) depth--;
        continue;
      }
      let shape = code < 0x80 ? starts[code] : undefined;
      if (shape === undefined) {
        shape = unit.shapeAt(position);
        at = scanner.at;
        if (shape < 0) continue;
      }
      const tag = words[shape + Shape.Tag];
      const role = ROLES[tag];
      const attributesAt = at;
      let scope = scopes[depth];
      if (role >= Role.Namespace && role <= Role.OtherType) {
        at = this.#readAttributes(unit, shape, at);
        scope = this.#addType(unit, position, tag, scope, at);
      } else {
        const size = words[shape + Shape.Size];
        at = size >= 0 ? at + size : unit.endOfAttributes(shape, at);
        if (role === Role.Variable || (tag === DW_TAG.member && !isC)) {
          if (mayBeStatic(unit, shape, depth > 1 && isC)) this.#addVariable(unit.at(position));
        } else if (role === Role.Import) this.#addImport(unit.at(position));
      }
      if (words[shape + Shape.HasChildren] === 0) continue;
      const isEntered = role === Role.Enter || role === Role.Namespace || (role === Role.Class && !isC);
      const sibling = isEntered ? -1 : unit.siblingOf(shape, attributesAt);
      if (sibling >= at) at = sibling;
      else {
        if (++depth > LIMITS.depth) checkLimit("depth", depth, "the nesting of entries", unit.base.info);
        scopes[depth] = scope;
      }
    }
  }

  /** Reads what tells a type apart, and returns where its attributes end. */
  #readAttributes(unit: DieUnit, shape: number, attributesAt: number): number {
    const { scanner, shapes: { words, constants }, base: { formSizes } } = unit;
    this.#nameForm = this.#line = 0;
    this.#size = -1;
    scanner.at = attributesAt;
    for (let next = shape + Shape.Attributes, word; (word = words[next]) !== 0; next++) {
      const code = word >> 8;
      const form = word & 0xff;
      const size = formSizes[form];
      let value = 0;
      if (form === FORM.implicitConst) value = Number(constants[words[++next]]);
      else if (code !== DW_AT.name && code !== DW_AT.decl_line && code !== DW_AT.byte_size) {
        if (size >= 0) scanner.at += size;
        else unit.skipValue(form);
        continue;
      } else if (size > 0 && size <= 8) value = scanner.unsigned(size);
      else if (form === FORM.udata || form === FORM.strx || form === FORM.gnuStrIndex) value = scanner.uleb();
      else {
        value = scanner.at;
        unit.skipValue(form);
      }
      if (code === DW_AT.decl_line) this.#line = value;
      else if (code === DW_AT.byte_size) this.#size = value;
      else if (code === DW_AT.name) {
        this.#nameForm = form;
        this.#nameValue = value;
      }
    }
    return scanner.at <= unit.bytes.length ? scanner.at : unit.fail(attributesAt, "truncated entry");
  }

  /** Lists the type or namespace just read, unless it is a repeat. Returns the scope of its children. */
  #addType(unit: DieUnit, position: number, tag: number, scope: number, childrenAt: number): number {
    const form = this.#nameForm;
    let name = form === 0 ? NO_STRING : this.#nameId(unit, form, this.#nameValue);
    if (ROLES[tag] === Role.Namespace) return this.#seen.idOf(scope, name, tag, 0);
    let mark = name;
    const count = this.#seen.count;
    if (name === NO_STRING && this.#size >= 0) {
      const die = unit.at(position);
      // A definition in a type unit takes its name and scope from a declaration, so it counts as new.
      if (die.has(DW_AT.specification)) {
        scope = ~count;
        mark = name = die.holderOf(DW_AT.name)?.stringId(DW_AT.name) ?? NO_STRING;
      } else if (tag === DW_TAG.enumeration_type && die.hasChildren && unit.shapeAt(childrenAt) >= 0) {
        mark = ~unit.at(childrenAt).stringId(DW_AT.name);
      }
    }
    if (mark === NO_STRING) return scope;
    const id = this.#seen.idOf(scope, mark, this.#line << 8 | tag, this.#size | 0);
    if (id > count) this.#addRow(position, name, tag);
    return id;
  }

  /** Equal names get one id even if each unit holds its own copy. */
  #nameId({ base, bytes }: DieUnit, form: number, value: number): number {
    if (form !== FORM.string) return base.string(form, value, bytes);
    return base.file.context.strings.add(bytes, value, bytes.indexOf(0, value));
  }

  #addVariable(die: Die): void {
    const name = isStaticVariable(die) && die.holderOf(DW_AT.name)?.stringId(DW_AT.name);
    if (name) this.#addRow(die.position, name, die.tag);
  }

  #addImport(die: Die): void {
    const target = die.form(DW_AT.import) !== DW_FORM.ref4 && die.reference(DW_AT.import)?.unit.base;
    if (!target || target.list === this.tree.dwarf.units || this.#imported.has(target)) return;
    this.#imported.add(target);
    this.#imports.push(target);
  }

  #addRow(position: number, name: number, tag: number): void {
    const row = this.#rows.extend(Row.Words);
    const { data } = this.#rows;
    data[row + Row.Unit] = this.#units.length - 1;
    data[row + Row.Position] = position;
    data[row + Row.Name] = name;
    data[row + Row.Tag] = tag;
    const key = keyOf(this.tree.dwarf.context.strings.text(name));
    const rows = this.#rowsByKey.get(key);
    if (rows) rows.push(row);
    else this.#rowsByKey.set(key, [row]);
  }
}

/** Decides from the abbreviation alone, since most variables are locals and most members are not static. */
function mayBeStatic({ shapes: { words } }: DieUnit, shape: number, isLocal: boolean): boolean {
  for (let next = shape + Shape.Attributes; words[next] !== 0; next++) {
    const code = words[next] >> 8;
    const form = words[next] & 0xff;
    if (code === DW_AT.location) return form === FORM.exprloc || form === FORM.block1;
    if (code === DW_AT.const_value) return !isLocal;
    if (code === DW_AT.declaration && isLocal) return false;
    if (form === FORM.implicitConst) next++;
  }
  return false;
}
