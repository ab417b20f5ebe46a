// Capstone's WebAssembly module, called directly, because the package's JavaScript wrapper loads only
// asynchronously. The module's names are shortened at build time, so they hold for the pinned version alone.
import { hex } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { viewOf } from "../../bytes/source.ts";
import { decodeText } from "../../bytes/text.ts";
import { readEngine } from "../../host/engines.ts";
import type { Cpu, InstructionSet } from "../cpu.ts";
import { byteDirective, type DraftInstruction, draftInstruction } from "../instruction.ts";

const EXPORTS = { start: "e", open: "j", disassemble: "m", newInstruction: "o", next: "p", malloc: "z" };
type Api = Record<keyof typeof EXPORTS, (...values: (number | bigint)[]) => number>;

/** cs_arch. */
const ARCHITECTURES: Partial<Record<InstructionSet, number>> = {
  arm: 0,
  thumb: 0,
  arm64: 1,
  mips: 2,
  powerpc: 4,
  s390: 6,
  riscv: 15,
};
/** cs_mode. */
const MODE = {
  bits32: 4,
  bits64: 8,
  thumb: 16,
  armV8: 64,
  mipsR6: 64,
  rv32: 1,
  rv64: 2,
  rvc: 4,
  big: 1 << 31,
};
/** Offsets in cs_insn. */
const FIELD = { size: 16, mnemonic: 42, operands: 74 };
const CODE_BYTES = 1 << 16;
/** The bits of a PowerPC branch's BO field that say to ignore the condition and CTR. */
const BRANCH_ALWAYS = 0b10100;

interface Decoder {
  readonly handle: number;
  readonly instruction: number;
}

class Capstone {
  readonly api: Api;
  /** The views stay valid, since the module is never allowed more memory than it starts with. */
  readonly bytes: Uint8Array;
  readonly view: DataView;
  readonly code: number;
  /** The code pointer, length and address that `next` advances. */
  readonly cursor: number;
  readonly #decoders = new Map<string, Decoder>();

  constructor() {
    const fail = () => {
      throw new ObjscopeError("unsupported", "the instruction decoder failed on this code");
    };
    const module = new WebAssembly.Module(readEngine("capstone.wasm"));
    const { exports } = new WebAssembly.Instance(module, { a: { a: fail, b: () => 0, c: fail } });
    this.api = Object.fromEntries(
      Object.entries(EXPORTS).map(([name, short]) => [name, exports[short]]),
    ) as Api;
    this.api.start();
    const { buffer } = exports.d as WebAssembly.Memory;
    this.bytes = new Uint8Array(buffer);
    this.view = new DataView(buffer);
    this.code = this.api.malloc(CODE_BYTES);
    this.cursor = this.api.malloc(16);
  }

  decoder(set: InstructionSet, mode: number): Decoder {
    const key = `${set} ${mode}`;
    if (!this.#decoders.has(key)) {
      this.api.open(ARCHITECTURES[set]!, mode, this.cursor);
      const handle = this.view.getUint32(this.cursor, true);
      this.#decoders.set(key, { handle, instruction: this.api.newInstruction(handle) });
    }
    return this.#decoders.get(key)!;
  }

  decode({ handle, instruction }: Decoder, at: number, length: number, address: bigint): boolean {
    const { view, cursor } = this;
    view.setUint32(cursor, this.code + at, true);
    view.setUint32(cursor + 4, length, true);
    view.setBigUint64(cursor + 8, address, true);
    return this.api.next(handle, cursor, cursor + 4, cursor + 8, instruction) !== 0;
  }

  text(pointer: number): string {
    return decodeText(this.bytes.subarray(pointer, this.bytes.indexOf(0, pointer))).trim();
  }
}

