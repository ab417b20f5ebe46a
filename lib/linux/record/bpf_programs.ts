/**
 * Keeps the BPF programs that a recording's samples may be in, with their code, line info and BTF, as perf does.
 * The kernel reports a program that a recorded process loads. Any other program is looked for only once a sample
 * has a kernel address that nothing else accounts for, so a recording holds no program that it does not need.
 */
import { Btf } from "../../btf/btf.ts";
import type { AddressRange } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { concatBytes } from "../../bytes/source.ts";
import { SAMPLE } from "../../recording/perf/attributes.ts";
import { INFO, type RawProgramInfo } from "../../recording/stream/bpf_programs.ts";
import { FEATURE } from "../../recording/perf/metadata.ts";
import { RECORD } from "../../recording/perf/side_records.ts";
import { bpfLoadRecord, kernelSymbolRecord, u32s, u64s } from "../../recording/perf/write/records.ts";
import { type KernelSymbolEvent, MODE, MODE_MASK } from "../../recording/stream/events.ts";
import { describeProgram, programIdsAfter, readBtf, RECORDED_ARRAYS } from "../sys/bpf_info.ts";

const PROGRAM_LOADED = 1;
const SYMBOL_REMOVED = 1;
/** The 8-byte fields that a sample may have before its call chain. */
const BEFORE_CHAIN = [
  "identifier",
  "ip",
  "tid",
  "time",
  "address",
  "id",
  "streamId",
  "cpu",
  "period",
] as const;
/** A call chain's entry of this value or more is a PERF_CONTEXT_ mark, which says whose addresses follow. */
const FIRST_MARK = 2n ** 64n - 4095n;
const KERNEL_HALF = 2n ** 63n;

const covers = (address: bigint) => ({ start, end }: AddressRange) => start <= address && address < end;
const rangeOf = ({ start, size }: KernelSymbolEvent) => ({ start, end: start + BigInt(size) });

export class RecordedBpfPrograms {
  readonly #programs = new Map<number, RawProgramInfo>();
  readonly #btf = new Map<number, Uint8Array>();
  /** The kernel code that has a name, by its start. */
  readonly #named = new Map<bigint, AddressRange>();
  /** The address ranges of the programs that were listed but are not in the recording yet, by program id. */
  readonly #listed = new Map<number, AddressRange[]>();
  /** The programs that were found by listing. The kernel does not report their unloading. */
  readonly #found = new Map<number, KernelSymbolEvent[]>();
  readonly #checked = new Set<bigint>();
  #unknown: bigint[] = [];
  #lastListed = 0;

  /** `kernelCode` has the kernel itself, and then its modules and trampolines. */
  constructor(readonly kernelCode: readonly AddressRange[]) {
    for (const range of kernelCode) this.#named.set(range.start, range);
  }

  noteSideRecord(type: number, view: DataView, offset: number): void {
    if (type === RECORD.bpf && view.getUint16(offset + 8, true) === PROGRAM_LOADED) {
      this.#keep(view.getUint32(offset + 12, true));
    } else if (type === RECORD.ksymbol && !(view.getUint16(offset + 22, true) & SYMBOL_REMOVED)) {
      const start = view.getBigUint64(offset + 8, true);
      this.#named.set(start, { start, end: start + BigInt(view.getUint32(offset + 16, true)) });
    }
  }

  noteSample(view: DataView, offset: number, sampleType: number): void {
    if ((view.getUint16(offset + 4, true) & MODE_MASK) !== MODE.kernel) return;
    this.#noteAddress(view.getBigUint64(offset + (sampleType & SAMPLE.identifier ? 16 : 8), true));
    if (!(sampleType & SAMPLE.callChain)) return;
    const chain = offset + 8 + 8 * BEFORE_CHAIN.filter((field) => sampleType & SAMPLE[field]).length;
    for (let index = view.getUint32(chain, true); index > 0; index--) {
      this.#noteAddress(view.getBigUint64(chain + 8 * index, true));
    }
  }

