import { hex } from "../../bytes/address.ts";
import { addWarning } from "../../bytes/error.ts";
import { printsAsSummary } from "../../bytes/summary.ts";
import { type Dso, internalsOf, type SymbolMatch } from "../../dso/dso.ts";
import type { Location, Trust } from "../../dso/location.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { isSameBuildId } from "../../dso/search/search.ts";
import { pathInRoot } from "../../dso/search/scope.ts";
import { judgeTrust } from "../../dso/trust.ts";
import { openHost } from "../../host/host.ts";
import { Image } from "../dso_cache.ts";
import type { Syntax } from "../../disasm/instruction.ts";
import { architectureIn, decodeCodeLine, type DecodedCode, dumpIn } from "./code_line.ts";
import {
  type FrameText,
  looksLikeBareFrame,
  parseFrames,
  parseKernelIdentity,
  plainText,
} from "./frame_text.ts";
import { GoTraceback } from "./go_traceback.ts";
import { withKernelSize } from "../kernel/sizes.ts";
import { ReportBinaries } from "./report_binaries.ts";
import type { Space } from "../space.ts";

const BASE_NAME_ADVICE = "The report gives no folder: name its program with -e.";

/** Options of `openDecoder`. */
export interface DecoderOptions extends SearchOptions {
  /** The program, vmlinux or module that the report is about, or a space that maps its binaries. */
  readonly target?: Dso | Space;
  /** Treat a bare `path+0xoffset` as a return address, which is looked up one byte earlier. */
  readonly returnAddresses?: boolean;
}

/** One frame that a line of a report mentions. */
export interface DecodedFrame {
  /** The frame as the report spells it. */
  readonly text: string;
  readonly format: "kernel" | "glibc" | "sanitizer" | "android" | "offset" | "go";
  readonly dso: string;
  /** The address is a return address, so it was looked up one byte earlier, in the call. */
  readonly isReturnAddress: boolean;
  /** Where the frame is, in link addresses: several places if its name is ambiguous, none with a `problem`. */
  readonly locations: readonly Location[];
  readonly problem: string | null;
}

/**
 * Opens a decoder for backtraces in text. It reads kernel oopses, glibc backtraces, sanitizer reports,
 * Go panics, Android tombstones and `path+0xoffset`.
 *
 * @example
 * openDecoder().decode("/bin/ls(+0x4031)[0x55d0c8a04031]")
 */
export function openDecoder(options: DecoderOptions = {}): Decoder {
  const host = openHost(options.root);
  for (const path of [options.vmlinux, options.kallsyms]) if (path) host.open(pathInRoot(path, options.root));
  return new Decoder(options);
}

/**
 * Symbolizes the backtraces in a crash report. Pass the lines to `decode` in order, because a line can affect
 * how later ones are read.
 */
export class Decoder {
  /** The problems found so far, each listed once, including the warnings of the binaries that were read. */
  readonly warnings: string[] = [];
  readonly #binaries: ReportBinaries;
  readonly #returnAddresses: boolean;
  readonly #images = new WeakMap<Dso, Image>();
  /** The instruction that was running. A kernel's call trace may list it again. */
  #running: string | undefined;
  #isAfterSignalFrame = false;
  #undecodedLines = 0;
  readonly #go = new GoTraceback();
  /** The CPU of the report, and where it trapped, for its `Code:` line. */
  #architecture: string | undefined;
  #trap: { readonly dso: Dso; readonly address: bigint } | undefined;

  /** @internal */
  constructor({ target, returnAddresses = false, ...options }: DecoderOptions) {
    this.#binaries = new ReportBinaries(target, options);
    this.#returnAddresses = returnAddresses;
    this.#architecture = options.arch;
  }

