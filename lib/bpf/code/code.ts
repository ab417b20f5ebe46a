import { checkInterrupt } from "../../bytes/interrupt.ts";
import { type ByteSink, writeInPieces } from "../../bytes/sink.ts";
import { printsAsSummary } from "../../bytes/summary.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { notesOf, registerCode, slotsOf } from "../internals.ts";
import { type BpfCfg, controlFlow } from "./cfg.ts";
import { instructionText } from "../isa/text.ts";
import { helperName } from "../abi/kernel_names.ts";
import { type BpfListingOptions, Lister } from "./listing.ts";
import type { BpfCoreRelocation, BpfFunction, BpfSourceLine, CodeNotes } from "../read/notes.ts";
import type { BpfRelocation } from "../read/relocations.ts";
import { itemAtOrBefore } from "../read/ranges.ts";
import { type BpfInstructionKind, kindOf, OPCODE, PSEUDO, SLOT_BYTES, type Slots } from "../isa/slots.ts";

/** One decoded instruction. The 16-byte load is one record. */
export interface BpfInstruction {
  /** The instruction's number, as in a verifier log: its offset in units of 8 bytes. */
  readonly index: number;
  /** As the verifier prints it, such as `(b7) r1 = 1`. */
  readonly text: string;
  readonly kind: BpfInstructionKind;
  readonly opcode: number;
  /** The register fields, dst_reg and src_reg. */
  readonly dst: number;
  readonly src: number;
  readonly offset: number;
  /** The signed 32-bit immediate. */
  readonly imm: number;
  /** The whole immediate of a 16-byte load. */
  readonly imm64: bigint | null;
  /** The index where a direct jump lands. */
  readonly target: number | null;
  /** The helper that it calls, such as `bpf_map_lookup_elem`. */
  readonly helper: string | null;
  /** The map, global, function or extern that it refers to. */
  readonly relocation: BpfRelocation | null;
  readonly bytes: Uint8Array;
}

/**
 * A sequence of BPF instructions: a function of an object file, a linked program, or raw bytes.
 *
 * @example
 * openBpf("trace.bpf.o").program("on_enter").instructions().filter((each) => each.helper)
 */
export class BpfCode {
  readonly name: string;
  /** The number of 8-byte instructions. As in the kernel, a 16-byte load counts as two. */
  readonly instructionCount: number;

  /** @internal */
  constructor(name: string, slots: Slots, readNotes: () => CodeNotes) {
    this.name = name;
    this.instructionCount = slots.count;
    registerCode(this, { slots, readNotes });
  }

  /** A copy of the instruction bytes, in the file's byte order. */
  bytes(): Uint8Array {
    return new Uint8Array(slotsOf(this).bytes);
  }

  /** Every instruction as a record. */
  instructions(): BpfInstruction[] {
    const slots = slotsOf(this);
    const bytes = this.bytes();
    const relocations = new Map(notesOf(this).relocations.map((each) => [each.instruction, each]));
    const scratch = new ByteWriter();
    const records: BpfInstruction[] = [];
    for (let index = 0; index < slots.count; index = slots.next(index)) {
      if (records.length % 4096 === 0) checkInterrupt();
      const opcode = slots.opcode(index);
      const relocation = relocations.get(index) ?? null;
      const callsHelper = opcode === OPCODE.CALL && slots.source(index) === PSEUDO.HELPER && !relocation;
      const rewritten = notesOf(this).rewritten?.get(index);
      records.push({
        index,
        text: rewritten?.text ?? instructionText(slots, index, scratch),
        kind: kindOf(opcode),
        opcode,
        dst: slots.destination(index),
        src: slots.source(index),
        offset: slots.offset(index),
        imm: slots.immediate(index),
        imm64: slots.isWide(index) ? slots.wideImmediate(index) : null,
        target: slots.jumpTarget(index) ?? null,
        helper: rewritten
          ? rewritten.helper
          : callsHelper
          ? helperName(slots.immediate(index)) ?? null
          : null,
        relocation,
        bytes: bytes.subarray(index * SLOT_BYTES, slots.next(index) * SLOT_BYTES),
      });
    }
    return records;
  }

  /**
   * Disassembles the code in the verifier's syntax. A comment names the map, variable or function that an
   * instruction refers to.
   *
   * @example
   * console.log(openBpf("trace.bpf.o").program("on_enter").disassemble({ source: true }))
   */
  disassemble(options: BpfListingOptions = {}): string {
    return new Lister(this, options).text(0, this.instructionCount);
  }

  /**
   * Writes the text that `disassemble` returns piece by piece, which is faster and has no limit on its size.
   *
   * @example
   * openBpf("trace.bpf.o").program("on_enter").write(Deno.stdout, { source: true })
   */
  write(output: ByteSink, options: BpfListingOptions = {}): void {
    const lister = new Lister(this, options);
    writeInPieces(output, (writer, drain) => lister.write(writer, 0, this.instructionCount, drain));
  }

  /**
   * The control-flow graph, with its basic blocks and loops. The options apply to the listing in each block's
   * `lines`.
   *
   * @example
   * openBpf("trace.bpf.o").program("on_enter").cfg().loops
   */
  cfg(options: BpfListingOptions = {}): BpfCfg {
    return controlFlow(this, options);
  }

  /** The functions in this code. There is only one, unless the code came from `linked()`. */
  functions(): BpfFunction[] {
    return [...notesOf(this).functions];
  }

  /** The maps, variables, functions and externs that the instructions refer to, in instruction order. */
  relocations(): BpfRelocation[] {
    return [...notesOf(this).relocations];
  }

  /** The CO-RE relocations: instructions that a loader adjusts to match the target kernel's types. */
  coreRelocations(): BpfCoreRelocation[] {
    return [...notesOf(this).coreRelocations];
  }

  /**
   * The source lines from .BTF.ext, each with its first instruction. The list is empty if the object was
   * compiled without `-g`.
   */
  lines(): BpfSourceLine[] {
    return [...notesOf(this).lines];
  }

  /** The source line of the instruction with this index, or null if it has none. */
  lineAt(instruction: number): BpfSourceLine | null {
    const { lines, functions } = notesOf(this);
    const line = itemAtOrBefore(lines, (each) => each.instruction, instruction);
    const start = itemAtOrBefore(functions, (each) => each.instruction, instruction)?.instruction ?? 0;
    return line && line.instruction >= start && instruction < this.instructionCount ? line : null;
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `BpfCode ${this.name}: ${this.instructionCount} instructions`;
  }

  /** @internal */
  toJSON(): Record<string, unknown> {
    return { name: this.name, instructionCount: this.instructionCount };
  }
}
