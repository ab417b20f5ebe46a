/**
 * Keeps the perf map of each recorded process that has JIT code. Later, /tmp may hold another process's map under
 * that name, and a container's /tmp is gone. The map's size is noted as it grows, which dates its entries.
 */
import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { encodeText } from "../../bytes/text.ts";
import { onFile, readWholeFile } from "../../host/file.ts";
import { FILE_CLOCK_TICK } from "../../host/file_identity.ts";
import { LiveProcess } from "../../host/process.ts";
import type { KeptJitMap, RecordedEvent } from "../../recording/stream/events.ts";
import { factsOfReported, kindOfMapping } from "../../space/mapping_kind.ts";
import { Descriptor, syscall } from "../sys/libc.ts";
import { threadsOf } from "../sys/proc.ts";
import { statIfThere } from "./cache.ts";
import { recordTimeNow, wallTimeOf } from "./clock.ts";

interface Watched {
  readonly pid: number;
  readonly since: number;
  /** When the process began, by the wall clock. */
  readonly began: number;
  readonly path: string;
  /** A container's /tmp, held open so that it outlasts the container. */
  readonly folder?: Descriptor;
  /** What an earlier process left at the path. Some runtimes append to it. */
  readonly leftOver?: Uint8Array;
  readonly growth: { after: number; by: number; size: number }[];
  lookedAt: number;
  /** By the wall clock. */
  exitedAt?: number;
}

/** Seconds between two looks at a map's size. */
const LOOK_INTERVAL = 0.01;

export class RecordedJitMaps implements Disposable {
  readonly #starts = new Map<number, Pick<Watched, "began" | "leftOver">>();
  readonly #watched = new Map<number, Watched>();
  readonly #kept: KeptJitMap[] = [];
  /** A reader accepts at most `textFileBytes` for the section. Perf maps get half, and jitdumps the rest. */
  #room = LIMITS.textFileBytes / 2;

  constructor(readonly warn: (message: string) => void) {}

  /** Takes the events in time order. */
  observe(event: RecordedEvent): void {
    if (event.kind === "map") {
      if (!this.#watched.has(event.pid) && kindOfMapping(factsOfReported(event)) === "jit") {
        this.#watch(event.pid, event.time);
      }
    } else if (event.kind === "exit") {
      const watched = this.#watched.get(event.pid);
      if (event.pid === event.tid) this.#starts.delete(event.pid);
      // The process's other threads may outlive its main thread, so each later exit updates the time.
      if (watched && (event.pid === event.tid || watched.exitedAt)) {
        watched.exitedAt = wallTimeOf(event.time!);
      }
    } else if (
      (event.kind === "fork" && event.pid === event.tid) || (event.kind === "name" && event.isExec)
    ) {
      if (event.time) this.#begin(event.pid, wallTimeOf(event.time));
    }
  }

  /** Notes how the maps have grown, and reads the maps of processes that have ended. */
  look(): void {
    for (const watched of this.#watched.values()) {
      // A zombie process still lists its main thread.
      if (watched.exitedAt && threadsOf(watched.pid).length <= 1) this.#take(watched);
      else if (recordTimeNow() - watched.lookedAt >= LOOK_INTERVAL) noteSize(watched);
    }
  }

  finish(): KeptJitMap[] {
    for (const watched of this.#watched.values()) this.#take(watched);
    return this.#kept;
  }

  [Symbol.dispose](): void {
    for (const { folder } of this.#watched.values()) folder?.[Symbol.dispose]();
  }

  #begin(pid: number, began: number): void {
    const earlier = this.#watched.get(pid);
    if (earlier) this.#take(earlier, began);
    this.#starts.set(pid, {
      began,
      leftOver: textWrittenBetween(`/tmp/perf-${pid}.map`, 0, began - FILE_CLOCK_TICK),
    });
  }

  #watch(pid: number, since: number): void {
    const process = unlessUnreachable(() => new LiveProcess(pid));
    const { began, leftOver } = this.#starts.get(pid) ??
      { began: (process?.startedAt ?? 0) - FILE_CLOCK_TICK };
    const folder = process?.root ? openFolder(`${process.root}/tmp`) : undefined;
    const path = `${folder ? `/proc/self/fd/${folder.fd}` : "/tmp"}/perf-${process?.innerPid ?? pid}.map`;
    const earlier = leftOver ?? textWrittenBetween(path, 0, began - FILE_CLOCK_TICK);
    this.#watched.set(pid, { pid, since, began, path, folder, leftOver: earlier, growth: [], lookedAt: 0 });
  }

  /**
   * Reads a process's map and keeps it. A map that was written after `ended` is another process's, and is
   * dropped.
   */
  #take(watched: Watched, ended = watched.exitedAt ?? Infinity): void {
    const { pid, since, began, path, leftOver = new Uint8Array() } = watched;
    using _folder = watched.folder;
    this.#watched.delete(pid);
    noteSize(watched);
    const whole = textWrittenBetween(path, began - FILE_CLOCK_TICK, ended);
    if (!whole) return;
    const skipped = leftOver.every((byte, at) => byte === whole[at]) ? leftOver.length : 0;
    // The runtime may be in the middle of a line.
    const text = whole.subarray(skipped, watched.exitedAt ? undefined : whole.lastIndexOf(10) + 1);
    if ((this.#room -= text.length) < 0) {
      return this.warn(`the JIT map of process ${pid} is too large to keep in the recording`);
    }
    const growth = watched.growth.map((step) => ({ ...step, size: Math.max(0, step.size - skipped) }));
    this.#kept.push({ pid, since, growth, text });
  }
}

/** Refuses a symbolic link. Anyone can put one in /tmp, to get another file copied into the recording. */
function regularFileAt(path: string): Deno.FileInfo | undefined {
  const info = unlessUnreachable(() => onFile(path, () => Deno.lstatSync(path)));
  return info?.isFile ? info : undefined;
}

function textWrittenBetween(path: string, earliest: number, latest: number): Uint8Array | undefined {
  const info = regularFileAt(path);
  const writtenAt = (info?.mtime?.getTime() ?? NaN) / 1000;
  if (!(writtenAt >= earliest && writtenAt <= latest)) return undefined;
  const text = unlessUnreachable(() => readWholeFile(path));
  return statIfThere(path)?.ino === info!.ino ? text : undefined;
}

function noteSize(watched: Watched): void {
  const { growth, lookedAt: after } = watched;
  watched.lookedAt = recordTimeNow();
  const info = regularFileAt(watched.path);
  if (!info || info.mtime!.getTime() / 1000 < watched.began - FILE_CLOCK_TICK) return;
  // A map that shrank was written anew.
  if (info.size < (growth.at(-1)?.size ?? 0)) growth.length = 0;
  if (info.size > (growth.at(-1)?.size ?? 0)) growth.push({ after, by: recordTimeNow(), size: info.size });
}

function openFolder(path: string): Descriptor | undefined {
  const [AT_FDCWD, O_PATH, O_CLOEXEC] = [-100, 0x200000, 0x80000];
  const fd = syscall("openat", AT_FDCWD, encodeText(`${path}\0`), O_PATH | O_CLOEXEC);
  return fd < 0 ? undefined : new Descriptor(fd);
}
