import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../bytes/error.ts";
import type { SearchOptions } from "../dso/search/request.ts";
import { fileSource, onFile, sourceOf } from "../host/file.ts";
import { identityOfFile } from "../host/file_identity.ts";
import { directoryName, hostAt, openHost } from "../host/host.ts";
import { Spool } from "../host/spool.ts";
import { isTar, TAR_HEADER_BYTES } from "../archive/tar.ts";
import { readPack } from "../profile/pack/reader.ts";
import { Profile } from "../profile/profile.ts";
import type { ProfileSource } from "../profile/replay/session.ts";
import { inputOf, readRange, type RecordingInput, sourceOfInput } from "../recording/stream/input.ts";
import { isPerfData } from "../recording/perf/header.ts";
import { readRecording } from "../recording/recording.ts";

/** Options of `openProfile`. */
export interface ProfileOptions extends SearchOptions {
  /** Called often during each pass, with the share done from 0 to 1, or NaN when reading a pipe. */
  readonly onProgress?: (share: number) => void;
}

/**
 * Opens a perf.data file or folder, a hwpmc log, a pack, folded stacks or a pprof profile, from a path or from
 * bytes. The path `-` is standard input. A file compressed with gzip, xz or zstd is unpacked in memory. A list
 * of recordings opens as one merged profile. perf need not be installed.
 *
 * @example
 * openProfile("perf.data", { root: "./sysroot" }).samples().take(3).toArray()
 */
export function openProfile(
  file: string | Uint8Array | readonly (string | Uint8Array)[],
  { onProgress, ...options }: ProfileOptions = {},
): Profile {
  const files = [file].flat();
  if (files.length === 0) throw new ObjscopeError("usage", "Cannot open an empty list of recordings");
  return new Profile(files.map((each, index) => ({
    ...openSource(each, options),
    onProgress: onProgress && ((share) => onProgress((index + share) / files.length)),
  })));
}

function openSource(file: string | Uint8Array, options: SearchOptions): ProfileSource {
  const host = openHost(options.root);
  const { input, mainFile } = openInput(file);
  if (!isPerfData(readRange(input, 0, 8)) && isTar(readRange(input, 0, TAR_HEADER_BYTES))) {
    return readPack(sourceOfInput(input), options);
  }
  const inputs = [input];
  const recording = readRecording(input, () => {
    if (mainFile) inputs.push(...partsBeside(mainFile));
    return inputs.slice(1);
  });
  return {
    path: mainFile ? file as string : input.name,
    recording,
    inputs,
    file: mainFile ? identityOfFile(mainFile) : undefined,
    host,
    isHere: options.root === undefined && recording.facts.hostname === Deno.hostname(),
    options,
  };
}

function openInput(file: string | Uint8Array): { input: RecordingInput; mainFile?: string } {
  if (typeof file !== "string") return { input: inputOf(uncompressed(sourceOf(file))) };
  if (file === "-" && Deno.stdin.isTerminal()) {
    throw new ObjscopeError("usage", "Cannot read a recording from a terminal: pipe one in, or name a file");
  }
  const info = file === "-" ? undefined : onFile(file, () => Deno.statSync(file));
  if (!info || info.isFifo || info.isSocket) return { input: new Spool(file) };
  const mainFile = info.isDirectory ? `${file.replace(/\/+$/, "")}/data` : file;
  return { input: inputOf(uncompressed(fileSource(mainFile))), mainFile };
}

/** The files `data.0`, `data.1`... of `perf record --threads`. */
function partsBeside(mainFile: string): RecordingInput[] {
  const folder = directoryName(mainFile);
  return hostAt().list(folder).map(({ name }) => name).filter((name) => /^data\.\d+$/.test(name))
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .map((name) => inputOf(fileSource(`${folder}/${name}`)));
}
