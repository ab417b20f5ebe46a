// A path may name a member of an archive: `lib.a(member.o)`, or `base.apk!/lib/libx.so`.
import { type Contents, readContents } from "../archive/contents.ts";
import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";

type OpenFile = (path: string) => ByteSource;

/**
 * Splits a path of either form into the archive's path and the member's name. This looks only at the text, so
 * the caller must first try the whole path as a file.
 */
export function splitMemberPath(path: string): [archive: string, member: string] | undefined {
  const zipMark = path.indexOf("!/");
  if (zipMark > 0) return [path.slice(0, zipMark), path.slice(zipMark + 2)];
  // A member's own name may hold a pair of parentheses, as `copy (1).o` does.
  const [, archive, member] = /^(.+)\(((?:[^()]|\([^()]*\))*)\)$/s.exec(path) ?? [];
  return archive ? [archive, member] : undefined;
}

/** The members of the archive at `path`. The members of a thin archive are opened with `openFile`. */
export function contentsAt(path: string, archive: ByteSource, openFile: OpenFile): Contents {
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  return readContents(archive, (name) => openFile(name.startsWith("/") ? name : folder + name));
}

/** Opens a file or, if there is none at the path, the archive member that the path names. */
export function openFileOrMember(path: string, openFile: OpenFile): ByteSource {
  const parts = splitMemberPath(path);
  const archive = parts && !unlessUnreachable(() => openFile(path)) &&
    unlessUnreachable(() => openFile(parts[0]));
  if (!archive) return openFile(path);
  const [archivePath, name] = parts;
  const { entries, warnings: [damage] } = contentsAt(archivePath, archive, openFile);
  const entry = entries.get(name);
  if (entry) return entry.open(archive.name + path.slice(archivePath.length));
  if (damage) throw new ObjscopeError("malformed", `${damage}, before any member named ${name}`);
  throw new ObjscopeError("not-found", `no member named ${name}`, { path: archive.name });
}
