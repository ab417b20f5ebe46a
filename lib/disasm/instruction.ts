import { hex } from "../bytes/address.ts";
import { viewOf } from "../bytes/source.ts";

/**
 * What an instruction does to the flow of control. A `branch` is conditional and a `jump` is not. `data` is
 * known not to be code, and `unknown` is bytes that do not decode.
 */
export type InstructionKind = "plain" | "call" | "jump" | "branch" | "return" | "data" | "unknown";

/** How x86 operands are written. Other CPUs have one syntax. */
export type Syntax = "att" | "intel";

/** A place in an instruction that the linker will patch. */
export interface InstructionRelocation {
  /** Such as `R_X86_64_PLT32`. */
  readonly type: string;
  readonly symbol: string | null;
  /** Null where the addend is kept in the instruction. */
  readonly addend: bigint | null;
}

/** One machine instruction, or one piece of data among the instructions. */
export interface Instruction {
  readonly address: bigint;
  readonly size: number;
  readonly bytes: Uint8Array;
  /** With its prefixes, such as `lock cmpxchg`. Data and undecoded bytes have a directive, such as `.byte`. */
  readonly mnemonic: string;
  readonly operands: string;
  readonly kind: InstructionKind;
  /** Whether a call or jump takes its destination from a register or from memory. */
  readonly isIndirect: boolean;
  /** The destination of a direct call or jump. For any other instruction, the data that it refers to, or null. */
  readonly target: bigint | null;
  /** Such as `malloc@plt`, `main+0x20` or a quoted string constant. Null if the target has no name. */
  readonly targetName: string | null;
  /** The function that holds the instruction, or null. A function without a symbol is named `fn@0x...`. */
  readonly symbol: string | null;
  /** The distance in bytes from the start of `symbol`. */
  readonly offset: number | null;
  /** Present in an object file, on an instruction that has relocations. */
  readonly relocations?: readonly InstructionRelocation[];
}

/** An instruction while the library is still filling it in. */
export type DraftInstruction = { -readonly [Field in keyof Instruction]: Instruction[Field] };

export function draftInstruction(
  address: bigint,
  bytes: Uint8Array,
  kind: InstructionKind,
): DraftInstruction {
  return {
    address,
    size: bytes.length,
    bytes,
    mnemonic: "",
    operands: "",
    kind,
    isIndirect: false,
    target: null,
    targetName: null,
    symbol: null,
    offset: null,
  };
}

/** Whether the instruction goes to its `target`, rather than reading it. */
export function isDirectTransfer({ kind, isIndirect, target }: Instruction): boolean {
  return target !== null && !isIndirect && (kind === "call" || kind === "jump" || kind === "branch");
}

/** Bytes that are shown one by one. */
export function byteDirective(
  address: bigint,
  bytes: Uint8Array,
  kind: "data" | "unknown",
): DraftInstruction {
  const draft = draftInstruction(address, bytes, kind);
  draft.mnemonic = ".byte";
  draft.operands = Array.from(bytes, (byte) => `0x${byte.toString(16).padStart(2, "0")}`).join(",");
  return draft;
}

/** Data among the instructions, as aligned 32-bit words where it can be. `.long` has that size on every CPU. */
export function dataDirectives(bytes: Uint8Array, address: bigint, isLittle: boolean): DraftInstruction[] {
  const drafts: DraftInstruction[] = [];
  for (let at = 0; at < bytes.length; at += drafts.at(-1)!.size) {
    const here = address + BigInt(at);
    const part = bytes.subarray(at, at + 4 - Number(here & 3n));
    const draft = byteDirective(here, part, "data");
    if (part.length === 4) {
      draft.mnemonic = ".long";
      draft.operands = hex(viewOf(part).getUint32(0, isLittle));
    }
    drafts.push(draft);
  }
  return drafts;
}
