import { unlessUnreachable } from "../../bytes/error.ts";
import { isSameBuildId } from "../../dso/search/search.ts";
import type { PathEvidence } from "../../dso/trust.ts";
import { Elf } from "../../elf/elf.ts";
import { fileSource } from "../../host/file.ts";
import { type FileIdentity, identityOfFile } from "../../host/file_identity.ts";
import type { FileNode, MapEvent, RecordedBuildId, Recording } from "../../recording/stream/events.ts";

/** What can be told of the file behind a mapping, before it is opened. */
export interface Identity {
  /** The build id that its files must have. */
  readonly buildId?: string;
  /** The build id, or else the file now at the path, is known to be that of the code that ran. */
  readonly isConfirmed: boolean;
  /** Signs that neither that file nor the recorded build id is the code that ran. */
  readonly objections?: PathEvidence;
}

/** File times move in steps, so two of them can be this many seconds out of order. */
const CLOCK_TICK = 0.02;

/**
 * Only `perf record --buildid-mmap` has the kernel note a build id as a file is mapped. Otherwise perf reads
 * the ids when it ends, from whatever is at each path by then. So those ids are weighed against the inode
 * that the kernel did note, and against the file's times.
 */
export class IdentityCheck {
  #lastNodes?: Map<string, FileNode>;

  /** `file` is the recording's own file. `isHere`: it was made on this machine, whose files are being read. */
  constructor(
    readonly recording: Recording,
    readonly file: FileIdentity | undefined,
    readonly isHere: boolean,
  ) {}

  of(map: MapEvent): Identity {
    if (map.buildId) return { buildId: map.buildId, isConfirmed: true };
    const listed = this.recording.facts.buildIds.get(map.path) ?? [];
    const current = this.isHere && map.node ? identityOfFile(map.path) : undefined;
    const buildId = listed.length === 1 ? listed[0].id : undefined;
    if (current && this.isUnchanged(map, current)) return { buildId, isConfirmed: true };
    const objections = (current && this.#contradiction(map, current, listed)) ??
      (listed.length > 1 ? { hasSeveralBuildIds: true } : undefined);
    if (objections) return { isConfirmed: false, objections };
    const isDoubtful = buildId !== undefined || (current !== undefined && this.file !== undefined);
    if (isDoubtful && this.#wasSuperseded(map)) {
      return { isConfirmed: false, objections: { replacedWhileRecording: true } };
    }
    return { buildId, isConfirmed: false };
  }

  /** Whether `current` is the mapped file, as it was before the recording began. */
  isUnchanged(map: MapEvent, current: FileIdentity): boolean {
    const began = this.file?.createdAt ?? NaN;
    // A late mapping could postdate even a copy of the recording, so the first sample's time counts too.
    const mapped = Math.min(
      this.#latestWallTime(map.time),
      this.#latestWallTime(this.recording.facts.firstSampleTime ?? 0),
    );
    // A copy is younger than what it records, and its times say nothing of when the recording began.
    return this.isHere && current.inode === map.node?.inode && began <= mapped && lastWrite(current) <= began;
  }

  /** The latest that a time of the recording can have been, by the wall clock. 0 stands for an unknown time. */
  #latestWallTime(time: number): number {
    const { wallClockOffset, lastSampleTime } = this.recording.facts;
    if (wallClockOffset !== null && time > 0) return time + wallClockOffset;
    const untilEnd = time > 0 && lastSampleTime !== null ? Math.max(0, lastSampleTime - time) : 0;
    return (this.file?.writtenAt ?? Infinity) - untilEnd + CLOCK_TICK;
  }

  #contradiction(
    map: MapEvent,
    current: FileIdentity,
    listed: readonly RecordedBuildId[],
  ): PathEvidence | undefined {
    const node = map.node!;
    const isSameInode = current.inode === node.inode;
    const isSameDevice = current.major === node.major && current.minor === node.minor;
    // Overlay and subvolume file systems show other numbers than the kernel records, so only a time can tell.
    const changedAt = isSameInode || isSameDevice ? lastWrite(current) : current.touchedAt;
    if (changedAt <= this.#latestWallTime(map.time) && (isSameInode || !isSameDevice)) return undefined;
    if (listed.length === 0) return { changedSinceMapped: true };
    // This is not the mapped file. If it was already here when perf ended, perf listed its build id by mistake.
    if (changedAt > (this.file?.writtenAt ?? -Infinity) + CLOCK_TICK) return undefined;
    const id = unlessUnreachable(() => new Elf(fileSource(map.path)).buildId);
    return id && listed.some((each) => isSameBuildId(each.id, id))
      ? { replacedWhileRecording: true }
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

function lastWrite({ writtenAt, createdAt }: FileIdentity): number {
  return Math.max(writtenAt, createdAt ?? 0);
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
    const key = `${event.node.inode} ${event.node.generation} ${placeOf(event)}`;
    if (!seen.has(key)) last.set(placeOf(event), event.node);
    seen.add(key);
  }
  return last;
}
