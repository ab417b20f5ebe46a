import { ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, checkRange, concatBytes, memorySource, readCopy } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import { openFileOrMember } from "./member_path.ts";
import { noteInput, versionOf } from "./output/inputs.ts";

/** Turns a failed system call into our error, naming the file. */
export function fileError(error: unknown, path: string): unknown {
  if (error instanceof ObjscopeError || !(error instanceof Error)) return error;
  if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) {
    return new ObjscopeError("not-found", "no such file or directory", { path });
  }
  if (error instanceof Deno.errors.PermissionDenied) {
    return new ObjscopeError("denied", "permission denied", { path });
  }
  // The BPF file system answers a read with EIO, and a seek with ESPIPE.
  if (/os error (5|29)\)/.test(error.message) && isBpfPin(path)) {
    return new ObjscopeError(
      "unsupported",
      "this is a pinned BPF object, not a file: use bpf prog or bpf map",
      { path },
    );
  }
  const cause = error.message.replace(/ \(os error \d+\).*/s, "");
  return new ObjscopeError("io", cause.charAt(0).toLowerCase() + cause.slice(1), { path });
}

function isBpfPin(path: string): boolean {
  const BPF_FS_MAGIC = 0xcafe4a11;
  try {
    return process.getBuiltinModule("node:fs").statfsSync(path).type >>> 0 === BPF_FS_MAGIC;
  } catch {
    return false;
  }
}

export function onFile<T>(path: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw fileError(error, path);
  }
}

/** Opening a FIFO blocks and a device may never end, so both are refused before the open. */
function statRegular(path: string, name: string): Deno.FileInfo {
  const info = onFile(name, () => Deno.statSync(path));
  if (!info.isFile) {
    throw new ObjscopeError("io", info.isDirectory ? "is a directory" : "is not a regular file", {
      path: name,
    });
  }
  noteInput(info);
  return info;
}

export interface FileOptions {
  /** What messages call the file, when that is not its path. */
  readonly name?: string;
  /**
   * Skips the check that the file is unchanged. It is for the kernel's files and for files that a process
   * appends to, whose size and time change while they are read.
   */
  readonly volatile?: boolean;
}

/** A file that is opened for each read, so that there is nothing to close and no descriptor is held. */
export function fileSource(path: string, { name = path, volatile = false }: FileOptions = {}): ByteSource {
  const first = statRegular(path, name);
  const version = versionOf(first);
  // The working directory may change between reads.
  const absolute = path.startsWith("/") ? path : `${Deno.cwd()}/${path}`;
  const changed = () =>
    new ObjscopeError(
      "changed",
      "the file changed after it was opened: open it again for the new content, or copy a file before rebuilding it to keep the old",
      { path: name },
    );
  const source: ByteSource = {
    name,
    size: first.size,
    modifiedAt: first.mtime?.getTime(),
    read: (offset, length, what) => readCopy(source, offset, length, what),
    readInto(target, offset) {
      checkRange(source, offset, target.length);
      let file: Deno.FsFile | undefined;
      try {
        file = Deno.openSync(absolute);
        if (!volatile && versionOf(file.statSync()) !== version) throw changed();
        file.seekSync(offset, Deno.SeekMode.Start);
        if (fill(file, target) < target.length) throw changed();
      } catch (error) {
        throw error instanceof Deno.errors.NotFound ? changed() : fileError(error, name);
      } finally {
        file?.close();
      }
    },
  };
  return source;
}

/**
 * Turns the argument of an `open...` function into a byte source. A path names a file or an archive's member.
 */
export function sourceOf(input: string | Uint8Array): ByteSource {
  if (typeof input === "string") return openFileOrMember(input, fileSource);
  if (input instanceof Uint8Array) return memorySource(input);
  throw new ObjscopeError("usage", "Cannot open that: expected a path or a Uint8Array");
}

/** Reads until `target` is full or the input ends, and returns the count. */
export function fill(input: { readSync(target: Uint8Array): number | null }, target: Uint8Array): number {
  let filled = 0;
  while (filled < target.length) {
    // One read(2) takes at most 2 GiB.
    const count = input.readSync(target.subarray(filled, filled + 2 ** 30));
    if (!count) break;
    filled += count;
  }
  return filled;
}

/** Reads a file to its end rather than to its stated size, since files in /proc state a size of zero. */
export function readWholeFile(path: string, name = path): Uint8Array {
  checkLimit("textFileBytes", statRegular(path, name).size, "file size", { path: name });
  return readToEnd(path, name, "textFileBytes");
}

/** All of a file or a pipe. `-` is standard input. */
export function readFileOrPipe(path: string, limit: Parameters<typeof checkLimit>[0]): Uint8Array {
  return readToEnd(path === "-" ? "/dev/stdin" : path, path, limit);
}

function readToEnd(path: string, name: string, limit: Parameters<typeof checkLimit>[0]): Uint8Array {
  return onFile(name, () => {
    using file = Deno.openSync(path);
    noteInput(file.statSync());
    const parts: Uint8Array[] = [];
    for (let total = 0, size = 1 << 16;; size = Math.min(size * 2, 1 << 24)) {
      const part = new Uint8Array(size);
      const count = fill(file, part);
      parts.push(part.subarray(0, count));
      checkLimit(limit, total += count, "file size", { path: name });
      if (count < size) return concatBytes(parts);
    }
  });
}

/** A whole file as UTF-8 text. */
export function readText(path: string): string {
  return decodeText(readWholeFile(path));
}
