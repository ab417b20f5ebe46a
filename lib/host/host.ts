import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import type { ByteSource } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import { fileSource, onFile, readWholeFile } from "./file.ts";
import { openFileOrMember } from "./member_path.ts";

export interface DirectoryEntry {
  readonly name: string;
  readonly isDirectory: boolean;
}

/** The file tree of the system under study: this one, a folder that stands for another, or a pack. */
export interface Host {
  /** Whether the tree is this machine's own, so that its kernel release and CPU apply. */
  readonly isLocal: boolean;
  /** Whether the tree is a pack, whose paths must never be opened on this machine. */
  readonly isPack?: boolean;
  /** How a path of this tree is shown to the user. */
  display(path: string): string;
  /** The path within this tree once its symbolic links are followed. */
  realPath(path: string): string;
  /** Throws `not-found`, `denied` or `io` unless the path is a readable regular file, or a member of one. */
  open(path: string): ByteSource;
  /** Reads a small file or a text file whole. Unlike `open`, this works for files in /proc. */
  readFile(path: string): Uint8Array;
  list(directory: string): DirectoryEntry[];
}

/** This machine's tree or, with `root`, a folder that no path or symbolic link leads out of. */
export function hostAt(root?: string): Host {
  const prefix = root?.replace(/\/+$/, "") ?? "";
  const isLocal = prefix === "";
  const display = (path: string) => isLocal ? path : prefix + normalize(path);
  const realPath = (path: string) =>
    onFile(display(path), () => isLocal ? Deno.realPathSync(path) : resolveInside(prefix, path));
  const locate = (path: string) => isLocal ? path : prefix + realPath(path);
  const openFile = (path: string) =>
    fileSource(locate(path), { name: display(path), volatile: path === "/proc/kcore" });
  return {
    isLocal,
    display,
    realPath,
    open: (path) => openFileOrMember(path, openFile),
    readFile: (path) => readWholeFile(locate(path), display(path)),
    list: (directory) => onFile(display(directory), () => [...Deno.readDirSync(locate(directory) || "/")]),
  };
}

/** Like `hostAt`, for a root that the user gave. Throws at once unless the root is a readable folder. */
export function openHost(root: string | undefined): Host {
  const host = hostAt(root);
  if (!host.isLocal) onFile(root!, () => [...Deno.readDirSync(root!)]);
  return host;
}

/** Undefined for a file that cannot be read. */
export function textOf(host: Host, path: string): string | undefined {
  return unlessUnreachable(() => decodeText(host.readFile(path)));
}

/** An absolute path without `.`, `..` or doubled slashes. `..` stops at the top. */
export function normalize(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function directoryName(path: string): string {
  const slash = path.lastIndexOf("/");
  return slash < 0 ? "." : path.slice(0, slash) || "/";
}

/**
 * Resolves a path as the kernel would under chroot. The system's own lookup cannot be used, because it would
 * follow a symbolic link out of the root.
 */
function resolveInside(prefix: string, path: string): string {
  const pending = path.split("/").reverse();
  let resolved = "";
  for (let links = 0; pending.length > 0;) {
    const part = pending.pop()!;
    if (part === "" || part === ".") continue;
    if (part === "..") {
      resolved = resolved.slice(0, Math.max(0, resolved.lastIndexOf("/")));
    } else if (!Deno.lstatSync(`${prefix}${resolved}/${part}`).isSymlink) {
      resolved += `/${part}`;
    } else {
      if (++links > LIMITS.symlinks) {
        throw new ObjscopeError("io", "too many levels of symbolic links", {
          path: prefix + normalize(path),
        });
      }
      const target = Deno.readLinkSync(`${prefix}${resolved}/${part}`);
      if (target.startsWith("/")) resolved = "";
      pending.push(...target.split("/").reverse());
    }
  }
  return resolved || "/";
}
