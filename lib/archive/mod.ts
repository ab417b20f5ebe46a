// Files that hold other files. A reader takes the archive's `ByteSource` and gives each member as a byte
// source of its own, so a member is read in place and nothing is unpacked.
export { isTar, readTar } from "./tar.ts";
