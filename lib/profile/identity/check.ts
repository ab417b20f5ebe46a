import { unlessUnreachable } from "../../bytes/error.ts";
import { isSameBuildId } from "../../dso/search/search.ts";
import type { PathEvidence } from "../../dso/trust.ts";
import { Elf } from "../../elf/elf.ts";
import { fileSource } from "../../host/file.ts";
import { type FileIdentity, identityOfFile, lastWriteOf } from "../../host/file_identity.ts";
import type { FileNode, MapEvent, RecordedBuildId, Recording } from "../../recording/stream/events.ts";
import { Lives } from "./lives.ts";
import { type LocalFile, type Standing, standingOf } from "./mapped_file.ts";
import { WallClock } from "./wall_clock.ts";

/** What can be told of the file behind a mapping, before it is opened. */
export interface Identity {
  /** The build id that its files must have. */
  readonly buildId?: string;
  /** The hash that its file must have, if `objscope record` found no build id. */
  readonly contentId?: string;
  /** The build id, or else the file now at the path, is known to be that of the code that ran. */
  readonly isConfirmed: boolean;
  /** Signs that neither that file nor the recorded build id is the code that ran. */
  readonly objections?: PathEvidence;
}

/**
 * `objscope record` and `perf record --buildid-mmap` note a file's identity as it is mapped. Otherwise perf reads
 * the build ids when it ends, from whatever is at each path by then. So those ids are weighed against the inode
 * that the kernel did note, and against the file's times.
 */
export class IdentityCheck {
  readonly clock: WallClock;
  /** By the place of the file, and by themselves: the recorder may put one where a mapping has its build id. */
  readonly #contentIds = new Map<string, string>();
  #lives?: Lives;
  #lastNodes?: Map<string, FileNode>;

  /** `file` is the recording's own file. `isHere`: it was made on this machine, whose files are being read. */
  constructor(
    readonly recording: Recording,
    readonly file: FileIdentity | undefined,
    readonly isHere: boolean,
  ) {
    this.clock = new WallClock(recording.facts, file);
    for (const kept of recording.facts.kept?.identities ?? []) {
      this.#contentIds.set(versionOf(kept.path, kept), kept.contentId).set(kept.contentId, kept.contentId);
    }
  }

  get lives(): Lives {
    return this.#lives ??= new Lives(this.recording);
  }

  /** The hash that the recorder took of a mapped file without a build id. */
  contentIdOf({ path, buildId, node }: MapEvent): string | undefined {
    return this.#contentIds.get(buildId ?? (node ? versionOf(path, node) : ""));
  }

  of(map: MapEvent): Identity {
    const contentId = this.contentIdOf(map);
    if (contentId) return { contentId, isConfirmed: true };
    if (map.buildId) return { buildId: map.buildId, isConfirmed: true };
    const listed = this.recording.facts.buildIds.get(map.path) ?? [];
    const buildId = listed.length === 1 ? listed[0].id : undefined;
    const current = this.#localFile(map, map.path);
    const standing = current && standingOf(map, current, this.clock);
    if (standing === "same") return { buildId, isConfirmed: true };
    const objections =
      (current && standing !== "unknown" ? this.#objections(current, standing!, listed) : undefined) ??
        (listed.length > 1 ? { hasSeveralBuildIds: true } : undefined);
    if (objections) return { isConfirmed: false, objections };
    const isDoubtful = buildId !== undefined || (current !== undefined && this.file !== undefined);
    if (isDoubtful && this.#wasSuperseded(map)) {
      return { isConfirmed: false, objections: { replacedWhileRecording: true } };
    }
    return { buildId, isConfirmed: false };
  }

  /** Whether the file at `path` is the mapped file, with the content that it had then. */
  isUnchanged(map: MapEvent, path: string): boolean {
    const file = this.#localFile(map, path);
    return file !== undefined && file.inode === map.node!.inode &&
      standingOf(map, file, this.clock) === "same";
  }

  #localFile(map: MapEvent, path: string): LocalFile | undefined {
    const file = this.isHere && map.node ? identityOfFile(path) : undefined;
    const ranToEnd = () => this.lives.runsToEnd(map, this.recording.facts.lastSampleTime);
    const mayBeCopiedOver = () => this.lives.lastCopyAt > map.time;
    const isListed = this.recording.facts.buildIds.has(map.path);
    return file &&
      { ...file, path, isListed, hasBuildId: () => Boolean(buildIdAt(path)), ranToEnd, mayBeCopiedOver };
  }

  /** `current` is not the mapped file. Undefined if the listed build id may still be the mapped file's. */
  #objections(
    current: LocalFile,
    standing: Standing,
    listed: readonly RecordedBuildId[],
  ): PathEvidence | undefined {
    const isOnOtherDevice = standing === "elsewhere";
    if (listed.length === 0) return { isOnOtherDevice, changedSinceMapped: true };
    // If it was already here when perf ended, perf listed its build id by mistake.
    const id = this.file && lastWriteOf(current) <= this.clock.ended && buildIdAt(current.path);
    return id && listed.some((each) => isSameBuildId(each.id, id))
      ? { isOnOtherDevice, replacedWhileRecording: true }
      : undefined;
  }

  /** Whether another file was mapped later from the same path. Telling takes a pass over the recording. */
  #wasSuperseded(map: MapEvent): boolean {
    const { node } = map;
    if (!node) return false;
    const last = (this.#lastNodes ??= lastNodesOf(this.recording)).get(placeOf(map)) ?? node;
    // The mappings that perf reads from /proc have no generation.
    return last.inode !== node.inode ||
      (last.generation !== node.generation && last.generation * node.generation > 0);
  }
}

function buildIdAt(path: string): string | null | undefined {
  return unlessUnreachable(() => new Elf(fileSource(path)).buildId);
}

function versionOf(path: string, { major, minor, inode, generation }: FileNode): string {
  return `${major}:${minor}:${inode}:${generation} ${path}`;
}

function placeOf({ path, node }: MapEvent): string {
  return `${node!.major}:${node!.minor} ${path}`;
}

/** For each path, the file that was the last to appear there. */
function lastNodesOf(recording: Recording): Map<string, FileNode> {
  const last = new Map<string, FileNode>();
  const seen = new Set<string>();
  const reader = recording.events(false);
  for (let event; (event = reader.next());) {
    if (event.kind !== "map" || !event.node || !event.isExecutable) continue;
    const key = versionOf(event.path, event.node);
    if (!seen.has(key)) last.set(placeOf(event), event.node);
    seen.add(key);
  }
  return last;
}
