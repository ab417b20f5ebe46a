import type { AddressRange } from "../../bytes/address.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { FORM, formOf, isAddressIndex, readVariable } from "../read/forms.ts";
import { DW_AT, DW_FORM } from "./codes.ts";
import { exactLeb, Shape } from "./shapes.ts";
import type { DieUnit } from "./unit.ts";

const BLOCK_FORMS: readonly number[] = [FORM.exprloc, FORM.block, FORM.block1, FORM.block2, FORM.block4];
// deno-fmt-ignore
const NUMBER_FORMS: readonly number[] = [
  DW_FORM.data1, DW_FORM.data2, DW_FORM.data4, DW_FORM.data8, DW_FORM.data16, FORM.udata, FORM.sdata,
  FORM.implicitConst, DW_FORM.flag, DW_FORM.flag_present, DW_FORM.sec_offset, FORM.loclistx, FORM.rnglistx,
];

/**
 * One debugging information entry. An attribute is decoded when it is asked for, by its DW_AT_* code. Each
 * reader gives undefined if the entry lacks the attribute, or has it in a form of another class.
 */
export class Die {
  /** The DW_TAG_* code. */
  readonly tag: number;
  /** The word of `Shapes.words` for the attribute that `form` found last. */
  #word = 0;

  constructor(
    readonly unit: DieUnit,
    /** From the unit's start. */
    readonly position: number,
    readonly shape: number,
    readonly attributesAt: number,
  ) {
    this.tag = unit.shapes.words[shape + Shape.Tag];
  }

  get hasChildren(): boolean {
    return this.unit.shapes.words[this.shape + Shape.HasChildren] !== 0;
  }

  get parent(): Die | undefined {
    return this.unit.parentOf(this.position);
  }

  /** DW_AT_name, of this entry or of one that it completes. Empty if there is none. */
  get name(): string {
    return this.holderOf(DW_AT.name)?.string(DW_AT.name) ?? "";
  }

  /** The mangled name, of this entry or of one that it completes. */
  get linkageName(): string | undefined {
    return this.holderOf(DW_AT.linkage_name)?.string(DW_AT.linkage_name) ??
      this.holderOf(DW_AT.MIPS_linkage_name)?.string(DW_AT.MIPS_linkage_name);
  }

  /** The entry that this one completes: its abstract origin or its specification. */
  get origin(): Die | undefined {
    return this.reference(DW_AT.abstract_origin) ?? this.reference(DW_AT.specification);
  }

  equals(other: Die | undefined): boolean {
    return this.unit.base === other?.unit.base && this.position === other.position;
  }

  children(): Die[] {
    const { unit } = this;
    const children: Die[] = [];
    if (!this.hasChildren) return children;
    for (let at = unit.endOfAttributes(this.shape, this.attributesAt); at < unit.bytes.length;) {
      const shape = unit.shapeAt(at);
      if (shape < 0) break;
      const child = new Die(unit, at, shape, unit.scanner.at);
      children.push(child);
      at = unit.endOfEntry(child);
    }
    return children;
  }

  /** The first entry that has an attribute: this one, or one along its chain of origins. */
  holderOf(code: number): Die | undefined {
    if (this.has(code)) return this;
    let link = this.origin;
    for (let count = 0; link && count < LIMITS.dwarfOriginLinks; count++, link = link.origin) {
      if (link.has(code)) return link;
    }
    return undefined;
  }

  has(code: number): boolean {
    const { words } = this.unit.shapes;
    for (let next = this.shape + Shape.Attributes; words[next] !== 0; next++) {
      if (words[next] >> 8 === code) return true;
      if ((words[next] & 0xff) === FORM.implicitConst) next++;
    }
    return false;
  }

  /** The attribute's `FORM` or `DW_FORM`, or 0 if there is none. It leaves the unit's scanner at the value. */
  form(code: number): number {
    if (!this.has(code)) return 0;
    const { unit } = this;
    const { scanner, shapes: { words } } = unit;
    scanner.at = this.attributesAt;
    let next = this.shape + Shape.Attributes;
    for (; words[next] >> 8 !== code; next++) {
      if ((words[next] & 0xff) === FORM.implicitConst) next++;
      else unit.skipValue(words[next] & 0xff);
    }
    this.#word = next;
    const isIndirect = (words[next] & 0xff) === FORM.indirect;
    const form = isIndirect ? formOf(scanner.uleb()) : words[next] & 0xff;
    if (isIndirect && form === FORM.implicitConst) this.fail("an indirect form is an implicit constant");
    const valueAt = scanner.at;
    unit.skipValue(form);
    if (scanner.at > unit.bytes.length) this.fail("truncated entry");
    scanner.at = valueAt;
    return form;
  }

