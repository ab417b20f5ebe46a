import type { AddressRange } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { checkSyntax } from "../../disasm/decode.ts";
import type { Instruction, Syntax } from "../../disasm/instruction.ts";
import { type Dso, internalsOf } from "../dso.ts";
import type { Frame } from "../location.ts";
import { SourceFiles, type SourceOrigin, type SourceState } from "../sources/source_files.ts";
import { codeOf, type Placement } from "./binary_code.ts";
import { codeRanges } from "./layout.ts";
import { type CodeSelection, selectedRanges } from "./selection.ts";

/** Options of the `disassemble` method of a DSO or an address space. */
export interface DisassembleOptions {
  /** `att` by default. */
  readonly syntax?: Syntax;
  /** Adds `frames` and `source` to each instruction. */
  readonly source?: boolean;
  /** Where to find source files, from `openSources()`. By default they are looked for as recorded. */
  readonly sources?: SourceFiles;
}

/** The source line that an instruction was compiled from. */
export interface InstructionSource {
  /** Null if the file is missing or is known to have changed. */
  readonly text: string | null;
  readonly state: SourceState;
}

/** An instruction of a binary. `frames` and `source` are present when source was asked for. */
export interface ListedInstruction extends Instruction {
  /** Innermost first, as in a location. Empty without line information. */
  readonly frames?: readonly Frame[];
  /** The line of the innermost frame, or null if the instruction has no line. */
  readonly source?: InstructionSource | null;
}

/** The options of a listing, with what the library adds to them. */
export interface ListingSettings extends DisassembleOptions, Pick<SourceOrigin, "builtAt"> {}

/** Instructions whose lines are looked up together. Each lookup has a fixed cost. */
const LINE_BATCH = 8192;

/** The options with their defaults, so that all the ranges of one listing share a reader of source files. */
export function completed(options: DisassembleOptions, root: string | undefined): DisassembleOptions {
  checkSyntax(options.syntax);
  return options.source ? { ...options, sources: options.sources ?? new SourceFiles({ root }) } : options;
}

/** The listing of `what` or, without it, of all the DSO's code, a batch at a time. */
export function* dsoListing(
  dso: Dso,
  what: CodeSelection | undefined,
  options: DisassembleOptions,
): Generator<ListedInstruction[]> {
  const settings = completed(options, internalsOf(dso).options.root);
  codeOf(dso).checkFile();
  const { code, request } = internalsOf(dso);
  const sections = code ? codeRanges(code) : request.symbols!.map(({ name, address, size }) => ({
    name,
    start: address,
    end: address + BigInt(size),
  }));
  const named = sections.filter(({ name }) => what === undefined || name === what);
  if (what === undefined && !named.some(({ start, end }) => start < end)) {
    throw new ObjscopeError("not-found", "it has no code", { path: dso.path });
  }
  const ranges = named.length > 0 ? named : selectedRanges(dso, what!, dso.path);
  for (const range of ranges) {
    // A range may take in the gaps between sections. One that is outside them all is read as it is.
    const parts = named.length > 0
      ? []
      : sections.map((section) => overlap(section, range)).filter((part) => !!part);
    for (const part of parts.length > 0 ? parts : [range]) yield* rangeListing(dso, part, settings);
  }
}

function overlap(a: AddressRange, b: AddressRange): AddressRange | undefined {
  const [start, end] = [a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end];
  return start < end ? { start, end } : undefined;
}

/** The listing of a range of link addresses. `settings` has been through `completed`. */
export function* rangeListing(
  dso: Dso,
  range: AddressRange,
  settings: ListingSettings,
  placement?: Placement,
): Generator<ListedInstruction[]> {
  const batches = codeOf(dso).batches(range, { syntax: settings.syntax, placement });
  if (!settings.source) return yield* batches;
  let waiting: Instruction[] = [];
  for (const batch of batches) {
    if (waiting.push(...batch) < LINE_BATCH) continue;
    yield withSource(dso, waiting, settings, placement?.bias ?? 0n);
    waiting = [];
  }
  yield withSource(dso, waiting, settings, placement?.bias ?? 0n);
}

function withSource(
  dso: Dso,
  batch: Instruction[],
  { sources, builtAt }: ListingSettings,
  bias: bigint,
): ListedInstruction[] {
  const addresses = BigUint64Array.from(batch, ({ address }) => address - bias);
  return dso.symbolizeMany(addresses).map(({ frames, address }, index) =>
    Object.assign(batch[index], {
      frames,
      source: sourceOfFrame(frames[0], sources!, { dso, address, builtAt }),
    })
  );
}

export function sourceOfFrame(
  frame: Frame | undefined,
  sources: SourceFiles,
  origin: SourceOrigin,
): InstructionSource | null {
  if (!frame?.file || !frame.line) return null;
  // A BPF program's BTF has the text of each line that it uses.
  const { text } = internalsOf(origin.dso).request.lines
    ?.find(({ file, line }) => line === frame.line && file === frame.file) ?? {};
  if (text) return { text, state: "verified" };
  const { lines, state } = sources.file(frame.file, origin);
  return { text: lines[frame.line - 1] ?? null, state };
}
