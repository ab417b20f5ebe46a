import { isTar } from "../../archive/tar.ts";
import { uncompressed } from "../../bytes/compress/compressed_file.ts";
import { isCoreHeader } from "../../bytes/compress/sparse_core.ts";
import { isDamage, ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { hwpmcByteOrder } from "../../recording/hwpmc/layout.ts";
import { isPerfData } from "../../recording/perf/header.ts";
import { fileSource } from "../file.ts";
import { isInput, withoutNotingInputs } from "./inputs.ts";
import { statOutput } from "./target.ts";

/** Lets an output replace a file that is otherwise protected: a pack, or any file at all. */
export type Replaces = "a pack" | "anything";

/** Enough for the longest first record of a hwpmc log, and the start of the next. */
const START_BYTES = (1 << 16) + 4;
const PICTURE_ENDING = /\.(svg|png|jpe?g|gif|webp|pdf)$/i;
const SVG_START = /^\s*<(\?xml|svg|!DOCTYPE svg)/;

/** Throws if writing to `path` would lose an input or a recording. Returns the regular file that is there. */
export function checkReplaceable(path: string, replaces?: Replaces): Deno.FileInfo | undefined {
  const info = path === "-" ? undefined : statOutput(path);
  if (!info?.isFile) return undefined;
  if (replaces === "anything") return info;
  const kind = isInput(info) ? "an input of this command" : withoutNotingInputs(() => recordedKind(path));
  if (kind === undefined || kind === replaces) return info;
  throw new ObjscopeError("usage", `refusing to write over ${kind}: give the output another name`, { path });
}

/** Describes the file if it is a recording, a core or a pack, which a user could not make again. */
function recordedKind(path: string): string | undefined {
  // The parts that `perf record --threads` writes have no header.
  if (/(^|\/)data\.\d+$/.test(path) && recordedKind(path.replace(/\.\d+$/, ""))) return "a recording";
  const start = unlessUnreachable(() => startOf(path));
  if (!start) return undefined;
  if (start === "unknown") return "a compressed file that may be a recording";
  const name = decodeText(start.subarray(0, 14));
  if (isPerfData(start) || hwpmcByteOrder(start) || /^(JiTD|DTiJ)/.test(name)) return "a recording";
  if (isCoreHeader(start)) return "a core file";
  return isTar(start) && name === "manifest.json\0" ? "a pack" : undefined;
}

function startOf(path: string): Uint8Array | "unknown" {
  try {
    const source = uncompressed(fileSource(path));
    return source.read(0, Math.min(source.size, START_BYTES));
  } catch (error) {
    if (isDamage(error) && error.code !== "malformed") return "unknown";
    throw error;
  }
}

/** Throws if the name ends like a picture's but `start`, the first bytes written, is not in that format. */
export function checkPicture(path: string, start: Uint8Array): void {
  const ending = PICTURE_ENDING.exec(path)?.[1].toUpperCase();
  if (!ending || (ending === "SVG" && SVG_START.test(decodeText(start.subarray(0, 256))))) return;
  const cause = `the name promises a picture, but this output is not ${ending}: ` +
    "choose another name, or see --help for the formats";
  throw new ObjscopeError("usage", cause, { path });
}
