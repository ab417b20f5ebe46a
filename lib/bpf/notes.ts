import type { BtfCoreRecord, BtfExtRecord, BtfLineRecord, CoreKind } from "../btf/ext.ts";
import type { BtfType } from "../btf/type.ts";
import { describeCoreAccess } from "./core_access.ts";
import type { FunctionRange } from "./functions.ts";
import type { BpfObject } from "./object.ts";
import { JUMP_TABLES, type ObjectFile } from "./object_file.ts";
import { itemsBetween } from "./ranges.ts";
import { type BpfRelocation, classify } from "./relocations.ts";
import { SLOT_BYTES } from "./slots.ts";

/** The source line of an instruction and of those that follow it. */
export interface BpfSourceLine {
  readonly instruction: number;
  readonly file: string;
  /** 0 for code that the compiler made up. */
  readonly line: number;
  readonly column: number;
  readonly text: string;
  /** @internal file_name_off, line_off and line_col, as the kernel takes them. */
  readonly words: BtfLineRecord["words"];
}

/** An instruction that a loader adjusts to the target kernel's types. */
export interface BpfCoreRelocation {
  readonly instruction: number;
  readonly kind: CoreKind;
  /** The type at which the access starts, and the indexes that lead on from there, such as `0:12:3`. */
  readonly type: BtfType;
  readonly accessString: string;
  /** In words, such as `offset of struct task_struct.pid`. */
  readonly description: string;
  /** @internal */
  readonly record: BtfCoreRecord;
}

/** A function's place in a run of instructions. */
export interface BpfFunction {
  readonly name: string;
  /** The index of its first instruction. */
  readonly instruction: number;
  readonly instructionCount: number;
  /** Its `func`. Null without BTF. */
  readonly type: BtfType | null;
  /** Its C declaration. Null without BTF. */
  readonly signature: string | null;
}

/** All that is known of a run of instructions besides its bytes. Each list is in instruction order. */
export interface CodeNotes {
  /** Whether the calls hold the distances to their callees. */
  readonly isLinked?: true;
  readonly functions: readonly BpfFunction[];
  readonly relocations: readonly BpfRelocation[];
  readonly coreRelocations: readonly BpfCoreRelocation[];
  readonly lines: readonly BpfSourceLine[];
  /** Where an indirect jump may land. */
  readonly tableTargets: readonly { readonly instruction: number }[];
}

export function bareNotes(name: string, instructionCount: number): CodeNotes {
  const functions = [{ name, instruction: 0, instructionCount, type: null, signature: null }];
  return { functions, relocations: [], coreRelocations: [], lines: [], tableTargets: [] };
}

export function readNotes(object: BpfObject, { code, name, start, end }: FunctionRange): CodeNotes {
  const { file } = object;
  const ext = file.ext();
  const within = <T extends BtfExtRecord>(bySection: ReadonlyMap<string, readonly T[]>) =>
    itemsBetween(
      bySection.get(code.section.name) ?? [],
      ({ offset }) => offset,
      start * SLOT_BYTES,
      end * SLOT_BYTES,
    );
  const indexOf = ({ offset }: BtfExtRecord) => Math.floor(offset / SLOT_BYTES) - start;
  const references = itemsBetween(code.references, ({ slot }) => slot, start, end);
  // GCC 12 and 13 describe functions in .BTF, but do not say where they are.
  const type = within(ext.functions).find((record) => indexOf(record) === 0)?.type ??
    file.tolerate(() => file.btf?.findTypes(name, "func")[0]) ?? null;
  const signature = file.tolerate(() => type?.toString()) ?? null;
  const tables = references.filter(({ symbol }) => symbol?.section === JUMP_TABLES);
  const targets = new Set(
    tables.flatMap(({ offset, sectionIndex }) => jumpTable(file, sectionIndex!, offset)),
  );
  return {
    functions: [{ name, instruction: 0, instructionCount: end - start, type, signature }],
    relocations: references.map((reference) => classify(object, code, reference, start)),
    coreRelocations: within(ext.relocations).map((record) => ({
      instruction: indexOf(record),
      kind: record.kind,
      type: record.type,
      accessString: record.accessString,
      description: file.tolerate(() => describeCoreAccess(record)) ?? "damaged access",
      record,
    })),
    lines: within(ext.lines).map((record) => {
      const { file, line, column, text, words } = record;
      return { instruction: indexOf(record), file, line, column, text, words };
    }),
    tableTargets: [...targets].filter((slot) => slot >= start && slot < end).sort((a, b) => a - b)
      .map((slot) => ({ instruction: slot - start })),
  };
}

/** The entries of a table that clang makes for `gotox`: 64-bit byte offsets in the function's section. */
function jumpTable(file: ObjectFile, sectionIndex: number, offset: number): number[] {
  const size = file.symbolCovering(sectionIndex, offset)?.size ?? 0;
  const cursor = file.elf.cursor(file.jumpTables().subarray(offset, offset + size));
  return Array.from({ length: cursor.remaining >> 3 }, () => Math.floor(cursor.amount(8) / SLOT_BYTES));
}
