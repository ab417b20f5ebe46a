// Files that hold other files. A reader takes the archive's `ByteSource` and gives each member as a byte
// source of its own, so a member is read in place. `ar.ts` reads static libraries and `zip.ts` APKs, and
// `Archive` is the handle on either. `tar.ts` reads and writes the container of a pack.
export type { Archive, ArchiveMember } from "./archive.ts";
export type { ArchiveFormat } from "./contents.ts";
export { isTar, readTar } from "./tar.ts";
