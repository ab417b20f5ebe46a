import { concatBytes } from "../../../bytes/source.ts";
import { encodeText } from "../../../bytes/text.ts";
import type { KeptFiles } from "../../stream/events.ts";
import { KEPT_FILES_MAGIC, KEPT_FILES_VERSION } from "../kept_files.ts";
import { u32s, u64s } from "./records.ts";

/** The section that `readKeptFiles` reads. */
export function keptFilesSection({ identities, jitMaps, jitDumps = [] }: KeptFiles): Uint8Array {
  const counted = (bytes: Uint8Array) => [u32s(bytes.length), bytes];
  const nanoseconds = (...times: number[]) => u64s(...times.map((time) => Math.round(time * 1e9)));
  return concatBytes([
    encodeText(KEPT_FILES_MAGIC),
    u32s(KEPT_FILES_VERSION, identities.length),
    ...identities.flatMap(({ major, minor, inode, generation, contentId, path }) => [
      u32s(major, minor),
      u64s(inode, generation),
      Uint8Array.fromHex(contentId),
      ...counted(encodeText(path)),
    ]),
    u32s(jitMaps.length),
    ...jitMaps.flatMap(({ pid, since, growth, text }) => [
      u32s(pid),
      nanoseconds(since),
      u32s(growth.length),
      ...growth.flatMap(({ after, by, size }) => [nanoseconds(after, by), u32s(size)]),
      ...counted(text),
    ]),
    u32s(jitDumps.length),
    ...jitDumps.flatMap((
      { pid, path, bytes },
    ) => [u32s(pid), ...counted(encodeText(path)), ...counted(bytes)]),
  ]);
}
