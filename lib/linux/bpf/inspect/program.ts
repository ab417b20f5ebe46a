import { PROGRAM_TYPES } from "../../../bpf/abi/kernel_names.ts";
import type { BpfCode } from "../../../bpf/code/code.ts";
import { BpfObject } from "../../../bpf/object.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { printsAsSummary } from "../../../bytes/summary.ts";
import { bytesToHex } from "../../../bytes/text.ts";
import type { ListedInstruction } from "../../../dso/code/listing.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import { INFO } from "../../../recording/stream/bpf_programs.ts";
import { type ArrayName, readProgramInfo } from "../../sys/bpf_info.ts";
import type { Descriptor } from "../../sys/libc.ts";
import { functionsOf, linesOf, machineCode, rewrittenCode } from "./code.ts";
import { type BpfLinkInfo, linksById } from "./links.ts";
import { type BpfMapInfo, mapInfoById } from "./maps.ts";
import { type BpfProgramMatch, matchProgram } from "./match.ts";
import { allIds, btfById, factsOf, heldBy } from "./objects.ts";

/** What the kernel says of a loaded program. */
export interface BpfProgramInfo {
  readonly id: number;
  /** The whole name if the program has BTF, and otherwise its first 15 characters. */
  readonly name: string;
  /** As bpftool spells it, such as `xdp`. */
  readonly type: string;
  /** The kernel's hash of the instructions as they were given to it. */
  readonly tag: string;
  /** When it was loaded, in ISO 8601, and by which user. */
  readonly loadedAt: string;
  readonly uid: number;
  readonly isGplCompatible: boolean;
  /** The number of instructions after the verifier rewrote them. */
  readonly instructionCount: number;
  /** 0 if the program is interpreted. */
  readonly jitBytes: number;
  readonly memoryBytes: number;
  /** How many instructions the verifier went through. Null before Linux 5.16. */
  readonly instructionsProcessed: number | null;
  /** The kernel counts runs and their time only while kernel.bpf_stats_enabled is set, or a tool asks it to. */
  readonly runCount: number;
  readonly runNanoseconds: number;
  /** Runs that were skipped because the program was already running on that CPU. */
  readonly recursionMisses: number;
  readonly mapIds: readonly number[];
  readonly btfId: number | null;
}

/** More offsets in struct bpf_prog_info. */
const FIELD = {
  jitBytes: 16,
  instructionBytes: 20,
  loadTime: 40,
  uid: 48,
  flags: 84,
  runTime: 192,
  processed: 216,
};
const NAME_CHARACTERS = 15;

/**
 * A program that any loader put into the kernel, opened with `openBpfProgram`. It keeps the program loaded until
 * it is disposed.
 *
 * @example
 * using program = openBpfProgram(42); console.log(program.code().disassemble({ source: true }))
 */
export class KernelBpfProgram implements Disposable {
  readonly #descriptor: Descriptor;

  /** @internal */
  constructor(descriptor: Descriptor) {
    this.#descriptor = descriptor;
  }

  /** The program's facts. Each use asks the kernel again, so the run statistics are current. */
  get info(): BpfProgramInfo {
    const program = this.#read("maps", "functions");
    const { info, btfId } = program;
    const [word, count] = [(at: number) => info.seek(at).u32(), (at: number) => Number(info.seek(at).u64())];
    const short = info.seek(INFO.name).paddedString(16);
    const whole = short.length === NAME_CHARACTERS
      ? functionsOf(program, btfById(btfId))[0]?.name
      : undefined;
    const bootTime = Date.now() - parseFloat(textOf(hostAt(), "/proc/uptime") ?? "0") * 1000;
    return {
      id: word(INFO.id),
      name: whole?.startsWith(short) ? whole : short,
      type: PROGRAM_TYPES[word(0)] ?? String(word(0)),
      tag: bytesToHex(info.seek(INFO.tag).bytes(8)),
      loadedAt: new Date(bootTime + count(FIELD.loadTime) / 1e6).toISOString().replace(/\.\d+/, ""),
      uid: word(FIELD.uid),
      isGplCompatible: (word(FIELD.flags) & 1) === 1,
      instructionCount: word(FIELD.instructionBytes) / 8,
      jitBytes: word(FIELD.jitBytes),
      memoryBytes: Number(factsOf(this.#descriptor.fd).memlock ?? 0),
      instructionsProcessed: word(FIELD.processed) || null,
      runCount: count(FIELD.runTime + 8),
      runNanoseconds: count(FIELD.runTime),
      recursionMisses: count(FIELD.runTime + 16),
      mapIds: Array.from(
        { length: program.count("maps") },
        (_, index) => program.element("maps", index).u32(),
      ),
      btfId: btfId || null,
    };
  }

  /** The maps that the program uses. `openBpfMap` opens one by its id. */
  maps(): BpfMapInfo[] {
    return this.info.mapIds.flatMap((id) => mapInfoById(id) ?? []);
  }

  /**
   * The links that attach the program. Every link on the machine is looked at, or with `pid` only those of that
   * process. A program that was attached without a link, as `ip link` and `tc filter` do it, has none.
   */
  links(options: { readonly pid?: number } = {}): BpfLinkInfo[] {
    return linksById(options.pid === undefined ? allIds("link") : heldBy(options.pid).link, this.info.id);
  }

  /** The instructions as the verifier rewrote them, with source lines, and with helpers and maps named. */
  code(): BpfCode {
    const program = this.#read("instructions", "code", "functions", "lines");
    return rewrittenCode(this.info.name, program, btfById(program.btfId));
  }

  /** The machine code that the JIT made, at its addresses in the kernel, with source lines and named targets. */
  jitCode(): ListedInstruction[] {
    const { name, jitBytes } = this.info;
    if (jitBytes === 0) {
      throw new ObjscopeError(
        "not-found",
        `${name} has no machine code: it is interpreted, or this user may not see it`,
      );
    }
    const program = this.#read("code", "addresses", "lengths", "functions", "lines", "lineAddresses");
    return machineCode(name, program, btfById(program.btfId));
  }

  /**
   * Which program of an object file this is, or null if none has its instructions or its name.
   *
   * @example
   * openBpfProgram(42).matchIn(openBpf("filter.bpf.o"))
   */
  matchIn(object: BpfObject): BpfProgramMatch | null {
    if (!(object instanceof BpfObject)) {
      throw new ObjscopeError("usage", "Cannot match against that: expected the result of openBpf");
    }
    const lines = () => {
      const program = this.#read("lines");
      return linesOf(program, btfById(program.btfId));
    };
    return matchProgram({ ...this.info, lines }, object);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    const { id, name, type, instructionCount } = this.info;
    return `KernelBpfProgram ${id} ${name}: ${type}, ${instructionCount} instructions`;
  }

  /** @internal */
  toJSON(): unknown {
    return this.info;
  }

  /** Closes the handle. The program stays for as long as anything else holds it. */
  [Symbol.dispose](): void {
    this.#descriptor[Symbol.dispose]();
  }

  #read(...arrays: ArrayName[]) {
    const program = readProgramInfo(this.#descriptor, arrays);
    if (program) return program;
    throw new ObjscopeError("io", "the kernel does not describe this BPF program");
  }
}