  /** Symbolizes the frames in one line of a report. A line without frames gives an empty list. */
  decode(line: string): DecodedFrame[] {
    const text = plainText(line);
    this.#binaries.kernelIdentity = parseKernelIdentity(text) ?? this.#binaries.kernelIdentity;
    if (/end trace|cut here/i.test(text)) this.#running = undefined;
    const architecture = architectureIn(text);
    this.#architecture = architecture ?? this.#architecture;
    // A report goes on with the user-mode registers and their code, which are not at the kernel's trap.
    if (/\b[RE]IP: |\bsegfault at |end trace|cut here/.test(text)) this.#trap = undefined;
    const goFrames = this.#go.framesIn(text);
    const decoded = (goFrames ?? parseFrames(text)).flatMap((frame) => {
      const owner = frame.format === "offset" ? this.#binaries.withSymbol(frame.paths[0]) : undefined;
      const dso = owner ?? this.#binaries.of(frame);
      return dso ? [this.#decodeIn(dso, owner ? { ...frame, symbol: frame.paths[0] } : frame)] : [];
    });
    const looksLikeFrame = goFrames ? goFrames.length > 0 : looksLikeBareFrame(text);
    if (looksLikeFrame && decoded.length === 0) this.#undecodedLines++;
    return decoded;
  }

  /**
   * How many of the lines so far look like a frame, and gave none: their form is not known, or they name no
   * binary and the decoder has no `target`.
   */
  get undecodedLines(): number {
    return this.#undecodedLines;
  }

  /**
   * Disassembles the `Code:` line of a kernel oops or segfault message; any other line gives null. The lines
   * before it, which tell the CPU and the address of the trap, must have gone through `decode`.
   *
   * @example
   * openDecoder().decodeCode("Code: 55 48 89 e5 <48> 8b 47 08 5d c3")
   */
  decodeCode(line: string, options: { readonly syntax?: Syntax } = {}): DecodedCode | null {
    const dump = /Code:|<[0-9a-f]{8}> /.test(line) ? dumpIn(plainText(line)) : undefined;
    const code = dump ? decodeCodeLine(dump, this.#architecture, this.#trap, options.syntax) : undefined;
    if (code !== "unknown-cpu") return code ?? null;
    addWarning(
      this.warnings,
      "nothing tells the CPU of a Code: line: paste the lines before it too, or give --arch",
    );
    return null;
  }

  /** The binaries that `decode` would read for this line. Use it to fetch their debug files first. */
  dsosIn(line: string): Dso[] {
    return parseFrames(plainText(line)).flatMap((frame) => this.#binaries.of(frame) ?? []);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `Decoder: ${this.warnings.length} warnings`;
  }

  #decodeIn(dso: Dso, frame: FrameText): DecodedFrame {
    const { text, format, symbol } = frame;
    const trust = this.#trustIn(dso, frame);
    const places = typeof trust === "object"
      ? trust
      : format === "go"
      ? this.#go.placesOf(dso, frame)
      : placesOf(dso, frame);
    const addresses = "problem" in places ? [] : places;
    const isReturnAddress = this.#isReturnAddress(frame, dso, addresses[0]);
    const all = addresses.map((address) => dso.symbolize(address, { returnAddress: isReturnAddress }));
    // Copies of one static function in a header are no ambiguity.
    const distinct = Map.groupBy(
      all,
      ({ frames, address }) => frames.length > 0 ? JSON.stringify(frames) : address,
    );
    const locations = [...distinct.values()].map(([first]) => ({ ...first, trust: trust as Trust }));
    const problem = "problem" in places ? places.problem : null;
    const [first] = locations;
    if (format === "kernel" && !isReturnAddress && !frame.isWarning) {
      this.#trap = addresses.length === 1 ? { dso, address: addresses[0] } : undefined;
    }
    if (problem) addWarning(this.warnings, problem);
    else if (!symbol && !first.symbol && first.frames.length === 0) {
      addWarning(
        this.warnings,
        `${dso.path}: ${dso.debugSearch().explanation ?? `${hex(first.address)}: ${first.explanation}`}`,
      );
    } else if (symbol && !dso.debugSearch().lineFile) {
      addWarning(this.warnings, `${dso.path}: no DWARF was found, so there are no source lines`);
    }
    for (const warning of dso.warnings) addWarning(this.warnings, warning);
    return { text, format, dso: dso.path, isReturnAddress, locations, problem };
  }

  #trustIn(dso: Dso, frame: FrameText): Trust | { problem: string } {
    const kernel = frame.format === "kernel" && !frame.module ? this.#binaries.kernelIdentity : undefined;
    const expected = frame.buildId ?? kernel?.buildId;
    const { explanation, advice, attempts } = dso.debugSearch();
    const refused = internalsOf(dso).namesPath
      ? undefined
      : attempts.find(({ outcome }) => outcome === "wrong-build-id");
    const [path, actual] = refused
      ? [refused.path, refused.actual]
      : [internalsOf(dso).namesPath, dso.buildId];
    const { trust } = judgeTrust({
      reportedBuildId: !expected
        ? "absent"
        : actual && isSameBuildId(expected, actual)
        ? "same"
        : "different",
    });
    if (path && trust === "mismatch") {
      const has = actual ? `build id ${actual}` : "no build id";
      return {
        problem: `${path} has ${has}, but the report's BuildId is ${expected}, so its frames get no lines`,
      };
    }
    if (!path) {
      const isBaseName = frame.format === "sanitizer" && !dso.path.includes("/") && !this.#binaries.hasTarget;
      return { problem: `${explanation}. ${isBaseName ? BASE_NAME_ADVICE : advice}` };
    }
    const release = kernel && this.#binaries.releaseOf(dso);
    if (release && release !== kernel.release) {
      addWarning(
        this.warnings,
        `${path} is Linux ${release}, but the report is of ${kernel.release}: lines may be wrong`,
      );
    }
    return trust;
  }

  #isReturnAddress(frame: FrameText, dso: Dso, address: bigint | undefined): boolean {
    if (frame.format === "go") return this.#go.isReturnAddress(dso, frame, address);
    if (frame.format === "kernel") {
      // On 32-bit ARM a warning is a call. Elsewhere it is a trap, which a later line reports too.
      if (frame.isWarning) return frame.isReturnAddress || dso.machine === "EM_ARM";
      if (!frame.isReturnAddress) this.#running = frame.text;
      return frame.text !== this.#running;
    }
    if (frame.format !== "glibc") return frame.isReturnAddress ?? this.#returnAddresses;
    // In a handler's backtrace, the trampoline is followed by the very instruction that faulted.
    const wasInterrupted = this.#isAfterSignalFrame;
    if (!this.#images.has(dso)) this.#images.set(dso, new Image(dso.path, () => dso));
    this.#isAfterSignalFrame = /sigreturn$/.test(frame.symbol ?? "") ||
      (address !== undefined && this.#images.get(dso)!.rowAt(Number(address))?.isSignalFrame === true);
    return !wasInterrupted && !this.#isAfterSignalFrame;
  }
}

/** The link addresses that a frame may mean: at least one. */
function placesOf(dso: Dso, { symbol, offset, size, format }: FrameText): bigint[] | { problem: string } {
  // Below its first segment, an offset can only be from the start of a program that does not move.
  const base = format === "offset" ? internalsOf(dso).spans[0]?.address ?? 0n : 0n;
  if (symbol === undefined) return [BigInt.asUintN(64, offset < base ? base + offset : offset)];
  const file = internalsOf(dso).namesPath!;
  const named = dso.findSymbols(symbol, { exact: true });
  if (named.length === 0) return { problem: `${file} has no symbol named ${symbol}` };
  const isExported = ({ binding }: SymbolMatch) => binding !== "local";
  // glibc knows only exported names.
  const visible = format === "glibc" && named.some(isExported) ? named.filter(isExported) : named;
  const fitting = size === undefined
    ? visible.filter((each) => each.isSizeInferred || offset <= each.size)
    : offset <= size
    ? withKernelSize(dso, visible, size)
    : [];
  if (fitting.length > 0) return fitting.map(({ address }) => BigInt.asUintN(64, address + offset));
  const reported = size === undefined || offset > size ? `reaches ${hex(offset)}` : `has size ${hex(size)}`;
  return {
    problem:
      `no ${symbol} in ${file} ${reported}, so the report is of another build; that frame gets no lines`,
  };
}
