import { tolerate } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import type { Dwarf } from "../dwarf.ts";
import { readAbbreviations, readEntries, readValue } from "../read/entry_tree.ts";
import { FORM } from "../read/forms.ts";
import { LineHeader } from "../lines/header.ts";
import { Scanner } from "../read/scanner.ts";
import type { Unit } from "../read/unit.ts";

const VARIABLE_TAG = 0x34;
// deno-fmt-ignore
const AT = {
  location: 0x02, origin: 0x31, file: 0x3a, line: 0x3b, specification: 0x47, addressBase: 0x73, gnuAddressBase: 0x2133,
} as const;
const OP = { address: 0x03, addressIndex: 0xa1, gnuAddressIndex: 0xfb } as const;

/** A unit, and an entry's offset from its start. */
type Place = readonly [unit: Unit, entryAt: number];

/**
 * Where variables with a fixed address are declared. They have no index, so the first lookup reads every
 * entry.
 */
export class Variables {
  #places?: Map<bigint, Place>;
  /** DW_AT_addr_base of the unit being read. A split unit uses its skeleton's. */
  #addressBase = 0;
  #latest?: readonly [Unit, ReturnType<typeof readEntries>];

  /** `bias` is an address in the debug sections minus the same address as callers give it. */
  constructor(readonly dwarf: Dwarf, readonly bias: bigint) {}

  /** The declaration of the variable that starts at an address. */
  at(address: bigint): { file: string; line: number } | undefined {
    const { context, units } = this.dwarf;
    return tolerate(context.warnings, () => {
      if (!this.#places) {
        this.#places = new Map();
        units.forEach((unit) => this.#addWithSplitUnit(unit));
      }
      context.startLookup();
      const place = this.#places.get(BigInt.asUintN(64, address + this.bias));
      const [file, line] = [AT.file, AT.line].map((code) => this.#attribute(place, code));
      const owner = file && (file.unit.list.skeleton ?? file.unit);
      if (!owner || !line || owner.lineOffset < 0) return undefined;
      return { file: context.strings.text(new LineHeader(owner).path(file.value)), line: line.value };
    });
  }

  /** An attribute of the entry or, failing that, of its abstract origin or specification. */
  #attribute(place: Place | undefined, code: number): { unit: Unit; value: number } | undefined {
    for (let count = 0; place && count < LIMITS.dwarfOriginLinks; count++) {
      const [unit, entryAt] = place;
      if (this.#latest?.[0] !== unit) this.#latest = [unit, readEntries(unit)];
      const attributes = this.#latest[1].get(entryAt)?.attributes;
      if (attributes?.has(code)) return { unit, value: attributes.get(code)!.value };
      const link = attributes?.get(AT.origin) ?? attributes?.get(AT.specification);
      place = link && referredTo(unit, link.form, link.value);
    }
    return undefined;
  }

  #addWithSplitUnit(unit: Unit): void {
    this.dwarf.context.startLookup();
    this.#add(unit);
    const body = unit.splitName() === NO_STRING ? unit : this.dwarf.decode(unit.header.offset, false)?.body;
    if (body && body !== unit) this.#add(body);
  }

  #add(unit: Unit): void {
    const { info, header, file, formSizes } = unit;
    const abbreviations = readAbbreviations(unit);
    const scanner = new Scanner(info.borrow(header.offset, header.size), file.isLittle);
    for (scanner.at = header.rootAt; scanner.at < header.size;) {
      const entryAt = scanner.at;
      const number = scanner.uleb();
      if (number === 0) continue;
      const { tag, attributes } = abbreviations.get(number) ??
        info.fail(header.offset + entryAt, `unknown abbreviation ${number}`);
      file.context.spend(attributes.length, info, header.offset + entryAt);
      for (const { code, form } of attributes) {
        const value = readValue(scanner, form, formSizes[form]);
        if (Number.isNaN(value)) info.fail(header.offset + entryAt, "truncated entry");
        if (code === AT.addressBase || code === AT.gnuAddressBase) this.#addressBase = value;
        if (tag !== VARIABLE_TAG || code !== AT.location) continue;
        if (form !== FORM.exprloc && form !== FORM.block1) continue;
        const address = this.#addressIn(
          scanner.bytes.subarray(value, scanner.at),
          unit.list.skeleton ?? unit,
        );
        if (address !== undefined && !this.#places!.has(address)) this.#places!.set(address, [unit, entryAt]);
      }
    }
  }

  /** The address, if that is all that the expression holds. */
  #addressIn(expression: Uint8Array, unit: Unit): bigint | undefined {
    const size = unit.header.addressSize;
    let scanner = new Scanner(expression, unit.file.isLittle);
    const operation = scanner.u8();
    if (operation === OP.addressIndex || operation === OP.gnuAddressIndex) {
      const index = scanner.uleb();
      if (scanner.at !== expression.length) return undefined;
      scanner = unit.tableEntry("addr", this.#addressBase + index * size, size);
    } else if (operation !== OP.address || expression.length !== 1 + size) return undefined;
    return size === 8
      ? viewOf(scanner.bytes).getBigUint64(scanner.at, scanner.isLittle)
      : BigInt(scanner.unsigned(size));
  }
}

function referredTo(from: Unit, form: number, value: number): Place | undefined {
  if (form >= FORM.ref1 && form <= FORM.refUdata) return [from, value];
  const isShared = form === FORM.gnuRefAlt || form === FORM.refSup4 || form === FORM.refSup8;
  const list = form === FORM.refAddr ? from.list : isShared ? from.list.supplementary() : undefined;
  const unit = list?.containing(value);
  return unit && [unit, value - unit.header.offset];
}
