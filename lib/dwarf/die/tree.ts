import type { AddressRange } from "../../bytes/address.ts";
import { ObjscopeError, tolerate } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import type { Dwarf } from "../dwarf.ts";
import { LineHeader } from "../lines/header.ts";
import { DwarfFile } from "../read/file.ts";
import { listedRanges } from "../read/ranges.ts";
import { Scanner } from "../read/scanner.ts";
import type { Unit } from "../read/unit.ts";
import { UnitList } from "../read/unit_list.ts";
import { DW_AT } from "./codes.ts";
import type { Die } from "./die.ts";
import { readShapes, type Shapes } from "./shapes.ts";
import { DieUnit } from "./unit.ts";

/** A type unit, and the position in it of the type that it defines. */
type Signed = readonly [list: UnitList, offset: number, typeAt: number];

const trees = new WeakMap<Dwarf, DieTree>();

export function treeOf(dwarf: Dwarf): DieTree {
  if (!trees.has(dwarf)) trees.set(dwarf, new DieTree(dwarf));
  return trees.get(dwarf)!;
}

/**
 * All the entries of one binary, wherever they are kept: in compile units, type units, split files and the
 * supplementary file of dwz. This is the general reader. Finding lines has a faster one of its own, which
 * decodes only a few attributes.
 */
export class DieTree {
  readonly #kept = new Map<Unit, DieUnit>();
  readonly #bodies = new Map<Unit, Unit>();
  readonly #typeLists = new Map<UnitList, UnitList[]>();
  readonly #signatures = new Map<UnitList, Map<number, Signed>>();
  readonly #lineHeaders = new Map<Unit, LineHeader>();
  readonly #scratch = new IntList();
  /** Type units and the units of dwz share one table of abbreviations, which is then read once. */
  #latestShapes?: readonly [Unit["abbreviations"], Shapes];

  constructor(readonly dwarf: Dwarf) {}

  get warnings(): string[] {
    return this.dwarf.context.warnings;
  }

  /** A unit whose bytes stay in memory. */
  unit(base: Unit): DieUnit {
    let unit = this.#kept.get(base);
    if (!unit) {
      const bytes = base.info.keep(base.header.offset, base.header.size);
      this.#kept.set(base, unit = new DieUnit(this, base, bytes, this.#shapesOf(base)));
    }
    return unit;
  }

