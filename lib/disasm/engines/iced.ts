// iced-x86's WebAssembly module, called directly. The package's JavaScript wrapper takes longer to load than
// most listings take to decode, and it reads the module from a path that an executable does not have.
import { ObjscopeError } from "../../bytes/error.ts";
import { decodeText, encodeText } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { readEngine } from "../../host/engines.ts";
import type { DecodeContext } from "../decode.ts";
import {
  byteDirective,
  type DraftInstruction,
  draftInstruction,
  type InstructionKind,
  type Syntax,
} from "../instruction.ts";
import type { MemoryAccess } from "../memory_access.ts";

/** Arguments are pointers and numbers. A function with a compound result writes it to its first argument. */
type Exports =
  & Record<string, (...values: (number | bigint)[]) => number>
  & Record<
    `instruction_${"nearBranchTarget" | "ipRelMemoryAddress" | "memoryDisplacement" | "nextIP"}`,
    (pointer: number) => bigint
  >
  & { memory: WebAssembly.Memory };

/** By iced's FlowControl. */
const KINDS: readonly InstructionKind[] = ["plain", "jump", "jump", "branch", "return", "call", "call"];
const FLOW = { next: 0, indirectJump: 2, indirectCall: 6, transaction: 8 };
const OPERAND = { nearBranch16: 1, nearBranch64: 3, immediate32: 9, immediate64: 10, immediate32to64: 14 };
const REGISTER = { eip: 69, rip: 70, fs: 75, gs: 76 };
/** By iced's OpAccess. */
const ACCESSES = [null, "read", "read", "write", "write", "read-write", "read-write"] as const;
const TAB = 9;

class Iced {
  readonly wasm: Exports;
  /** The one instruction that every call decodes into. */
  readonly instruction: number;
  /** Room for a compound result. */
  readonly result: number;
  /** The pointers of the last list that the module returned. */
  list: number[] = [];
  readonly #formatters: Partial<Record<Syntax, number>> = {};
  #bytes: Uint8Array = new Uint8Array();
  #words: Uint32Array = new Uint32Array();

