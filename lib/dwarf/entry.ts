import { ABBREVIATION, HAS_CHILDREN, HAS_CODE } from "./abbreviations.ts";
import { FORM, formOf, readVariable, VARIABLE } from "./forms.ts";
import { Scanner } from "./scanner.ts";
import type { Unit } from "./unit.ts";

/** The DW_TAG_* values that matter for finding code. */
export const TAG = {
  class: 0x02,
  enumeration: 0x04,
  lexicalBlock: 0x0b,
  structure: 0x13,
  union: 0x17,
  inlinedSubroutine: 0x1d,
  module: 0x1e,
  withStatement: 0x22,
  catchBlock: 0x25,
  subprogram: 0x2e,
  tryBlock: 0x32,
  interface: 0x38,
  namespace: 0x39,
  partialUnit: 0x3c,
} as const;

/** The attributes that `EntryReader.read` keeps. */
export const AT = {
  sibling: 1,
  name: 2,
  linkageName: 3,
  lowPc: 4,
  highPc: 5,
  ranges: 6,
  /** DW_AT_abstract_origin or DW_AT_specification: the entry that says the rest. */
  origin: 7,
  callFile: 8,
  callLine: 9,
  callColumn: 10,
  discriminator: 11,
  declFile: 12,
  declLine: 13,
  stmtList: 14,
  language: 15,
  compDir: 16,
  strOffsetsBase: 17,
  addrBase: 18,
  rnglistsBase: 19,
  gnuRangesBase: 20,
  dwoName: 21,
  gnuDwoId: 22,
} as const;

const SLOTS = new Uint8Array(0x2140);
for (
  const [slot, ...codes] of [
    [AT.sibling, 0x01],
    [AT.name, 0x03],
    [AT.linkageName, 0x6e, 0x2007],
    [AT.lowPc, 0x11],
    [AT.highPc, 0x12],
    [AT.ranges, 0x55],
    [AT.origin, 0x31, 0x47],
    [AT.callFile, 0x58],
    [AT.callLine, 0x59],
    [AT.callColumn, 0x57],
    [AT.discriminator, 0x2136],
    [AT.declFile, 0x3a],
    [AT.declLine, 0x3b],
    [AT.stmtList, 0x10],
    [AT.language, 0x13],
    [AT.compDir, 0x1b],
    [AT.strOffsetsBase, 0x72],
    [AT.addrBase, 0x73, 0x2133],
    [AT.rnglistsBase, 0x74],
    [AT.gnuRangesBase, 0x2132],
    [AT.dwoName, 0x76, 0x2130],
    [AT.gnuDwoId, 0x2131],
  ]
) for (const code of codes) SLOTS[code] = slot;

const NOTHING = new Uint8Array();

/** Walks the entries of one unit. Positions count from the unit's start, as its references do. */
export class EntryReader extends Scanner {
  unit!: Unit;
  /** Of the entry that `next` has reached. */
  entryAt = 0;
  hasChildren = false;
  /** After `read`: by `AT` slot. DW_FORM_addr gives a key, and a string or block its position. */
  readonly values: Float64Array = new Float64Array(32);
  readonly forms: Uint8Array = new Uint8Array(32);
  #present = 0;
  #record = 0;
  #records: Int32Array = new Int32Array();
  readonly #list = new Scanner(NOTHING, true);

  constructor() {
    super(NOTHING, true);
  }

  /** `bytes` are the unit's, header and all. */
  open(unit: Unit, bytes: Uint8Array, at: number): this {
    this.unit = unit;
    this.bytes = bytes;
    this.isLittle = unit.file.isLittle;
    this.at = at;
    this.#records = unit.abbreviations.records;
    this.#list.bytes = unit.abbreviations.bytes;
    return this;
  }

  fail(cause: string): never {
    return this.unit.info.fail(this.unit.header.offset + this.entryAt, cause);
  }

  /** Reaches the next entry and returns its tag: 0 ends a list of children. Then `read` or `pass` it. */
  next(): number {
    this.entryAt = this.at;
    const code = this.uleb();
    if (code === 0) return 0;
    const record = this.#record = this.unit.abbreviations.find(code);
    if (record < 0) this.fail(`unknown abbreviation ${code}`);
    const kind = this.#records[record + ABBREVIATION.kind];
    this.hasChildren = (kind & HAS_CHILDREN) !== 0;
    return kind >> 2 || this.fail("an entry has no tag");
  }

  /** Known before `read`. */
  mayHaveCode(): boolean {
    return (this.#records[this.#record + ABBREVIATION.kind] & HAS_CODE) !== 0;
  }

  has(slot: number): boolean {
    return (this.#present & 1 << slot) !== 0;
  }

  /** The attribute's value, or `absent`. */
  get(slot: number, absent = 0): number {
    return this.has(slot) ? this.values[slot] : absent;
  }

  /** Passes over the attributes, to the first child if there is one. */
  pass(): void {
    const size = this.#records[this.#record + ABBREVIATION.size];
    if (size === VARIABLE) this.#scan(0);
    else this.at += size;
  }

  /** Passes over the attributes and, if the entry says where they end, its children. Says if any are left. */
  passTree(): boolean {
    if (!this.hasChildren) {
      this.pass();
      return false;
    }
    const sibling = this.#records[this.#record + ABBREVIATION.sibling];
    if (sibling === VARIABLE) {
      this.#scan(1 << AT.sibling);
      return !this.leaveChildren();
    }
    this.at += sibling;
    this.#jump(this.i32());
    return false;
  }

  /** After `read`: passes over the children, if the entry says where they end. */
  leaveChildren(): boolean {
    const form = this.forms[AT.sibling];
    if (!this.has(AT.sibling) || form < FORM.ref1 || form > FORM.refUdata) return false;
    this.#jump(this.values[AT.sibling]);
    return true;
  }

  read(): void {
    this.#scan(-2);
  }

  #jump(target: number): void {
    if (target < this.at || target > this.bytes.length) this.fail("bad DW_AT_sibling");
    this.at = target | 0;
  }

  /** Passes over the attributes, keeping those whose slots are in the mask `wanted`. */
  #scan(wanted: number): void {
    const list = this.#list;
    const sizes = this.unit.formSizes;
    let present = 0;
    list.at = this.#records[this.#record + ABBREVIATION.attributes];
    for (;;) {
      const attribute = list.uleb();
      let form = formOf(list.uleb());
      if (attribute === 0 && form === 0) break;
      const constant = form === FORM.implicitConst ? list.sleb() : 0;
      if (form === FORM.indirect) form = formOf(this.uleb());
      const slot = attribute < SLOTS.length ? SLOTS[attribute] : 0;
      const size = sizes[form];
      if (size !== VARIABLE && (wanted & 1 << slot) === 0) {
        this.at += size;
        continue;
      }
      this.values[slot] = size === 0 ? constant : this.#value(form, size);
      this.forms[slot] = form;
      present |= 1 << slot;
    }
    this.#present = present;
    if (this.at > this.bytes.length) this.fail("truncated entry");
  }

  #value(form: number, size: number): number {
    if (form === FORM.addr) return this.key(size, this.unit.code);
    if (size !== VARIABLE) return size <= 8 ? this.unsigned(size) : this.at += size;
    const value = readVariable(this, form);
    return Number.isNaN(value) ? this.fail("an attribute has an unknown form") : value;
  }
}