  /** A unit for a pass over many. It and its entries are valid only until the next unit is borrowed. */
  borrow(base: Unit): DieUnit {
    const { info, header } = base;
    return this.#kept.get(base) ??
      new DieUnit(this, base, info.borrow(header.offset, header.size), this.#shapesOf(base));
  }

  /** The compile units in file order, each replaced by its split unit if it has one. */
  *compileUnits(): Generator<Unit> {
    for (const unit of this.#unitsOf(this.dwarf.units)) {
      if (!unit.header.isTypeUnit && !unit.isPartial) yield this.bodyOf(unit);
    }
  }

  /** Every unit that describes the binary, except those of the supplementary file, which the others import. */
  *allUnits(): Generator<Unit> {
    const seen = new Set<UnitList>();
    function* unseen(lists: UnitList[]) {
      for (const list of lists) if (seen.size < seen.add(list).size) yield list;
    }
    for (const unit of this.#unitsOf(this.dwarf.units)) {
      const body = this.bodyOf(unit);
      yield body;
      if (body === unit) continue;
      for (const list of unseen([body.list, ...this.#typeListsOf(body.list)])) {
        yield* this.#unitsOf(list).filter(({ header }) => header.isTypeUnit);
      }
    }
    for (const list of this.#typeListsOf(this.dwarf.units)) yield* this.#unitsOf(list);
  }

  /** The unit that has a skeleton's entries. Any other unit is its own body. */
  bodyOf(unit: Unit): Unit {
    if (unit.splitId === undefined || unit.list.skeleton) return unit;
    if (!this.#bodies.has(unit)) {
      this.#bodies.set(unit, tolerate(this.warnings, () => this.dwarf.splitUnits.of(unit)) ?? unit);
    }
    return this.#bodies.get(unit)!;
  }

  /** The entries of the inlined calls at a link address, innermost first, and last that of the function. */
  functionsAt(address: bigint): Die[] {
    const table = this.dwarf.frames(BigUint64Array.of(address));
    const decoded = table.innermost[0] >= 0 ? this.dwarf.unitAt(address) : undefined;
    const found: Die[] = [];
    for (let frame = table.innermost[0]; decoded && frame >= 0; frame = table.caller(frame)) {
      if (table.entry(frame) !== 0) found.push(this.unit(this.bodyOf(decoded.unit)).at(table.entry(frame)));
    }
    return found;
  }

  /** The path that an entry's DW_AT_decl_file or DW_AT_call_file stands for. */
  fileOf(die: Die, code: number): string | undefined {
    const number = die.number(code);
    const { list, header } = die.unit.base;
    const owner = list.skeleton ?? die.unit.base;
    // A split type unit has a table of files in the split file, which is not read.
    if (number === undefined || owner.lineOffset < 0 || (list.skeleton && header.isTypeUnit)) {
      return undefined;
    }
    const { context } = this.dwarf;
    context.startLookup();
    if (!this.#lineHeaders.has(owner)) this.#lineHeaders.set(owner, new LineHeader(owner));
    return context.strings.text(this.#lineHeaders.get(owner)!.path(number)) || undefined;
  }

  /** The link address for a code address of the debug sections. Undefined if the linker dropped that code. */
  linkAddress(address: bigint | undefined): bigint | undefined {
    if (address === undefined) return undefined;
    const key = this.dwarf.context.code.key(Number(address >> 32n) | 0, Number(address & 0xffffffffn) | 0);
    return key < 0 ? undefined : this.dwarf.addressOf(key);
  }

  rangesOf(die: Die): AddressRange[] {
    const listed = die.number(DW_AT.ranges);
    if (listed !== undefined) {
      this.dwarf.context.startLookup();
      const { data, length } = listedRanges(die.unit.base, die.form(DW_AT.ranges), listed);
      return Array.from({ length: length / 2 }, (_, index) => {
        const start = this.dwarf.addressOf(data[2 * index]);
        return { start, end: start + BigInt(data[2 * index + 1] - data[2 * index]) };
      });
    }
    const low = die.address(DW_AT.low_pc);
    const start = this.linkAddress(low);
    if (start === undefined) return [];
    const length = die.integer(DW_AT.high_pc) ?? (die.address(DW_AT.high_pc) ?? low!) - low!;
    return length > 0n ? [{ start, end: start + length }] : [];
  }

  /** The entry at an offset of the .debug_info that a unit belongs with. */
  atOffset(offset: number, from: DieUnit): Die {
    const { header, list, info } = from.base;
    const isOwn = !info.name.includes("_types");
    if (isOwn && offset >= header.offset && offset < header.offset + header.size) {
      return from.at(offset - header.offset);
    }
    return this.#entryIn(isOwn ? list : this.dwarf.units, offset);
  }

  inSupplement(offset: number, from: DieUnit): Die {
    const list = from.base.list.supplementary();
    if (list) return this.#entryIn(list, offset);
    const cause = "part of its DWARF is in a supplementary (dwz) file, which was not found";
    throw new ObjscopeError("malformed", cause, { path: from.base.info.path });
  }

  /** The type that a type unit defines. A signature is rounded to 53 bits, which still tells types apart. */
  withSignature(signature: number, from: DieUnit): Die {
    const { skeleton } = from.base.list;
    const homes = skeleton ? [this.bodyOf(skeleton).list, this.dwarf.units] : [this.dwarf.units];
    for (const list of homes.flatMap((home) => [home, ...this.#typeListsOf(home)])) {
      const found = this.#signaturesIn(list).get(signature);
      if (found) return this.unit(this.#open(found[0], found[1])).at(found[2]);
    }
    return from.fail(from.base.header.rootAt, "a reference leads to a type unit that is missing");
  }

  #entryIn(list: UnitList, offset: number): Die {
    this.dwarf.context.startLookup();
    const base = list.containing(offset);
    return this.unit(base).at(offset - base.header.offset);
  }

  #open(list: UnitList, offset: number): Unit {
    this.dwarf.context.startLookup();
    return list.at(offset);
  }

  /** A damaged unit is left out with a warning. */
  *#unitsOf(list: UnitList): Generator<Unit> {
    for (const { offset } of tolerate(this.warnings, () => list.headers()) ?? []) {
      checkInterrupt();
      const unit = tolerate(this.warnings, () => this.#open(list, offset));
      if (unit) yield unit;
    }
  }

  /** The type units that go with a .debug_info, other than those inside it. */
  #typeListsOf(list: UnitList): UnitList[] {
    let lists = this.#typeLists.get(list);
    if (!lists) {
      const packaged = list.skeleton && this.dwarf.splitUnits.packagedTypeUnits(list.skeleton);
      this.#typeLists.set(list, lists = packaged ?? [typesSectionOf(list)]);
    }
    return lists;
  }

  #signaturesIn(list: UnitList): Map<number, Signed> {
    let signatures = this.#signatures.get(list);
    if (signatures) return signatures;
    this.#signatures.set(list, signatures = new Map());
    for (const { offset, rootAt, offsetSize, isTypeUnit } of list.headers()) {
      if (!isTypeUnit) continue;
      const bytes = list.file.section("info").peek(offset + rootAt - 8 - offsetSize, 8 + offsetSize);
      const scanner = new Scanner(bytes, list.file.isLittle);
      signatures.set(scanner.unsigned(8), [list, offset, scanner.unsigned(offsetSize)]);
    }
    return signatures;
  }

  #shapesOf(unit: Unit): Shapes {
    if (this.#latestShapes?.[0] !== unit.abbreviations) {
      this.dwarf.context.startLookup();
      this.#latestShapes = [unit.abbreviations, readShapes(unit, this.#scratch)];
    }
    return this.#latestShapes[1];
  }
}

/** DWARF 4 keeps type units in .debug_types, which is read as if it were another file's .debug_info. */
function typesSectionOf({ file, supplementary, skeleton }: UnitList): UnitList {
  const types = new DwarfFile(
    file.context,
    file.isLittle,
    (name) => file.section(name === "info" ? "types" : name),
  );
  return new UnitList(types, supplementary, skeleton);
}

/** The entry of a value's type, or undefined for `void`. */
export function typeEntryOf(die: Die): Die | undefined {
  return die.holderOf(DW_AT.type)?.reference(DW_AT.type);
}
