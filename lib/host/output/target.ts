import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { writeAll } from "../../bytes/sink.ts";
import { fileError, onFile } from "../file.ts";
import { directoryName } from "../host.ts";
import { writeOutput } from "../terminal.ts";

export interface OutputStream {
  write(bytes: Uint8Array): void;
  close(): void;
}

/**
 * The folders that `/dev/stderr` and its like lead to. An entry stands for an open descriptor, so it is
 * written as a stream even if the descriptor is that of a regular file.
 */
const DESCRIPTOR_FOLDER = /^\/(dev|proc\/\d+(\/task\/\d+)?)\/fd$/;

/** Undefined if nothing is at the path. Any other failure, such as a link that we may not follow, is thrown. */
export function statOutput(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw fileError(error, path);
  }
}

/**
 * Follows symbolic links to the final name, which need not exist yet. If a link leads to an open descriptor,
 * this stops there and gives the descriptor's number too.
 */
function followLinks(path: string): { name: string; descriptor?: number } {
  for (let name = path, links = 0;; checkLimit("symlinks", ++links, "the number of links", { path })) {
    const folder = onFile(path, () => Deno.realPathSync(directoryName(name)));
    const base = name.slice(name.lastIndexOf("/") + 1);
    name = `${folder === "/" ? "" : folder}/${base}`;
    if (DESCRIPTOR_FOLDER.test(folder)) return { name, descriptor: Number(base) };
    const next = unlessUnreachable(() => onFile(path, () => Deno.readLinkSync(name)));
    if (next === undefined) return { name };
    name = next.startsWith("/") ? next : `${folder}/${next}`;
  }
}

/** The name that a finished file is given, or undefined if the path is a stream, which a rename would destroy. */
export function renameTarget(path: string): string | undefined {
  if (path === "") throw new ObjscopeError("usage", "the name of the output file is empty");
  if (path === "-") return undefined;
  const info = statOutput(path);
  if (info?.isDirectory) throw new ObjscopeError("io", "is a directory", { path });
  if (info?.isBlockDevice) throw new ObjscopeError("usage", "refusing to write to a block device", { path });
  if (info && !info.isFile) return undefined;
  const { name, descriptor } = followLinks(path);
  return descriptor === undefined ? name : undefined;
}

/** 1 or 2, if the path is this process's standard output or standard error. */
export function standardStreamAt(path: string): number | undefined {
  if (path === "-") return 1;
  const { name, descriptor } = followLinks(path);
  const isOurs = name.startsWith("/dev/") || name.startsWith(`/proc/${Deno.pid}/`);
  return isOurs && (descriptor === 1 || descriptor === 2) ? descriptor : undefined;
}

export function openStream(path: string): OutputStream {
  // Standard output and error are not opened again. If they are redirected to a file, a second descriptor
  // would have its own position, and our messages would overwrite the output.
  const standard = standardStreamAt(path);
  if (standard === 1) return { write: writeOutput, close() {} };
  if (standard === 2) return { write: (bytes) => writeAll(Deno.stderr, bytes), close() {} };
  const file = Deno.openSync(path, { append: true });
  return { write: (bytes) => writeAll(file, bytes), close: () => file.close() };
}
