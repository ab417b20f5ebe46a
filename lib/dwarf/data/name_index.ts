import { tolerate } from "../../bytes/error.ts";
import { checkLimit, LIMITS } from "../../bytes/limits.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { encodeText } from "../../bytes/text.ts";
import { keyOf } from "../../symbol/typed_name.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { DW_AT, DW_FORM, DW_TAG, languageName } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import { Shape } from "../die/shapes.ts";
import type { DieTree } from "../die/tree.ts";
import type { DieUnit } from "../die/unit.ts";
import { FORM } from "../read/forms.ts";
import type { Scanner } from "../read/scanner.ts";
import type { Unit } from "../read/unit.ts";
import { Identities } from "./identities.ts";
import { Field, Role, ROLES, rolesOf } from "./roles.ts";
import { isStaticVariable } from "./variables.ts";

/** Marks an identity whose name is an offset in .debug_str. No tag that is listed has this bit. */
const BY_OFFSET = 0x80;

/** The words of one row. */
const enum Row {
  Unit,
  Position,
  Name,
  Tag,
  Words,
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
  /** For each row, the hash of its key. Searching this is quicker than decoding every name for a map. */
  readonly #hashes = new IntList(1024);
  readonly #seen = new Identities();
  readonly #roles = new IntList();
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
    const hash = hashOf(encodeText(key));
    for (let next = 0; next < this.#hashes.length || this.#scanNext();) {
      const { data, length } = this.#hashes;
      const found = data.subarray(0, length).indexOf(hash, next);
      next = found < 0 ? length : found + 1;
      const row = found * Row.Words;
      if (found >= 0 && this.#isVariable(row) === wantsVariables && this.#keyOf(row) === key) {
        yield this.#dieOf(row);
      }
    }
  }

  keys(wantsVariables: boolean): string[] {
    while (this.#scanNext());
    const keys = new Set<string>();
    for (let row = 0; row < this.#rows.length; row += Row.Words) {
      if (this.#isVariable(row) === wantsVariables) keys.add(this.#keyOf(row));
    }
    keys.delete("");
    return [...keys];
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

  #keyOf(row: number): string {
    return keyOf(this.tree.dwarf.context.strings.text(this.#rows.data[row + Row.Name]));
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
    const roles = rolesOf(unit, isC, this.#roles);
    const end = bytes.length;
    const isInMainFile = unit.base.file === this.tree.dwarf.units.file;
    // Entries deeper than this are in a function.
    let codeDepth: number = LIMITS.depth;
    for (let at = unit.base.header.rootAt, depth = 0; at < end;) {
      const position = at;
      const code = bytes[at++];
      if (code === 0) {
        if (depth > 0 && --depth <= codeDepth) codeDepth = LIMITS.depth;
        continue;
      }
      let shape = code < 0x80 ? starts[code] : undefined;
      if (shape === undefined) {
        shape = unit.shapeAt(position);
        at = scanner.at;
        if (shape < 0) continue;
      }
      const role = roles[shape];
      const attributesAt = at;
      let scope = scopes[depth];
      if (role >= Role.Class && role <= Role.OtherType && roles[shape + Field.Name] >= 0 && isInMainFile) {
        // Most entries are repeats, so where the name's offset tells them apart, the name is not looked up.
        const tag = words[shape + Shape.Tag];
        const count = this.#seen.count;
        const name = fieldAt(scanner, at, roles[shape + Field.Name]);
        const line = fieldAt(scanner, at, roles[shape + Field.Line]);
        scope = this.#seen.idOf(
          scope,
          name | 0,
          line << 8 | BY_OFFSET | tag,
          fieldAt(scanner, at, roles[shape + Field.Size]) | 0,
        );
        if (scope > count) this.#addRow(position, this.#nameId(unit, FORM.strp, name), tag);
        at += words[shape + Shape.Size];
      } else if (role >= Role.Namespace && role <= Role.OtherType) {
        at = this.#readAttributes(unit, shape, at);
        scope = this.#addType(unit, position, words[shape + Shape.Tag], scope, at);
      } else {
        const size = words[shape + Shape.Size];
        at = size >= 0 ? at + size : unit.endOfAttributes(shape, at);
        if (role === Role.Import) this.#addImport(unit.at(position));
        else if (role === Role.Variable || (role === Role.Constant && depth <= codeDepth)) {
          this.#addVariable(unit.at(position), depth > codeDepth);
        }
      }
      if (words[shape + Shape.HasChildren] === 0) continue;
      const isEntered = role === Role.Enter || role === Role.Namespace || (role === Role.Class && !isC);
      const sibling = isEntered ? -1 : unit.siblingOf(shape, attributesAt);
      if (sibling >= at) at = sibling;
      else {
        if (words[shape + Shape.Tag] === DW_TAG.subprogram && depth < codeDepth) codeDepth = depth;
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
    const count = this.#seen.count;
    let name = form === 0 ? NO_STRING : this.#nameId(unit, form, this.#nameValue);
    if (ROLES[tag] === Role.Namespace) return this.#seen.idOf(scope, name, tag, 0);
    let mark = name;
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

  #addVariable(die: Die, isInCode: boolean): void {
    const name = isStaticVariable(die, isInCode) && die.holderOf(DW_AT.name)?.stringId(DW_AT.name);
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
    const { strings } = this.tree.dwarf.context;
    const [start, end] = [strings.start(name), strings.end(name)];
    const isKey = isIdentifier(strings.bytes, start, end);
    this.#hashes.push(isKey ? hashOf(strings.bytes, start, end) : hashOf(encodeText(this.#keyOf(row))));
  }
}

function fieldAt(scanner: Scanner, attributesAt: number, place: number): number {
  if (place < 0) return ~place;
  scanner.at = attributesAt + (place >> 3);
  return (place & 7) === 0 ? 0 : scanner.unsigned(place & 7);
}

function hashOf(bytes: Uint8Array, start = 0, end = bytes.length): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return hash;
}

/** Such a name is its own key. */
function isIdentifier(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte < 0x30 || (byte > 0x39 && byte < 0x41) || byte > 0x7a) return false;
  }
  return true;
}
