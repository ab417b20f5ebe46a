import { type AddressRange, hex } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { type Cpu, cpuOf } from "../../disasm/cpu.ts";
import { BATCH_BYTES, decodeBatches, type DecodeContext, LONGEST_INSTRUCTION } from "../../disasm/decode.ts";
import { dataDirectives, type DraftInstruction, type Syntax } from "../../disasm/instruction.ts";
import { type Dso, internalsOf } from "../dso.ts";
import type { DsoInternals } from "../internals.ts";
import { type Content, ContentMarks } from "./layout.ts";
import { TargetNames, withOffset } from "./names.ts";
import { CodeRelocations } from "./relocations.ts";

/** Where a binary's code runs, for a listing in run-time addresses. */
export interface Placement {
  /** A run-time address minus the link address. */
  readonly bias: bigint;
  /** Up to `length` bytes at a run-time address. */
  read(address: bigint, length: number): Uint8Array;
  /** Names a run-time address, in this binary or another. */
  nameOf(address: bigint): string | null;
  /** The CPU of code that has no ELF file. */
  readonly machine?: string;
  /** The bytes are from memory, where a module's relocations have been applied. */
  readonly isRelocated?: boolean;
}

export interface ListingOptions {
  readonly syntax?: Syntax;
  readonly placement?: Placement;
}

/** Bytes of one function, and of one kind. Decoding starts afresh at each piece, as it does in objdump. */
interface Piece {
  readonly end: bigint;
  readonly content: Content;
  readonly owner: { readonly name: string; readonly address: bigint } | undefined;
}

const WINDOW_BYTES = 1 << 18;
/** How far apart the unwind table is asked for the next function, where there are no symbols. */
const PROBE_BYTES = 16n;
const MOST_PROBES = 4096;

const opened = new WeakMap<object, BinaryCode>();

/** A DSO's code. A download starts a new search, which has new evidence, and so gets a new object. */
export function codeOf(dso: Dso): BinaryCode {
  const { evidence } = internalsOf(dso);
  if (!opened.has(evidence)) opened.set(evidence, new BinaryCode(dso));
  return opened.get(evidence)!;
}

/** Decodes one binary's code, and names its functions and targets. */
export class BinaryCode {
  readonly names: TargetNames;
  readonly #dso: Dso;
  readonly #inside: DsoInternals;
  readonly #marks: ContentMarks;
  readonly #context: DecodeContext;
  readonly #relocations: CodeRelocations | undefined;

