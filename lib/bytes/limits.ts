import { type ErrorPlace, ObjscopeError } from "./error.ts";

const MiB = 2 ** 20;
const GiB = 2 ** 30;

/**
 * Caps on the time and memory that an input can cost, set above what real files need. docs/limits.md lists them.
 * Cache sizes, display widths and the bounds of a format itself are not caps, and stay beside their code.
 */
export const LIMITS = {
  // Any file
  /** Bytes of one section or file held in memory, after decompression. */
  bufferBytes: 4 * GiB - 1,
  /** Largest ratio of decompressed to compressed size, for output beyond `decompressionFreeBytes`. */
  decompressionRatio: 200,
  /** Bytes of decompressed output that need no ratio. */
  decompressionFreeBytes: 64 * MiB,
  /** Bytes of a compressed core. Its pages of zeros are not held, and do not count against the ratio. */
  sparseCoreBytes: 64 * GiB,
  /** Bytes of a text file read whole: kallsyms, a JIT map, a source file. */
  textFileBytes: 500 * MiB,
  /** Bytes of one line of text input. */
  lineBytes: MiB,
  /** Bytes of one name in a string table. */
  nameBytes: MiB,
  /** Times the size of a string table that the names read from it may add up to, since they can overlap. */
  nameReuse: 16,
  /** Records, such as relocations or notes, in one list. `eachRelocation` has no cap. */
  records: 5_000_000,
  /** Instructions in one list. `eachInstruction` and the `disasm` command stream, and have no cap. */
  instructions: 2_000_000,
  /** Steps spent on finding the loops of one function. Later loops are not marked. */
  loopSteps: 5_000_000,
  /** Bytes of one source file that is embedded in DWARF. */
  embeddedSourceBytes: 16 * MiB,
  /** Nesting of types, debug entries and inlined calls. */
  depth: 512,
  /** Warnings kept for one file. A last one says that more were left out. */
  warnings: 100,
  /** Symbolic links followed in one path. */
  symlinks: 40,
  /** Bytes of one debuginfod download. */
  downloadBytes: 16 * GiB,

  // Indexes
  /** Bytes of one index, whose offsets have 31 bits. */
  indexBytes: 2 * GiB - MiB,
  /** Files of one debug folder that are checked for being an index. */
  indexFolderFiles: 10_000,

  // ELF and symbols
  /** Sections, or segments, in one ELF file. */
  sections: 4_000_000,
  /** Members of one static library or zip file. */
  archiveMembers: 1_000_000,
  /** Places in a file that are tried as the start of Go's function table. */
  goTableCandidates: 16,
  /** Symbols in one table. */
  symbols: 50_000_000,
  /** Loadable segments used to classify symbols, or to rebuild the mappings of a core. */
  loadSegments: 64,
  /** Other names listed for one symbol. Identical-code folding can give it thousands. */
  aliases: 32,
  /** Nesting within a mangled name. */
  demangleDepth: 256,
  /** Characters of a demangled name. */
  demangledLength: 256 * 1024,

  // DWARF
  /** Bytes of code in a binary whose source lines are read. */
  dwarfCodeBytes: 2 * GiB - 1,
  /** Parts of that code that lie over 64 MiB apart. */
  dwarfCodeSpans: 64,
  /** Bytes that one DWARF lookup may decode, beyond `nameReuse` times the sections' size. */
  dwarfFreeBytes: 4 * MiB,
  /** Bytes of names and paths kept from one binary's DWARF. */
  dwarfStringBytes: GiB,
  /** Abbreviations read from one table. */
  dwarfAbbreviations: 4_194_304,
  /** Attributes of one abbreviation. They can take no bytes, so file size does not bound them. */
  dwarfAttributes: 256,
  /** Entries followed through abstract origins and specifications. Real chains have three. */
  dwarfOriginLinks: 16,
  /** Pairs of types that one comparison of two libraries' ABIs looks at. */
  abiTypePairs: 20_000_000,
  /** Times that the ranges of one entry may cover the addresses looked up. */
  dwarfRangeOverlap: 16,
  /** Columns of the index of a .dwp file. */
  dwarfPackageColumns: 64,
  /** Characters of the augmentation string of a CIE. */
  augmentationLength: 16,
  /** Operations of one DWARF expression. */
  expressionSteps: 10_000,
  /** Bytes of one location list. */
  locationListBytes: MiB,
  /** Bytes of a variable that is put together from pieces. */
  piecedValueBytes: MiB,
  /** Calls that are followed to find what one variable's entry values were. */
  entryValueCalls: 256,

  // Address spaces and stacks
  /** Segments of a file that are tried for one mapping. */
  mappingSegments: 32,
  /** Symbols searched for the end of a kernel function. */
  kernelSizeSymbols: 64,
  /** Frames of a sample's stack, and those of a thread's that do not climb the stack or read their return address. */
  stackFrames: 2048,
  /** Frames of the stack of a thread in a core or a process. */
  threadFrames: 1_000_000,
  /** Bytes of one live thread's stack that are copied while it is stopped. */
  stackCopyBytes: 16 * MiB,
  /** Bytes of all the stacks that are copied from one process. */
  stackCopyTotalBytes: 512 * MiB,
  /** Characters of a pasted line that is searched for frames. A longer one passes through. */
  backtraceLineLength: 4096,
  /** Places in a pasted line that are tried as the start of a path with spaces. */
  backtracePathStarts: 8,

  // Recordings
  /** Largest decompression ratio of a recording, whose copied stacks compress very well. */
  recordingRatio: 5000,
  /** Bytes of a compressed recording held to put it in time order, or of deferred call chains read ahead. */
  reorderBytes: 128 * MiB,
  /** Runs of records held to put a recording in time order. */
  reorderRuns: 1_000_000,
  /** Further build ids kept for one path in a recording. */
  recordedBuildIds: 64,
  /** Stack nodes in a page or an SVG. Beyond it the rarest callers are left out, and the page says so. */
  pageStackNodes: 2_000_000,
  /** Fields decoded of one tracepoint. */
  traceFields: 256,
  /** Sample types in a pprof profile. */
  pprofSampleTypes: 256,
  /** Bytes of one sample in a pprof profile. */
  pprofSampleBytes: MiB,

  // BTF and values
  /** Bytes of an identifier in BTF printed as C. A longer one is cut and kept distinct. */
  identifierBytes: 4096,
  /** Values decoded or encoded for one type, beyond `valuesPerByte`. */
  freeValues: 100_000,
  /** Further values for each byte of that data, up to `records`. */
  valuesPerByte: 64,

  // BPF
  /** Instructions of one linked BPF program. */
  bpfInstructions: 4_000_000,
  /** Fields of a BTF map definition. */
  bpfMapFields: 64,
  /** 32-bit words read of a legacy map definition. The longest, gobpf's, ends in 256 characters. */
  bpfLegacyMapWords: 80,
  /** Bytes shown of a string constant. The kernel takes no longer format string. */
  bpfStringBytes: 1024,
  /** Bytes of a global variable whose initial value is decoded. */
  bpfGlobalBytes: 64 * 1024,
  /** Bytes of all such values. Symbols may overlap and .bss takes no room in the file. */
  bpfAllGlobalsBytes: 4 * MiB,
  /** Steps in which `bpf check` follows the paths of one program. */
  bpfCheckSteps: 1_000_000,
  /** Nested calls that it follows. No verifier allows more. */
  bpfCheckCallDepth: 16,
  /** Nested jumps on load-time settings that it remembers. */
  bpfCheckChoices: 32,
  /** Steps spent on whether each instruction is reached. Past that, all get one verdict. */
  bpfReachSteps: 20_000_000,
  /** Added and removed instructions of one function that `bpf diff` lines up. Past this, it shows one large change. */
  bpfDiffEdits: 8192,
  /** Bytes of the packet or context given to `bpf test`. */
  bpfTestInputBytes: MiB,
  /** Bytes of a capture file, a hex dump or a file of map entries. */
  bpfCaptureBytes: 256 * MiB,
  /** Packets of one such file. */
  bpfTestPackets: 2_000_000,
  /** Libraries that are followed from a file's needs, and folders of a run path that are searched for each. */
  neededLibraries: 256,
  /** Bytes of one value or string that are read at once. */
  valueBytes: 64 * MiB,
  /** Nesting of a value that is printed or turned into plain data. */
  valueDepth: 128,
  /** Values, members and items included, that are printed or turned into plain data in one call. */
  valuesRead: 2_000_000,
  /** Items that iterating over one container or list gives. */
  containerItems: 200_000_000,
  /** Characters of a type's name, or of a path to a value, as typed. */
  typedNameLength: 4096,
  /** Nesting of types that a CO-RE relocation compares, as in libbpf. */
  coreTypeDepth: 32,
  /** Basic blocks in one drawn graph. */
  drawnBlocks: 1500,
  /** Lines drawn of one basic block. A taller one takes Graphviz minutes. */
  drawnBlockLines: 200,
} as const;

/** Throws a `limit` error that names the cap, if `amount` is over it. */
export function checkLimit(
  name: keyof typeof LIMITS,
  amount: number,
  what: string,
  place?: ErrorPlace,
): void {
  if (amount <= LIMITS[name]) return;
  throw new ObjscopeError("limit", `${what} (${amount}) exceeds the ${name} limit of ${LIMITS[name]}`, place);
}

/** Refuses a length to read that is negative, fractional or over `bufferBytes`. */
export function checkLength(length: number): void {
  if (!Number.isSafeInteger(length) || length < 0) {
    throw new ObjscopeError("usage", `Cannot read ${length} bytes: the length must be a whole number from 0`);
  }
  checkLimit("bufferBytes", length, "the length to read");
}

/** A length as a caller may give it. The distance between two addresses is a bigint. */
export function toLength(input: number | bigint): number {
  const length = typeof input === "bigint" ? Number(input) : input;
  checkLength(length);
  return length;
}