  flag(code: number): boolean {
    return Boolean(this.number(code));
  }

  /** A constant, flag, section offset or list index. It is rounded past 2^53, unlike `integer`. */
  number(code: number): number | undefined {
    const form = this.form(code);
    if (!NUMBER_FORMS.includes(form)) return undefined;
    if (form === DW_FORM.flag_present) return 1;
    const isPlain = form !== FORM.sdata && form !== FORM.implicitConst && form !== DW_FORM.data16;
    return isPlain ? this.#unsigned(form) : Number(this.#exact(form));
  }

  /**
   * An exact constant. DW_FORM_data1 to data16 do not say whether they are signed, so they are taken as
   * unsigned unless `isSigned`.
   */
  integer(code: number, isSigned = false): bigint | undefined {
    const form = this.form(code);
    if (!NUMBER_FORMS.includes(form)) return undefined;
    const size = this.unit.base.formSizes[form];
    return isSigned && size > 0 ? BigInt.asIntN(8 * size, this.#exact(form)) : this.#exact(form);
  }

  string(code: number): string | undefined {
    const id = this.stringId(code);
    return id === NO_STRING ? undefined : this.unit.base.file.context.strings.text(id);
  }

  /** The string's id in the binary's string pool, or `NO_STRING`. */
  stringId(code: number): number {
    const form = this.form(code);
    if (form === 0 || this.unit.base.formSizes[form] > 8) return NO_STRING;
    return this.unit.base.string(form, this.#unsigned(form), this.unit.bytes);
  }

  /** The bytes of a block or an expression. */
  block(code: number): Uint8Array | undefined {
    const form = this.form(code);
    if (!BLOCK_FORMS.includes(form)) return undefined;
    const { scanner, bytes } = this.unit;
    return bytes.subarray(readVariable(scanner, form), scanner.at);
  }

  /** An address as the debug sections have it, which is the link address plus the DWARF's bias. */
  address(code: number): bigint | undefined {
    const form = this.form(code);
    if (isAddressIndex(form)) return this.unit.indexedAddress(this.#unsigned(form));
    return form === FORM.addr ? this.#exact(form) : undefined;
  }

  /** The entry that an attribute refers to: in this unit, another, a type unit or the supplementary file. */
  reference(code: number): Die | undefined {
    const form = this.form(code);
    if (form === 0) return undefined;
    const { unit } = this;
    if (form >= FORM.ref1 && form <= FORM.refUdata) return unit.at(this.#unsigned(form));
    if (form === DW_FORM.ref_sig8) return unit.tree.withSignature(this.#unsigned(form), unit);
    if (form === FORM.refAddr) return unit.tree.atOffset(this.#unsigned(form), unit);
    if (form !== FORM.gnuRefAlt && form !== FORM.refSup4 && form !== FORM.refSup8) return undefined;
    return unit.tree.inSupplement(this.#unsigned(form), unit);
  }

  /** The code of a unit, function, inlined call or block, in link addresses. Dropped code is left out. */
  ranges(): AddressRange[] {
    return this.has(DW_AT.low_pc) || this.has(DW_AT.ranges) ? this.unit.tree.rangesOf(this) : [];
  }

  fail(cause: string): never {
    return this.unit.fail(this.position, cause);
  }

  #unsigned(form: number): number {
    const size = this.unit.base.formSizes[form];
    return size > 0 ? this.unit.scanner.unsigned(size) : readVariable(this.unit.scanner, form);
  }

  #exact(form: number): bigint {
    const { scanner, bytes, shapes } = this.unit;
    if (form === FORM.implicitConst) return BigInt(shapes.constants[shapes.words[this.#word + 1]]);
    if (form === DW_FORM.flag_present) return 1n;
    const start = scanner.at;
    this.unit.skipValue(form);
    const value = bytes.subarray(start, scanner.at);
    if (this.unit.base.formSizes[form] < 0) return exactLeb(value, form === FORM.sdata);
    const append = (sum: bigint, byte: number) => sum << 8n | BigInt(byte);
    return scanner.isLittle ? value.reduceRight(append, 0n) : value.reduce(append, 0n);
  }
}
