import type { BtfCoreRecord, BtfExt, BtfExtRecord, BtfLineRecord, CoreKind } from "../../btf/ext.ts";
import type { BtfType } from "../../btf/type.ts";
import { cursorOver, sectionAt } from "../../elf/internals.ts";
import { describeCoreAccess } from "../co_re/access.ts";
import { contentsOf } from "../internals.ts";
import type { FunctionRange } from "./functions.ts";
import type { BpfObject } from "../object.ts";
import type { ObjectFile } from "./object_file.ts";
import { itemsBetween } from "./ranges.ts";
import { type BpfRelocation, forEachReferent, type Referent } from "./relocations.ts";
import { SLOT_BYTES } from "../isa/slots.ts";

/** The source line of an instruction and of those that follow it. */
export interface BpfSourceLine {
  readonly instruction: number;
  readonly file: string;
  /** 0 for code that the compiler generated, which has no source line. */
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
  /** The BTF type of kind `func` that describes the function. Null without BTF. */
  readonly type: BtfType | null;
  /** Its C declaration. Null without BTF. */
  readonly signature: string | null;
}

/** An instruction that the kernel has rewritten, and whose bytes no longer say what it calls or loads. */
export interface Rewritten {
  readonly text: string;
  readonly helper: string | null;
}

/** All that is known of a run of instructions besides its bytes. Each list is in instruction order. */
export interface CodeNotes {
  /** Whether the instructions came from no object file. */
  readonly isBare?: true;
  /** Whether the calls hold the distances to their callees. */
  readonly isLinked?: true;
  readonly functions: readonly BpfFunction[];
  readonly relocations: readonly BpfRelocation[];
  readonly coreRelocations: readonly BpfCoreRelocation[];
  readonly lines: readonly BpfSourceLine[];
  /** Visits the same targets as `relocations`, but faster, since it makes no record for each instruction. */
  forEachReferent?(visit: (instruction: number, referent: Referent) => void): void;
  readonly rewritten?: ReadonlyMap<number, Rewritten>;
  /** Where an indirect jump may land. */
  readonly tableTargets: readonly { readonly instruction: number }[];
}

export function bareNotes(name: string, instructionCount: number): CodeNotes {
  const functions = [{ name, instruction: 0, instructionCount, type: null, signature: null }];
  return { isBare: true, functions, relocations: [], coreRelocations: [], lines: [], tableTargets: [] };
}

/** The notes of one function of a file. Each list is read on first use: source lines alone can be most of it. */
export class FunctionNotes implements CodeNotes {
  #functions?: readonly BpfFunction[];
  #relocations?: readonly BpfRelocation[];
  #coreRelocations?: readonly BpfCoreRelocation[];
  #lines?: readonly BpfSourceLine[];
  #tableTargets?: CodeNotes["tableTargets"];

  constructor(readonly object: BpfObject, readonly range: FunctionRange) {}

  get functions(): readonly BpfFunction[] {
    if (this.#functions) return this.#functions;
    const { file } = contentsOf(this.object);
    const { name, start, end } = this.range;
    // GCC 12 describes functions in .BTF, but does not say where they are.
    const type = this.#records("functions").find((record) => this.#indexOf(record) === 0)?.type ??
      file.tolerate(() => file.btf?.findTypes(name, "func")[0]) ?? null;
    const signature = file.tolerate(() => type?.toString()) ?? null;
    return this.#functions = [{ name, instruction: 0, instructionCount: end - start, type, signature }];
  }

  get relocations(): readonly BpfRelocation[] {
    if (this.#relocations) return this.#relocations;
    const relocations: BpfRelocation[] = [];
    this.forEachReferent((instruction, referent) => relocations.push({ instruction, ...referent }));
    return this.#relocations = relocations;
  }

  forEachReferent(visit: (instruction: number, referent: Referent) => void): void {
    forEachReferent(this.object, this.range, visit);
  }

  get coreRelocations(): readonly BpfCoreRelocation[] {
    return this.#coreRelocations ??= this.#records("relocations").map((record) => ({
      instruction: this.#indexOf(record),
      kind: record.kind,
      type: record.type,
      accessString: record.accessString,
      description: contentsOf(this.object).file.tolerate(() => describeCoreAccess(record)) ??
        "damaged access",
      record,
    }));
  }

  get lines(): readonly BpfSourceLine[] {
    return this.#lines ??= this.#records("lines").map((record) => {
      const { file, line, column, text, words } = record;
      return { instruction: this.#indexOf(record), file, line, column, text, words };
    });
  }

  get tableTargets(): CodeNotes["tableTargets"] {
    if (this.#tableTargets) return this.#tableTargets;
    const { file } = contentsOf(this.object);
    const { start, end } = this.range;
    if (file.jumpTables().length === 0) return [];
    const uses = this.relocations.filter(({ kind }) => kind === "jump-table");
    const tables = new Map(uses.map(({ offset, sectionIndex }) => [offset!, sectionIndex!]));
    const targets = new Set(
      [...tables].flatMap(([offset, sectionIndex]) => jumpTable(file, sectionIndex, offset)),
    );
    return this.#tableTargets = [...targets].filter((slot) => slot >= start && slot < end).sort((a, b) =>
      a - b
    )
      .map((slot) => ({ instruction: slot - start }));
  }

  #records<Kind extends keyof BtfExt>(kind: Kind): BtfExt[Kind][number][] {
    const { code, start, end } = this.range;
    const records: readonly BtfExt[Kind][number][] = contentsOf(this.object).file.extRecords(
      kind,
      code.section.name,
    );
    if (records.length === 0) return [];
    return itemsBetween(records, ({ offset }) => offset, start * SLOT_BYTES, end * SLOT_BYTES);
  }

  #indexOf({ offset }: BtfExtRecord): number {
    return Math.floor(offset / SLOT_BYTES) - this.range.start;
  }
}

/** The entries of a table that clang makes for `gotox`: 64-bit byte offsets in the function's section. */
function jumpTable(file: ObjectFile, sectionIndex: number, offset: number): number[] {
  const table = file.symbolCovering(sectionIndex, offset);
  const size = table && file.offsetOf(table) === offset ? table.size : 0;
  file.spend(Math.min(size, file.jumpTables().length), sectionAt(file.elf, sectionIndex)!);
  const cursor = cursorOver(file.elf, file.jumpTables().subarray(offset, offset + size));
  return Array.from({ length: cursor.remaining >> 3 }, () => Math.floor(cursor.amount(8) / SLOT_BYTES));
}