  constructor() {
    const module = new WebAssembly.Module(readEngine("iced.wasm"));
    const imports = Object.fromEntries(
      WebAssembly.Module.imports(module).map(({ name }) => [name, this.#import(name)]),
    );
    this.wasm = new WebAssembly.Instance(module, { __wbindgen_placeholder__: imports }).exports as Exports;
    this.instruction = this.wasm.instruction_new();
    this.result = this.wasm.__wbindgen_malloc(16, 8);
  }

  /** The module's memory. Growing it empties the old views. */
  get bytes(): Uint8Array {
    return this.#bytes.length > 0 ? this.#bytes : this.#bytes = new Uint8Array(this.wasm.memory.buffer);
  }

  resultWord(index: number): number {
    if (this.#words.length === 0) this.#words = new Uint32Array(this.wasm.memory.buffer);
    return this.#words[(this.result >>> 2) + index];
  }

  /** A copy in the module's memory, which the function that is given it frees. */
  pass(bytes: Uint8Array): [number, number] {
    const pointer = this.wasm.__wbindgen_malloc(bytes.length, 1);
    this.bytes.set(bytes, pointer);
    return [pointer, bytes.length];
  }

  openDecoder(bits: number, bytes: Uint8Array, address: bigint): number {
    this.wasm.decoder_new(this.result, bits, ...this.pass(bytes), 0);
    const decoder = this.resultWord(0);
    this.wasm.decoder_set_ip(decoder, address);
    return decoder;
  }

  formatter(syntax: Syntax): number {
    return this.#formatters[syntax] ??= this.#newFormatter(syntax);
  }

  registerName(register: number): string | null {
    if (register === 0) return null;
    this.wasm.formatter_formatRegister(this.result, this.formatter("intel"), register);
    const [start, length] = [this.resultWord(0), this.resultWord(1)];
    const name = decodeText(this.bytes.subarray(start, start + length));
    this.wasm.__wbindgen_free(start, length, 1);
    return name;
  }

  /** Writes numbers as objdump does, and a tab between the mnemonic and the operands. */
  #newFormatter(syntax: Syntax): number {
    const { wasm } = this;
    wasm.formatter_new(this.result, syntax === "att" ? 0 : 1);
    const formatter = this.resultWord(0);
    const settings = {
      tabSize: 1,
      uppercaseHex: 0,
      smallHexNumbersInDecimal: 0,
      addLeadingZeroToHexNumbers: 0,
      branchLeadingZeros: 0,
      showBranchSize: 0,
      showZeroDisplacements: 1,
      ripRelativeAddresses: 1,
      memorySizeOptions: Number(syntax === "intel"),
    };
    for (const [name, value] of Object.entries(settings)) wasm[`formatter_set_${name}`](formatter, value);
    wasm.formatter_set_hexPrefix(formatter, ...this.pass(encodeText("0x")));
    wasm.formatter_set_hexSuffix(formatter, ...this.pass(new Uint8Array()));
    return formatter;
  }

  /** The module builds its lists through calls to JavaScript. The names end in a hash. */
  #import(name: string): (...values: number[]) => number {
    if (name === "__wbg_usedmemory_new") return (pointer) => this.list.push(pointer);
    if (name !== "__wbindgen_throw") return () => 0;
    return (start, length) => {
      const cause = decodeText(this.bytes.subarray(start, start + length));
      throw new ObjscopeError("unsupported", `the x86 decoder failed: ${cause}`);
    };
  }
}

let loaded: Iced | undefined;
let text: ByteWriter | undefined;

/** Decodes the instructions that start in the first `stop` bytes. */
export function decodeX86(
  bits: number,
  bytes: Uint8Array,
  address: bigint,
  stop: number,
  { syntax = "att", isAddress }: DecodeContext,
): DraftInstruction[] {
  const iced = loaded ??= new Iced();
  const { wasm, instruction, result } = iced;
  const formatter = iced.formatter(syntax);
  const decoder = iced.openDecoder(bits, bytes, address);
  const drafts: DraftInstruction[] = [];
  // The batch's text is turned into one string, since each call of TextDecoder costs as much as an instruction.
  const output = text ??= new ByteWriter();
  const ends: number[] = [];
  output.length = 0;
  for (let at = 0; at < stop;) {
    const here = BigInt.asUintN(64, address + BigInt(at));
    wasm.decoder_decodeOut(decoder, instruction);
    if (wasm.instruction_isInvalid(instruction)) {
      drafts.push(byteDirective(here, bytes.subarray(at, ++at), "unknown"));
      ends.push(output.length, output.length);
      wasm.decoder_set_position(result, decoder, at);
      wasm.decoder_set_ip(decoder, here + 1n);
      continue;
    }
    const flow = wasm.instruction_flowControl(instruction);
    const end = at + wasm.instruction_length(instruction);
    const draft = draftInstruction(here, bytes.subarray(at, end), KINDS[flow] ?? "plain");
    if (flow !== FLOW.next) addDestination(iced, draft, flow);
    if (wasm.instruction_isIpRelMemoryOperand(instruction)) {
      draft.target = BigInt.asUintN(64, wasm.instruction_ipRelMemoryAddress(instruction));
    } else if (isAddress && draft.size > 4) draft.target ??= absoluteAddress(iced, isAddress);
    wasm.formatter_format(result, formatter, instruction);
    ends.push(takeText(iced, output), output.length);
    drafts.push(draft);
    at = end;
  }
  wasm.__wbg_decoder_free(decoder);
  const all = decodeText(output.written());
  for (let index = 0, start = 0; index < drafts.length; start = ends[2 * index++ + 1]) {
    const tab = ends[2 * index];
    if (tab === start) continue;
    const draft = drafts[index];
    // iced adds a size to `call *8(%rax)`, which objdump leaves out.
    draft.mnemonic = draft.isIndirect
      ? all.slice(start, tab).replace(/(call|jmp)[lq]$/, "$1")
      : all.slice(start, tab);
    draft.operands = all.slice(tab + 1, ends[2 * index + 1]);
  }
  return drafts;
}

/** Moves the string that the module returned to `output`, and returns where its mnemonic ends there. */
function takeText(iced: Iced, output: ByteWriter): number {
  const start = iced.resultWord(0);
  const length = iced.resultWord(1);
  output.reserve(length);
  const memory = iced.bytes;
  const { buffer } = output;
  let tab = output.length + length;
  for (let from = start, to = output.length; from < start + length; from++, to++) {
    if ((buffer[to] = memory[from]) === TAB) tab = to;
  }
  output.length += length;
  iced.wasm.__wbindgen_free(start, length, 1);
  return tab;
}

function addDestination({ wasm, instruction }: Iced, draft: DraftInstruction, flow: number): void {
  const operand = wasm.instruction_op0Kind(instruction);
  if (flow === FLOW.indirectJump || flow === FLOW.indirectCall) draft.isIndirect = true;
  else if (operand >= OPERAND.nearBranch16 && operand <= OPERAND.nearBranch64) {
    draft.target = BigInt.asUintN(64, wasm.instruction_nearBranchTarget(instruction));
    if (flow === FLOW.transaction) draft.kind = "branch";
  } else if (draft.kind === "call" && wasm.instruction_opCount(instruction) === 0) {
    // iced counts syscall and vmcall as calls.
    draft.kind = "plain";
  }
}

/** The displacement or constant of the last instruction, if `isAddress` takes it for an address. */
function absoluteAddress(iced: Iced, isAddress: NonNullable<DecodeContext["isAddress"]>): bigint | null {
  const { wasm, instruction, result } = iced;
  const displacement = BigInt.asUintN(64, wasm.instruction_memoryDisplacement(instruction));
  if (displacement !== 0n && wasm.instruction_memoryDisplSize(instruction) >= 4) {
    const isPerCpu = wasm.instruction_segmentPrefix(instruction) === REGISTER.gs;
    const hasBase = wasm.instruction_memoryBase(instruction) !== 0;
    const use = hasBase ? "immediate" : isPerCpu ? "per-cpu" : "memory";
    if (isAddress(displacement, use)) return displacement;
  }
  const last = wasm.instruction_opCount(instruction) - 1;
  const kind = last === 0 ? wasm.instruction_op0Kind(instruction) : wasm.instruction_op1Kind(instruction);
  const isWide = kind === OPERAND.immediate32 || kind === OPERAND.immediate64 ||
    kind === OPERAND.immediate32to64;
  if (last < 0 || last > 1 || !isWide) return null;
  wasm.instruction_immediate(result, instruction, last);
  const value = BigInt(iced.resultWord(1)) << 32n | BigInt(iced.resultWord(0));
  return isAddress(value, "immediate") ? value : null;
}

/** The memory that the instruction in `bytes` uses, the stack and string operands included. */
export function x86Accesses(bits: number, bytes: Uint8Array, address: bigint): MemoryAccess[] {
  const iced = loaded ??= new Iced();
  const { wasm, instruction } = iced;
  const decoder = iced.openDecoder(bits, bytes, address);
  wasm.decoder_decodeOut(decoder, instruction);
  wasm.__wbg_decoder_free(decoder);
  const factory = wasm.instructioninfofactory_new();
  const info = wasm.instructioninfofactory_info(factory, instruction);
  iced.list = [];
  wasm.instructioninfo_usedMemory(info);
  const accesses = iced.list.flatMap((used): MemoryAccess[] => {
    const access = ACCESSES[wasm.usedmemory_access(used)];
    const segment = wasm.usedmemory_segment(used);
    const base = wasm.usedmemory_base(used);
    const index = iced.registerName(wasm.usedmemory_index(used));
    // The linker merged this getter with an identical one.
    const displacement = wasm.instruction_nextIP(used);
    const isAbsolute = base === 0 || base === REGISTER.rip || base === REGISTER.eip;
    const record = access && {
      access,
      // A repeated string instruction has no size of its own, so the size of one element is given.
      size: wasm.memorysizeext_size(wasm.usedmemory_memorySize(used)) ||
        wasm.memorysizeext_size(wasm.instruction_memorySize(instruction)) || null,
      base: isAbsolute ? null : iced.registerName(base),
      index,
      scale: index ? wasm.usedmemory_scale(used) : 1,
      indexExtension: null,
      displacement: isAbsolute && !index
        ? BigInt.asUintN(bits, displacement)
        : BigInt.asIntN(bits, displacement),
      segment: segment === REGISTER.fs ? "fs" : segment === REGISTER.gs ? "gs" : null,
    };
    wasm.__wbg_usedmemory_free(used);
    return record ? [record] : [];
  });
  wasm.__wbg_instructioninfo_free(info);
  wasm.__wbg_instructioninfofactory_free(factory);
  return accesses;
}
