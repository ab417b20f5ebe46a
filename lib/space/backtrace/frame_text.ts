import { LIMITS } from "../../bytes/limits.ts";

/** A frame as some report spells it. It names a symbol, a file or both. */
export interface FrameText {
  readonly format: "kernel" | "glibc" | "sanitizer" | "android" | "offset" | "go";
  readonly text: string;
  /** What the file may be called, likeliest last word first: a log's prefix cannot be told from a path. */
  readonly paths: readonly string[];
  readonly symbol?: string;
  /** From the symbol if there is one; else a link address. */
  readonly offset: bigint;
  /** The kernel's measure of the symbol: the distance to the next. */
  readonly size?: number;
  readonly module?: string;
  readonly buildId?: string;
  /** The APK that the library was mapped from, and its offset there. */
  readonly zip?: { readonly path: string; readonly offset: bigint };
  /** The report marks the file `(deleted)`. */
  readonly wasDeleted?: boolean;
  /** The source line that the report gives itself, as Go does. */
  readonly source?: { readonly file: string; readonly line: number };
  /** It is in the head of a kernel warning. */
  readonly isWarning?: boolean;
  /** Undefined where the format does not say. */
  readonly isReturnAddress?: boolean;
}

// deno-lint-ignore no-control-regex
const COLOR = /\x1b\[[\d;]*m/g;
const BUILD_ID = /\(BuildId: ((?:[0-9a-f]{2})+)\)/i;
const ANDROID = /#\d+ +pc +(?:0x)?([0-9a-f]{1,16}) +([^\s<[].*?)(?= \(|\s*$)/i;
const SANITIZER_LINE = /#\d+ |Sanitizer: /i;
const SANITIZER = /\(((?:[^()]|\([^()]*\))+)\+0x([0-9a-f]{1,16})\)(?! ?\[0x)/gi;
const GLIBC = /(?:\(([\w.$@]*)(?:([+-])(?:0x)?([0-9a-f]{1,16}))?\) ?)?\[0x([0-9a-f]{5,16})\](?=[\s"']|$)/i;
const KERNEL =
  /(?<![\w.$/-])([a-z_.$][\w.$]*)\+0x([0-9a-f]{1,16})(?:\/0x([0-9a-f]{1,16}))?(?: \[([\w-]+)(?: ((?:[0-9a-f]{2}){8,}))?\])?/gi;
const OFFSET = /(?<![^\s([<"'=:,])([^\s()[\]<>"'=:,]+) ?\+ ?0x([0-9a-f]{1,16})\b/gi;
/** What stands before the address of the instruction that was running, on each CPU. */
const KERNEL_EXACT =
  /\b(?:[REN]?IP|e?pc|ERA|Krnl PSW)\b(?: is at)?[\s:]*(?:[0-9a-f]{4}:)?(?:(?:\[<?)?[0-9a-f]{8,16}(?:>?\])?\s*)*\(?$|\bWARNING: .* at (?:\S+:\d+ )?$/i;

/** A numbered frame, or an address in the brackets of the kernel or of glibc. */
const FRAME_SHAPE =
  /(?<!\S)#\d+:? +(?:pc +)?(?:0x[0-9a-f]+|[0-9a-f]{8,16})\b|\[<[0-9a-f]{8,16}>\]|(?<!\w)\[0x[0-9a-f]{5,16}\]\s*$/i;
/** What /proc puts after the path of a file that has been removed or replaced. */
const DELETED = " (deleted)";

const number = (digits: string) => BigInt(`0x${digits}`);

export function plainText(line: string): string {
  return line.length > LIMITS.backtraceLineLength ? "" : line.replace(COLOR, "");
}

/** The frames that a line of a log mentions, behind whatever prefix it has. */
export function parseFrames(line: string): FrameText[] {
  if (!/0x|pc /i.test(line)) return [];
  const [before, ...after] = line.split(DELETED);
  if (after.length === 0) return framesIn(line);
  return framesIn(before + after.join("")).map((frame) => {
    const path = frame.paths.find((each) => before.endsWith(each));
    return path
      ? { ...frame, text: frame.text.replace(path, () => path + DELETED), wasDeleted: true }
      : frame;
  });
}

/** Whether a line has the shape of a frame, and lacks the source line that decoding would add. */
export function looksLikeBareFrame(line: string): boolean {
  return FRAME_SHAPE.test(line) && !/\w:\d+\b/.test(line.slice(line.search(FRAME_SHAPE)));
}

function framesIn(line: string): FrameText[] {
  for (const parse of [androidFrames, sanitizerFrames, glibcFrames, kernelFrames]) {
    const frames = parse(line);
    if (frames.length > 0) return frames;
  }
  return offsetFrames(line);
}

/** Android's unwinder has moved each return address back into its call already. */
function androidFrames(line: string): FrameText[] {
  const match = ANDROID.exec(line);
  if (!match) return [];
  // A library may be loaded straight from an archive: base.apk!libgame.so.
  const paths = [match[2].slice(match[2].lastIndexOf("!") + 1)];
  const zipOffset = /\(offset 0x([0-9a-f]{1,16})\)/i.exec(line)?.[1];
  const buildId = BUILD_ID.exec(line)?.[1].toLowerCase();
  return [{
    format: "android",
    text: match[0],
    paths,
    zip: zipOffset ? { path: match[2].split("!")[0], offset: number(zipOffset) } : undefined,
    offset: number(match[1]),
    buildId,
    isReturnAddress: false,
  }];
}

/** So have the sanitizers. */
function sanitizerFrames(line: string): FrameText[] {
  const match = SANITIZER_LINE.test(line) ? [...line.matchAll(SANITIZER)].at(-1) : undefined;
  if (!match) return [];
  const [text, path, offset] = match;
  const buildId = BUILD_ID.exec(line)?.[1].toLowerCase();
  return [{
    format: "sanitizer",
    text,
    paths: [path],
    offset: number(offset),
    buildId,
    isReturnAddress: false,
  }];
}

/**
 * `path(symbol+0x1a)[0x55d0]` or `path(+0x11a9)[0x55d0]`. A program that cannot move has `path[0x4011a9]`, and
 * a static one only `[0x4011a9]`.
 */
function glibcFrames(line: string): FrameText[] {
  const match = GLIBC.exec(line);
  const before = line.slice(0, match?.index);
  if (!match) return [];
  const [text, symbol, sign, distance, address] = match;
  // Without the parentheses it might as well be an array's element.
  if (symbol === undefined && line.slice(match.index + text.length).trim()) return [];
  const hasPath = /[^\s:=(]$/.test(before);
  if (!hasPath && (symbol !== undefined || /\S$/.test(before))) return [];
  const paths = hasPath ? pathsEnding(before) : [];
  const offset = sign ? number(distance) * (sign === "-" ? -1n : 1n) : symbol ? 0n : number(address);
  return [{
    format: "glibc",
    text: (paths[0] ?? "") + text,
    paths,
    symbol: symbol || undefined,
    offset,
    isReturnAddress: true,
  }];
}

function kernelFrames(line: string): FrameText[] {
  return [...line.matchAll(KERNEL)].filter((match) => match[3] ?? match[4]).map((match) => {
    const [text, symbol, offset, size, module, buildId] = match;
    // arm64 marks the address of an exception with (P).
    const isExact = KERNEL_EXACT.test(line.slice(0, match.index)) ||
      line.startsWith(" (P)", match.index + text.length);
    return {
      format: "kernel",
      text,
      paths: [],
      symbol,
      offset: number(offset),
      size: size === undefined ? undefined : parseInt(size, 16),
      module,
      buildId: buildId?.toLowerCase(),
      isWarning: /\bWARNING: /i.test(line),
      // No call ends at a function's first byte: that is a pointer to it.
      isReturnAddress: !isExact && number(offset) > 0n,
    };
  });
}

function offsetFrames(line: string): FrameText[] {
  const frameNumber = /#(\d+)\b/.exec(line)?.[1];
  return [...line.matchAll(OFFSET)].map((match) => ({
    format: "offset",
    text: match[0],
    paths: pathsEnding(line.slice(0, match.index) + match[1], match[1]),
    offset: number(match[2]),
    buildId: BUILD_ID.exec(line)?.[1].toLowerCase(),
    isReturnAddress: frameNumber === undefined ? undefined : Number(frameNumber) > 0,
  }));
}

/** The last word of the text, and each longer end of it that starts as a path does. */
function pathsEnding(text: string, lastWord = text.split(/\s/).at(-1)!): string[] {
  const starts = [...text.matchAll(/(?<![^\s([<"'=:,])\.{0,2}\//g)].slice(-LIMITS.backtracePathStarts)
    .reverse();
  return [...new Set([lastWord, ...starts.map(({ index }) => text.slice(index))])];
}

export interface KernelIdentity {
  readonly release: string;
  readonly buildId?: string;
}

/** The kernel's release and, if it prints one, build id, from the head of an oops or the boot banner. */
export function parseKernelIdentity(line: string): KernelIdentity | undefined {
  const release = /(?:Not tainted|Tainted: [A-Z ]+|Linux version) (\d+\.\d+\S*) /i.exec(line)?.[1];
  return release
    ? { release, buildId: / #\d.* ([0-9a-f]{40})\s*$/i.exec(line)?.[1].toLowerCase() }
    : undefined;
}