  constructor(dso: Dso) {
    this.#dso = dso;
    const { code, found, warnings } = this.#inside = internalsOf(dso);
    this.names = new TargetNames(this.#inside);
    this.#marks = new ContentMarks(code, found.symbols?.elf, warnings);
    this.#context = this.names.context();
    this.#relocations = code?.header.type === "REL"
      ? new CodeRelocations(code, this.names, warnings)
      : undefined;
  }

  /** Whether a file holds the code or, for a BPF program, the recording does. */
  get hasBytes(): boolean {
    return Boolean(this.#inside.code ?? this.#inside.request.code);
  }

  /** Throws, with the reason, unless a file that may be trusted holds the code. */
  checkFile(): void {
    const { path, trust } = this.#dso;
    if (trust !== "mismatch" && this.hasBytes) return void this.cpu();
    const { explanation } = this.#inside.diagnosis ?? {};
    const cause = explanation ??
      (this.#dso.debugElf ? "only its debug file was found, which has no code" : "no file holds its code");
    throw new ObjscopeError(
      trust === "mismatch" ? "changed" : "not-found",
      `cannot show the code: ${cause}`,
      {
        path,
      },
    );
  }

  cpu(machine?: string): Cpu {
    const header = (this.#inside.code ?? this.#dso.debugElf)?.header;
    const own = this.#dso.machine;
    const facts = header ??
      { machine: own === "EM_NONE" ? machine ?? own : own, byteOrder: this.#dso.byteOrder };
    return cpuOf(facts, this.#dso.path);
  }

  /** The instructions of a range of link addresses, a batch at a time. With a placement they are moved there. */
  *batches(
    { start, end }: AddressRange,
    { syntax, placement }: ListingOptions,
  ): Generator<DraftInstruction[]> {
    const cpu = this.cpu(placement?.machine);
    const bias = placement?.bias ?? 0n;
    const moved = (address: bigint) => BigInt.asUintN(64, address + bias);
    const read = windowed(
      end,
      placement
        ? (address, length) => placement.read(moved(address), length)
        : (address, length) => this.#inside.codeAt(address, length),
    );
    const relocations = placement?.isRelocated ? undefined : this.#relocations;
    for (let address = start; address < end;) {
      const piece = this.#pieceAt(address, end);
      const before = address;
      for (const batch of this.#decode(cpu, address, piece, read, syntax)) {
        address = batch.at(-1)!.address + BigInt(batch.at(-1)!.size);
        relocations?.apply(batch);
        this.#name(batch, piece, placement);
        if (bias !== 0n) moveInstructions(batch, bias);
        yield batch;
      }
      if (address > before) continue;
      throw new ObjscopeError("not-found", `the code at ${hex(moved(address))} is not there to read`, {
        path: this.#dso.path,
      });
    }
  }

  *#decode(
    cpu: Cpu,
    start: bigint,
    { end, content }: Piece,
    read: (address: bigint, length: number) => Uint8Array,
    syntax: Syntax | undefined,
  ): Generator<DraftInstruction[]> {
    if (content === "data") {
      const bytes = read(start, Math.min(Number(end - start), BATCH_BYTES));
      if (bytes.length > 0) yield dataDirectives(bytes, start, this.#dso.byteOrder !== "big");
      return;
    }
    yield* decodeBatches(
      content === "thumb" && cpu.set === "arm" ? { ...cpu, set: "thumb" } : cpu,
      start,
      Number(end - start),
      (offset, length) => read(start + BigInt(offset), length),
      { ...this.#context, syntax },
    );
  }

  #name(batch: readonly DraftInstruction[], { owner, end }: Piece, placement: Placement | undefined): void {
    let offset = owner ? Number(batch[0].address - owner.address) : 0;
    for (const instruction of batch) {
      if (owner) {
        instruction.symbol = owner.name;
        instruction.offset = offset;
        offset += instruction.size;
      }
      const { target } = instruction;
      if (target === null || instruction.targetName !== null) continue;
      instruction.targetName = owner && target >= owner.address && target < end
        ? withOffset(owner.name, target - owner.address)
        : this.names.nameOf(target) ?? placement?.nameOf(BigInt.asUintN(64, target + placement.bias)) ?? null;
    }
  }

  #pieceAt(address: bigint, limit: bigint): Piece {
    const { symbols } = this.#inside;
    const extent = symbols.extentOf(address);
    const symbol = extent >= 0 ? symbols.symbol(extent) : undefined;
    const owner = symbol ?? this.#inside.functionBounds(address);
    const mark = this.#marks.at(address);
    const next = (extent >= 0 ? extent : symbols.extentBefore(extent)) + 1;
    const nextSymbol = next < symbols.count
      ? BigInt(symbols.starts[2 * next + 1]) << 32n | BigInt(symbols.starts[2 * next])
      : undefined;
    const end = [owner?.end, mark.end, nextSymbol]
      .reduce(
        (first: bigint, each) => each !== undefined && each > address && each < first ? each : first,
        limit,
      );
    const content = symbol?.type === "object" ? "data" : mark.content;
    return { end: owner ? end : this.#nextFunction(address, end), content, owner };
  }

  /** Where the unwind table starts a function between `address` and `end`, or `end`. */
  #nextFunction(address: bigint, end: bigint): bigint {
    let probe = address - address % PROBE_BYTES + PROBE_BYTES;
    for (let count = 0; count < MOST_PROBES && probe < end; count++, probe += PROBE_BYTES) {
      const start = this.#inside.functionBounds(probe)?.address;
      if (start !== undefined && start > address) return start;
    }
    return end;
  }
}

/** Reads ahead, up to `end`, so that a run of small functions takes one read. */
function windowed(
  end: bigint,
  read: (address: bigint, length: number) => Uint8Array,
): (address: bigint, length: number) => Uint8Array {
  let [start, window]: [bigint, Uint8Array] = [0n, new Uint8Array()];
  return (address, length) => {
    if (address < start || Number(address - start) + length > window.length) {
      const wanted = Math.min(Number(end - address), WINDOW_BYTES + LONGEST_INSTRUCTION);
      // A copy, since each instruction's `bytes` is a view of it that the caller may change.
      [start, window] = [address, read(address, wanted).slice()];
    }
    return window.subarray(Number(address - start), Number(address - start) + length);
  };
}

/** Code is decoded at its link address, where its tables apply, and then moved to where it runs. */
export function moveInstructions(batch: readonly DraftInstruction[], bias: bigint): void {
  const moved = (address: bigint) => BigInt.asUintN(64, address + bias);
  for (const instruction of batch) {
    const { target, operands } = instruction;
    instruction.address = moved(instruction.address);
    if (target === null) continue;
    instruction.target = moved(target);
    if (instruction.kind !== "plain" && !instruction.isIndirect && operands.endsWith(hex(target))) {
      instruction.operands = operands.slice(0, -hex(target).length) + hex(instruction.target);
    }
  }
}