/** The modes to try in turn. Armv8 dropped some coprocessor instructions, and added others. */
function modesOf({ set, bits, isLittle, isRelease6 }: Cpu): number[] {
  const order = isLittle ? 0 : MODE.big;
  const width = bits === 64 ? MODE.bits64 : MODE.bits32;
  switch (set) {
    case "arm":
      return [order, order | MODE.armV8];
    case "thumb":
      return [order | MODE.thumb | MODE.armV8, order | MODE.thumb];
    case "riscv":
      return [MODE.rvc | (bits === 64 ? MODE.rv64 : MODE.rv32)];
    case "mips":
      return [order | width | (isRelease6 ? MODE.mipsR6 : 0)];
    case "powerpc":
      return [order | width];
    default:
      return [order];
  }
}

/** Each CPU's encoding gives an instruction's length, so one that is too new to decode costs only itself. */
function encodedLength({ set, isLittle }: Cpu, bytes: Uint8Array, at: number): number {
  switch (set) {
    case "thumb":
      return bytes[at + Number(isLittle)] >= 0xe8 ? 4 : 2;
    case "riscv":
      return (bytes[at] & 3) !== 3
        ? 2
        : (bytes[at] & 0x3f) === 0x1f
        ? 6
        : (bytes[at] & 0x7f) === 0x3f
        ? 8
        : 4;
    case "s390":
      return [2, 4, 4, 6][bytes[at] >> 6];
    case "powerpc":
      // Primary opcode 1 is Power10's prefix.
      return bytes[at + (isLittle ? 3 : 0)] >> 2 === 1 ? 8 : 4;
    default:
      return 4;
  }
}

let loaded: Capstone | undefined;

/** Decodes the instructions that start in the first `stop` bytes. `isStart` says that no earlier code leads here. */
export function decodeWithCapstone(
  cpu: Cpu,
  bytes: Uint8Array,
  address: bigint,
  stop: number,
  isStart: boolean,
): DraftInstruction[] {
  const capstone = loaded ??= new Capstone();
  const decoders = modesOf(cpu).map((mode) => capstone.decoder(cpu.set, mode));
  // A handle remembers an open IT block from one call of `next` to another, and only `disassemble` forgets it.
  if (isStart && cpu.set === "thumb") {
    for (const { handle } of decoders) {
      capstone.api.disassemble(handle, capstone.code, 0, 0n, 1, capstone.cursor);
    }
  }
  capstone.bytes.set(bytes, capstone.code);
  const drafts: DraftInstruction[] = [];
  for (let at = 0; at < stop; at += drafts.at(-1)!.size) {
    const here = BigInt.asUintN(64, address + BigInt(at));
    const own = bytes.subarray(at, at + encodedLength(cpu, bytes, at));
    const decoder = decoders.find((each) => capstone.decode(each, at, own.length, here));
    if (!decoder || capstone.view.getUint16(decoder.instruction + FIELD.size, true) !== own.length) {
      drafts.push(byteDirective(here, own, "unknown"));
      continue;
    }
    const draft = draftInstruction(here, own, "plain");
    draft.mnemonic = capstone.text(decoder.instruction + FIELD.mnemonic);
    draft.operands = capstone.text(decoder.instruction + FIELD.operands);
    if (cpu.set === "powerpc" && draft.mnemonic.startsWith("bd")) correctBranchAlways(draft, cpu);
    drafts.push(draft);
  }
  return drafts;
}

/**
 * Capstone takes a PowerPC `bc` whose BO field says "always" for one that counts CTR down. `bcl 20, 31` is how
 * position-independent code learns its own address.
 */
function correctBranchAlways(draft: DraftInstruction, { isLittle }: Cpu): void {
  const word = viewOf(draft.bytes).getUint32(0, isLittle);
  const [options, bit] = [word >> 21 & 31, word >> 16 & 31];
  if ((options & BRANCH_ALWAYS) !== BRANCH_ALWAYS) return;
  draft.mnemonic = draft.mnemonic.replace(/^bdn?z|[+-]$/g, (part) => part.length > 1 ? "bc" : "");
  // Capstone leaves out the target of a branch to itself.
  const target = draft.operands || (word >>> 26 === 16 ? hex(draft.address) : "");
  draft.operands = `${options}, ${bit}${target && ", "}${target}`;
}
