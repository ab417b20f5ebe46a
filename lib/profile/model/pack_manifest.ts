import { ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import type { ByteSource } from "../../bytes/source.ts";
import { decodeText } from "../../bytes/text.ts";
import type { DebugSearch } from "../../dso/dso.ts";
import type { Trust } from "../../dso/location.ts";
import type { BinaryKey } from "../replay/binary.ts";

export const MANIFEST_NAME = "manifest.json";
export const PACK_FORMAT = "objscope-pack";
/** Rises only with a change that older readers would misread. Every earlier version stays readable. */
export const PACK_VERSION = 1;
/** Where a pack keeps the kernel's symbol list, wherever it came from. */
export const PACKED_KALLSYMS = "/proc/kallsyms";

/** What was found out about a binary where it was packed, which its copy could no longer show. */
export interface PackedBinary {
  readonly keys: readonly BinaryKey[];
  readonly buildId?: string;
  readonly staleBecause?: string;
  readonly trust: Trust;
  /** The paths of its code, symbols and DWARF. */
  readonly files: readonly string[];
  /** Present when it lacked symbols. */
  readonly search?: Pick<DebugSearch, "attempts" | "reason" | "explanation" | "advice">;
}

export interface PackManifest {
  readonly format: typeof PACK_FORMAT;
  readonly version: number;
  /** The members that hold the recording: its main file, then those of the directory form. */
  readonly recording: readonly string[];
  readonly release?: string;
  readonly arch?: string;
  /** `path` is only a key into this list, never a place on disk. */
  readonly files: readonly { readonly path: string; readonly member: string }[];
  readonly links: readonly { readonly path: string; readonly target: string }[];
  readonly binaries: readonly PackedBinary[];
  /** The source files among `files` that were newer than their binaries, and so stay flagged. */
  readonly newerSources?: readonly string[];
}

/** A pattern for text, a list of one shape, or an object whose optional keys end in `?`. */
type Shape = RegExp | readonly [Shape] | { readonly [key: string]: Shape };

const TEXT = /^/;
const ATTEMPT = {
  rule: TEXT,
  path: TEXT,
  outcome: TEXT,
  "expected?": TEXT,
  "actual?": TEXT,
  "detail?": TEXT,
};
const MANIFEST: Shape = {
  recording: [TEXT],
  "release?": TEXT,
  "arch?": TEXT,
  "newerSources?": [TEXT],
  files: [{ path: TEXT, member: TEXT }],
  links: [{ path: TEXT, target: TEXT }],
  binaries: [{
    keys: [{ kind: TEXT, path: TEXT, mappedAs: TEXT }],
    "buildId?": /^([0-9a-f]{2})+$/,
    "staleBecause?": TEXT,
    trust: /^(verified|unverified|mismatch)$/,
    // These serve as search patterns, where a field such as {cache} would lead out of the pack.
    files: [/^[^{]*$/],
    "search?": { attempts: [ATTEMPT], reason: /^[a-z-]+$/, explanation: TEXT, advice: TEXT },
  }],
};

/** The place of the first part of `value` that does not have its shape. */
function misfit(value: unknown, shape: Shape, place: string): string | undefined {
  if (shape instanceof RegExp) return typeof value === "string" && shape.test(value) ? undefined : place;
  if (typeof value !== "object" || value === null || Array.isArray(value) !== Array.isArray(shape)) {
    return place;
  }
  if (Array.isArray(value)) {
    return value.values().map((each, index) => misfit(each, (shape as [Shape])[0], `${place}[${index}]`))
      .find(Boolean);
  }
  return Object.entries(shape).values().map(([key, inner]) => {
    const name = key.replace("?", "");
    const field = (value as Record<string, unknown>)[name];
    const isAbsent = field === undefined || (field === null && name === "actual");
    return name !== key && isAbsent ? undefined : misfit(field, inner, `${place}.${name}`);
  }).find(Boolean);
}

export function readManifest(source: ByteSource | undefined, path: string): PackManifest {
  const refuse = (cause: string) => new ObjscopeError("malformed", cause, { path });
  if (!source) throw refuse(`is a tar file but not a pack: it has no ${MANIFEST_NAME}`);
  checkLimit("textFileBytes", source.size, `size of ${MANIFEST_NAME}`, { path });
  const text = decodeText(source.read(0, source.size));
  let manifest;
  try {
    manifest = JSON.parse(text);
  } catch (error) {
    throw refuse(`${MANIFEST_NAME} is not JSON: ${(error as Error).message}`);
  }
  if (manifest?.format !== PACK_FORMAT || !Number.isInteger(manifest.version)) {
    throw refuse(`is a tar file but not a pack: its ${MANIFEST_NAME} is of something else`);
  }
  if (manifest.version > PACK_VERSION) {
    const cause =
      `is a pack of version ${manifest.version}, and this objscope reads up to ${PACK_VERSION}: upgrade it`;
    throw new ObjscopeError("unsupported", cause, { path });
  }
  const wrong = misfit(manifest, MANIFEST, "");
  if (wrong) throw refuse(`${MANIFEST_NAME} has a bad or missing ${wrong.slice(1)}`);
  return manifest;
}
