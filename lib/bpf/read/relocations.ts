import { hex } from "../../bytes/address.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { decodeText } from "../../bytes/text.ts";
import { sectionAt } from "../../elf/internals.ts";
import type { ElfSymbol } from "../../elf/symbols.ts";
import { contentsOf } from "../internals.ts";
import type { Reference } from "./code_sections.ts";
import type { BpfExtern } from "./externs.ts";
import type { FunctionRange } from "./functions.ts";
import { holdsData } from "./globals.ts";
import { isMapSection } from "./maps.ts";
import type { BpfObject } from "../object.ts";
import { JUMP_TABLES, type ObjectFile } from "./object_file.ts";
import { kindOf, OPCODE, SLOT_BYTES } from "../isa/slots.ts";

/** What one instruction refers to. */
export interface BpfRelocation {
  /** The instruction's index. */
  readonly instruction: number;
  /**
   * `subprogram` is a call and `callback` a function's address. `global` is any data, and `string` a literal.
   * `kconfig`, `ksym`, `kfunc` and `undefined` are the kinds of extern. `unknown` points at nothing usable.
   */
  readonly kind:
    | "map"
    | "global"
    | "string"
    | "subprogram"
    | "callback"
    | "jump-table"
    | BpfExtern["kind"]
    | "unknown";
  /** The map, variable, function or extern; for data that has no name, its section. */
  readonly name: string;
  /** Bytes past the start of what is named. */
  readonly addend: number;
  /** The target's section, and the bytes from that section's start. Null for an extern. */
  readonly section: string | null;
  readonly sectionIndex: number | null;
  readonly offset: number | null;
  /** The constant string that is there. */
  readonly text: string | null;
}

type Target = Pick<BpfRelocation, "kind" | "name"> & { readonly start?: number; readonly text?: string };

/** All of a relocation but its instruction. The instructions that refer to one place share it. */
export type Referent = Omit<BpfRelocation, "instruction">;

export function forEachReferent(
  object: BpfObject,
  { code, start, end }: FunctionRange,
  visit: (instruction: number, referent: Referent) => void,
): void {
  const { referenceAt } = code;
  for (let slot = start; slot < end; slot++) {
    const reference = referenceAt[slot];
    if (reference !== undefined) visit(slot - start, reference.referent ??= classify(object, reference));
  }
}

function classify(object: BpfObject, reference: Reference): Referent {
  const { code, slot, sectionIndex, offset } = reference;
  const section = sectionAt(object.elf, sectionIndex ?? -1)?.name ?? null;
  const found = targetOf(object, reference);
  const { kind, name, start = offset, text }: Target = found ??
    { kind: "unknown", name: reference.symbol?.name ?? code.section.name };
  if (!found) {
    const target = section === null ? name : `${section}${offset < 0 ? "" : "+"}${hex(offset)}`;
    contentsOf(object).file.warn(
      code.section,
      `instruction ${slot} refers to ${target}, ${whyUnusable(object, reference)}`,
    );
  }
  return {
    kind,
    name,
    addend: offset - start,
    section,
    offset: section === null ? null : offset,
    text: text ?? null,
    sectionIndex,
  };
}

function targetOf(object: BpfObject, reference: Reference): Target | undefined {
  const { code, slot, symbol, sectionIndex, offset } = reference;
  const contents = contentsOf(object);
  const isCall = code.slots.opcode(slot) === OPCODE.CALL;
  if (symbol?.section === "UND") {
    return {
      kind: contents.externNamed(symbol.name)?.kind ?? "undefined",
      name: symbol.name,
      start: 0,
    };
  }
  const section = sectionAt(object.elf, sectionIndex ?? -1);
  if (!section || !(isCall || code.slots.isWide(slot))) return undefined;
  const callee = offset % SLOT_BYTES === 0 ? contents.functionAt(section.index, offset) : undefined;
  if (callee) return { kind: isCall ? "subprogram" : "callback", name: callee.name, start: callee.offset };
  if (isCall) return undefined;
  if (isMapSection(section)) {
    const map = contents.mapAt(section.name, offset);
    return map && { kind: "map", name: map.name };
  }
  if (section.name === JUMP_TABLES) return { kind: "jump-table", name: symbol!.name };
  return holdsData(section) ? dataTarget(object, reference) : undefined;
}

function dataTarget(object: BpfObject, { symbol, sectionIndex, offset }: Reference): Target {
  const { file } = contentsOf(object);
  const covering = symbol!.type === "SECTION" ? file.symbolCovering(sectionIndex, offset) : symbol!;
  const variable = covering?.name.startsWith(".L") ? undefined : covering;
  const constants = symbol!.section.startsWith(".rodata")
    ? contentsOf(object).dataSectionAt(sectionIndex!)?.data
    : null;
  const text = constants && offset >= 0 && (!variable || mayBeText(file, variable))
    ? stringIn(constants.subarray(offset, offset + LIMITS.bpfStringBytes))
    : undefined;
  if (variable) return { kind: "global", name: variable.name, start: file.offsetOf(variable), text };
  if (symbol!.section.startsWith(".rodata.str")) {
    return { kind: "string", name: symbol!.section, start: 0, text };
  }
  // A few printable bytes of a nameless constant are as likely a number.
  return {
    kind: "global",
    name: symbol!.section,
    start: 0,
    text: text && text.length > 3 ? text : undefined,
  };
}

/** Without a type, bytes are taken for text only where they cannot be one number. */
function mayBeText(file: ObjectFile, variable: ElfSymbol): boolean {
  const type = file.tolerate(() => file.variableType(variable)?.resolved);
  if (!type) return ![1, 2, 4, 8].includes(variable.size);
  return type.kind === "array" && file.tolerate(() => type.target!.size) === 1;
}

function stringIn(bytes: Uint8Array): string | undefined {
  const end = bytes.indexOf(0);
  const text = decodeText(end < 0 ? bytes : bytes.subarray(0, end));
  const isEnded = end >= 0 || bytes.length === LIMITS.bpfStringBytes;
  // deno-lint-ignore no-control-regex
  return isEnded && !/[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]/.test(text) ? text : undefined;
}

function whyUnusable(
  object: BpfObject,
  { code: { slots }, slot, symbol, sectionIndex }: Reference,
): string {
  if (slots.opcode(slot) === OPCODE.CALL) return "where there is no function to call";
  if (!slots.isWide(slot)) {
    return `but loaders relocate no ${kindOf(slots.opcode(slot))} instruction of this kind`;
  }
  if (symbol?.section === "COMMON") return "a common symbol, which has no section (compile with -fno-common)";
  const section = sectionAt(object.elf, sectionIndex ?? -1);
  return section && isMapSection(section)
    ? "where no readable map starts"
    : "which is no map, data or function";
}
