import type { MapEvent } from "../../recording/stream/events.ts";
import { factsOfReported, kindOfMapping } from "../../space/mapping_kind.ts";
import { holds, type ZipMember, ZipMembers } from "../../space/zip_members.ts";
import type { Binaries } from "./binaries.ts";

interface MemberFinder {
  at(fileOffset: bigint): ZipMember | undefined;
}

const PLACE = /@(\d+)\+(\d+)$/;

/** A pack holds the library but not its zip file, so the library's key says where it lay. */
export function placeInKey(member: ZipMember | undefined): string {
  return member ? `@${member.offset}+${member.size}` : "";
}

/** The zip files from which a recording's processes mapped code, each read once. */
export class MappedZips {
  readonly #byPath = new Map<string, MemberFinder | undefined>();

  constructor(readonly binaries: Binaries) {}

  /** The library that a mapping holds, if its file is a zip file. */
  memberOf(map: MapEvent): ZipMember | undefined {
    const { facts, host, packed } = this.binaries;
    const { path, fileOffset } = map;
    // A file with a build id is ELF, and a member never starts its zip file.
    const mayBeZip = map.isExecutable && fileOffset > 0n && !map.buildId && !facts.buildIds.has(path);
    if (!mayBeZip || kindOfMapping(factsOfReported(map)) !== "file") return undefined;
    const read = () => packed ? this.#packedFrom(path) : ZipMembers.of(path, () => host.open(path));
    return this.#byPath.getOrInsertComputed(path, read)?.at(fileOffset);
  }

  #packedFrom(zip: string): MemberFinder {
    const keys = [...this.binaries.packed!.values()].flatMap(({ keys }) => keys);
    const members = keys.flatMap(({ path, mappedAs }): ZipMember[] => {
      const place = path.startsWith(`${zip}!/`) ? PLACE.exec(mappedAs) : null;
      return place ? [{ path, offset: BigInt(place[1]), size: Number(place[2]) }] : [];
    });
    return { at: (offset) => members.find((member) => holds(member, offset)) };
  }
}
