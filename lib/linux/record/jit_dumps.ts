// Keeps the jitdump of a process in a container, whose files are out of reach once the container has ended.
import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { fill, onFile } from "../../host/file.ts";
import { hostAt } from "../../host/host.ts";
import { LiveProcess } from "../../host/process.ts";
import { isJitDumpPath } from "../../recording/jitdump.ts";
import type { KeptJitDump, RecordedEvent } from "../../recording/stream/events.ts";

export class RecordedJitDumps implements Disposable {
  readonly #open: { readonly pid: number; readonly path: string; readonly file: Deno.FsFile }[] = [];

  constructor(readonly warn: (message: string) => void) {}

  /** Opens a jitdump as soon as it is mapped. It is read at the end, when the runtime has written the most. */
  observe(event: RecordedEvent): void {
    if (event.kind !== "map" || !isJitDumpPath(event.path)) return;
    const { pid, path, node } = event;
    unlessUnreachable(() => {
      const process = new LiveProcess(pid);
      if (!process.root) return;
      const tree = hostAt(process.root);
      const place = tree.display(tree.realPath(process.innerPath(event)));
      // The container may have put something else at the path by now.
      const isMapped = ({ isFile, ino }: Deno.FileInfo) => isFile && ino === node?.inode;
      if (!onFile(path, () => isMapped(Deno.lstatSync(place)))) return;
      const file = onFile(path, () => Deno.openSync(place));
      if (isMapped(file.statSync())) this.#open.push({ pid, path, file });
      else file.close();
    });
  }

  finish(): KeptJitDump[] {
    // A reader accepts at most `textFileBytes` for the section. Jitdumps get half, and perf maps the rest.
    let room = LIMITS.textFileBytes / 2;
    return this.#open.flatMap(({ pid, path, file }) => {
      const { size } = file.statSync();
      if (size > room) {
        this.warn(`the jitdump of process ${pid} is too large to keep: report while the process is running`);
        return [];
      }
      room -= size;
      const bytes = new Uint8Array(size);
      return [{ pid, path, bytes: bytes.subarray(0, onFile(path, () => fill(file, bytes))) }];
    });
  }

  [Symbol.dispose](): void {
    for (const { file } of this.#open) file.close();
  }
}
