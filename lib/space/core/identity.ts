// What a core says about a file that it has no build id for.
import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import type { PathEvidence } from "../../dso/trust.ts";
import { Elf } from "../../elf/elf.ts";
import { elfSource } from "../../elf/internals.ts";
import { FILE_CLOCK_TICK, identityOfFile, lastWriteOf } from "../../host/file_identity.ts";
import type { Host } from "../../host/host.ts";
import { splitMemberPath } from "../../host/member_path.ts";
import type { CoreMemory } from "./memory.ts";
import type { MappedFile } from "./notes.ts";

const ELF_HEADER_BYTES = 64;
const PROGRAM_HEADER_BYTES = 56;
const COMPARED_BYTES = 1 << 20;
/** The instruction that debuggers and uprobes write over x86 code. */
const BREAKPOINT = 0xcc;

export interface CoreFile {
  readonly host: Host;
  readonly path: string;
  readonly parts: readonly MappedFile[];
  /** Its headers as the core holds them, if it does. */
  readonly loaded: Elf | undefined;
  /** When the core was written. Undefined if the file's times cannot be compared with that. */
  readonly coreTime: number | undefined;
}

export function evidenceOfCore(
  memory: CoreMemory,
  { host, path, parts, loaded, coreTime }: CoreFile,
): PathEvidence {
  const onDisk = unlessUnreachable(() => new Elf(host.open(path)));
  if (!onDisk) return {};
  const file = coreTime === undefined
    ? undefined
    : identityOfFile(path) ?? identityOfFile(splitMemberPath(path)?.[0] ?? "");
  // perf's cache links the files that have a build id, which moves their change time.
  const changedAt = file && (onDisk.buildId ? lastWriteOf(file) : file.touchedAt);
  return {
    differsFromCore: loaded && layoutOf(onDisk) !== layoutOf(loaded),
    hasOtherBytesThanCore: unlessUnreachable(() => hasOtherBytes(memory, parts, onDisk)),
    isNewerThanCore: changedAt !== undefined && changedAt > coreTime! + FILE_CLOCK_TICK,
  };
}

/** The entry point and segments. Stripping keeps them; most rebuilds do not. */
function layoutOf(elf: Elf): string {
  const loads = elf.segments().filter(({ type }) => type === "LOAD");
  return [elf.header.entry, ...loads.map(({ address, memorySize }) => [address, memorySize])].join();
}

/** Compares the start of each read-only segment, as far as the core holds it. */
function hasOtherBytes(memory: CoreMemory, parts: readonly MappedFile[], elf: Elf): boolean {
  // The loader writes to such a file's code.
  if (elf.dynamic().some(({ tag }) => tag === "TEXTREL")) return false;
  const segments = elf.segments().slice(0, LIMITS.loadSegments);
  // Stripping and packaging rewrite the headers and notes, and leave the code as it was.
  const headersEnd = ELF_HEADER_BYTES + elf.segments().length * PROGRAM_HEADER_BYTES;
  const notes = segments.filter(({ type }) => type === "NOTE");
  const mayDiffer = (offset: number) =>
    offset < headersEnd ||
    notes.some(({ fileOffset, fileSize }) => offset >= fileOffset && offset < Number(fileOffset) + fileSize);
  const loads = segments.filter(({ type }) => type === "LOAD");
  const bias = parts[0].start - parts[0].fileOffset -
    (loads[0] ? loads[0].address - loads[0].fileOffset : 0n);
  return loads.some(({ address, fileOffset, fileSize, flags }) => {
    const start = address + bias;
    const part = parts.find((each) => each.start <= start && start < each.end);
    if (flags.includes("W") || !part || part.fileOffset + start - part.start !== fileOffset) return false;
    const held = memory.readSome(start, Math.min(fileSize, COMPARED_BYTES));
    const stored = elfSource(elf).read(Number(fileOffset), held.length);
    const isCode = flags.includes("X");
    return held.some((byte, at) =>
      byte !== stored[at] && !(isCode && byte === BREAKPOINT) && !mayDiffer(Number(fileOffset) + at)
    );
  });
}