  /**
   * Records that name the programs in which the samples noted so far lie. Write them before those samples.
   */
  recordsBefore(): Uint8Array {
    if (this.#unknown.length === 0) return new Uint8Array();
    for (const id of programIdsAfter(this.#lastListed)) {
      const program = this.#programs.has(this.#lastListed = id)
        ? undefined
        : describeProgram(id, ["addresses", "lengths"]);
      if (program) this.#listed.set(id, Array.from(program.symbols(), rangeOf));
    }
    const unknown = this.#unknown;
    this.#unknown = [];
    const sampled = [...this.#listed].filter(([, ranges]) =>
      unknown.some((address) => ranges.some(covers(address)))
    );
    return concatBytes(sampled.flatMap(([id]) => this.#announce(id)));
  }

  /**
   * Records that remove the programs which were found by listing and have since been unloaded, because
   * another program may get their addresses. Write them after the samples up to `time`.
   */
  recordsAfter(time: bigint): Uint8Array {
    const ended = [...this.#found].filter(([id]) => programIdsAfter(id - 1).next().value !== id);
    return concatBytes(ended.flatMap(([id, symbols]) => {
      this.#found.delete(id);
      this.#checked.clear();
      for (const { start } of symbols) this.#named.delete(start);
      return symbols.map((symbol) => kernelSymbolRecord({ ...symbol, isRemoved: true }, time));
    }));
  }

  /** The feature sections, each with its bit. */
  features(): [number, Uint8Array][] {
    if (this.#programs.size === 0) return [];
    const programs = [...this.#programs.values()].flatMap((
      { info, mask, data },
    ) => [u32s(info.data.length, data.data.length), u64s(mask), info.data, data.data]);
    const btf = [...this.#btf].flatMap(([id, bytes]) => [u32s(id, bytes.length), bytes]);
    return [
      [FEATURE.bpfPrograms, concatBytes([u32s(this.#programs.size), ...programs])],
      [FEATURE.bpfBtf, concatBytes([u32s(this.#btf.size), ...btf])],
    ];
  }

  #noteAddress(address: bigint): void {
    const [kernel] = this.kernelCode;
    if (address < KERNEL_HALF || address >= FIRST_MARK || (address >= kernel.start && address < kernel.end)) {
      return;
    }
    if (this.#checked.has(address)) return;
    if (this.#checked.size >= LIMITS.records) this.#checked.clear();
    this.#checked.add(address);
    if (!this.#named.values().some(covers(address))) this.#unknown.push(address);
  }

  #keep(id: number): RawProgramInfo | undefined {
    const program = describeProgram(id, RECORDED_ARRAYS);
    if (!program) return undefined;
    this.#programs.set(id, program);
    const btf = program.btfId && !this.#btf.has(program.btfId) ? readBtf(program.btfId) : undefined;
    if (btf) this.#btf.set(program.btfId, btf);
    return program;
  }

  /** The records that the kernel would have given when the program was loaded. */
  #announce(id: number): Uint8Array[] {
    this.#listed.delete(id);
    const program = this.#keep(id);
    if (!program) return [];
    const bytes = this.#btf.get(program.btfId);
    const btf = bytes && unlessUnreachable(() => new Btf(bytes));
    const nameOf = (index: number) => {
      if (!btf || index >= program.count("functions")) return undefined;
      // struct bpf_func_info has the function's first instruction, and then its type.
      const record = program.element("functions", index);
      const [, type] = [record.u32(), record.u32()];
      return btf.findType(type)?.name ?? undefined;
    };
    const symbols = [...program.symbols(nameOf)];
    this.#found.set(id, symbols);
    for (const symbol of symbols) this.#named.set(symbol.start, rangeOf(symbol));
    return [
      ...symbols.map((symbol) => kernelSymbolRecord(symbol)),
      bpfLoadRecord(id, program.info.seek(INFO.tag).bytes(8)),
    ];
  }
}
