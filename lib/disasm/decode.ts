import { architectureNamed } from "../arch/machines.ts";
import { type AddressLike, toAddress } from "../bytes/address.ts";
import type { ByteOrder } from "../bytes/cursor.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type Cpu, cpuOf } from "./cpu.ts";
import { decodeWithCapstone } from "./engines/capstone.ts";
import { decodeX86 } from "./engines/iced.ts";
import type { DraftInstruction, Instruction, Syntax } from "./instruction.ts";
import { addFlow } from "./flow.ts";
import { ReferenceTracker } from "./references.ts";

/** Options of `disassemble`. */
export interface BytesOptions {
  /** The CPU, as an ELF machine such as `EM_X86_64`, or as `uname -m` prints it. */
  readonly machine: string;
  /** The address of the first byte; 0 by default. */
  readonly address?: AddressLike;
  /** For the CPUs that come in both. By default it follows from `machine`. */
  readonly byteOrder?: ByteOrder | null;
  /** 32 or 64, for RISC-V and MIPS. By default it follows from `machine`. */
  readonly bits?: number;
  /** The Arm code is Thumb. */
  readonly thumb?: boolean;
  /** `att` by default. */
  readonly syntax?: Syntax;
}

/** What a decoder may know of the program around the code. */
export interface DecodeContext {
  readonly syntax?: Syntax;
  /** In x86 code that is linked at a fixed address: whether a constant or displacement is an address. */
  readonly isAddress?: (value: bigint, use: "immediate" | "memory" | "per-cpu") => boolean;
  /** What the register that points at global data holds: r2 on ppc64, gp on MIPS and RISC-V. */
  readonly globalPointer?: bigint;
  /** A 32-bit word of a literal pool. */
  readonly readLiteral?: (address: bigint) => number | undefined;
}

/** The most bytes decoded at once, so that a listing's memory does not grow with the code. */
export const BATCH_BYTES = 1 << 13;
export const LONGEST_INSTRUCTION = 16;

export function checkSyntax(syntax: unknown): void {
  if (syntax === undefined || syntax === "att" || syntax === "intel") return;
  throw new ObjscopeError("usage", `Cannot use "${syntax}" as a syntax: expected att or intel`);
}

/**
 * Decodes `length` bytes of code at `start`, a batch at a time. `read` may return fewer bytes than it is asked
 * for, and the code then ends there.
 */
export function* decodeBatches(
  cpu: Cpu,
  start: bigint,
  length: number,
  read: (offset: number, length: number) => Uint8Array,
  context: DecodeContext,
): Generator<DraftInstruction[]> {
  const references = cpu.set === "x86" ? undefined : new ReferenceTracker(cpu, context);
  for (let offset = 0; offset < length;) {
    checkInterrupt();
    // The last instruction of a batch may reach into the next.
    const bytes = read(offset, Math.min(length - offset, BATCH_BYTES + LONGEST_INSTRUCTION));
    if (bytes.length === 0) return;
    const address = BigInt.asUintN(64, start + BigInt(offset));
    const stop = bytes.length < BATCH_BYTES + LONGEST_INSTRUCTION ? bytes.length : BATCH_BYTES;
    const batch = references
      ? decodeWithCapstone(cpu, bytes, address, stop, offset === 0)
      : decodeX86(cpu.bits, bytes, address, stop, context);
    for (const instruction of batch) {
      offset += instruction.size;
      if (!references || instruction.kind === "unknown") continue;
      addFlow(cpu, instruction);
      references.add(instruction);
    }
    yield batch;
  }
}

export function cpuOfOptions({ machine, bits, byteOrder, thumb }: BytesOptions): Cpu {
  if (typeof machine !== "string") {
    throw new ObjscopeError(
      "usage",
      'Cannot disassemble without a CPU: give one, as in { machine: "x86_64" }',
    );
  }
  const named = machine.startsWith("EM_") ? undefined : architectureNamed(machine);
  const cpu = cpuOf({
    machine: named && named.machine !== "EM_NONE" ? named.machine : machine,
    bits: bits ?? (/64/.test(machine) ? 64 : /32/.test(machine) ? 32 : undefined),
    byteOrder: byteOrder ?? named?.byteOrder,
  });
  return thumb && cpu.set === "arm" ? { ...cpu, set: "thumb" } : cpu;
}

/**
 * Disassembles bare machine code. Bytes that do not decode become records of the kind `unknown`, so the records
 * always cover every byte. For code with names, use the `disassemble` method of a DSO or an address space.
 *
 * @example
 * disassemble(Uint8Array.of(0x48, 0x8b, 0x47, 0x08, 0xc3), { machine: "x86_64", address: 0x1000 })
 */
export function disassemble(bytes: Uint8Array, options: BytesOptions): Instruction[] {
  if (!(bytes instanceof Uint8Array)) {
    throw new ObjscopeError("usage", "Cannot disassemble that: expected a Uint8Array");
  }
  const cpu = cpuOfOptions(options ?? {});
  checkSyntax(options.syntax);
  const read = (offset: number, length: number) => bytes.slice(offset, offset + length);
  return listInstructions(decodeBatches(cpu, toAddress(options.address ?? 0), bytes.length, read, options));
}

export function listInstructions<T>(batches: Iterable<readonly T[]>, path?: string): T[] {
  const list: T[] = [];
  for (const batch of batches) {
    checkLimit("instructions", list.push(...batch), "use eachInstruction(): the list's length", { path });
  }
  return list;
}
