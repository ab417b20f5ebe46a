import { cString } from "../../bytes/text.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { onFile } from "../file.ts";
import { directoryName } from "../host.ts";
import { withSignalsHeld } from "./held_signals.ts";
import { libc } from "./libc.ts";

/** A file that is being written, and does not have its final name yet. */
export interface Draft {
  readonly file: Deno.FsFile;
  /** Where it can be read meanwhile. */
  readonly path: string;
  /** Gives it the final name. */
  publish(): void;
  /** Removes it, unless it was published. */
  close(): void;
}

const O_WRONLY = 1;
const O_CLOEXEC = 0o2000000;
const O_TMPFILE = 0o20000000 | (Deno.build.arch === "aarch64" ? 0o40000 : 0o200000);
const AT_FDCWD = -100;
const AT_SYMLINK_FOLLOW = 0x400;

const partialName = (target: string) => `${target}.${crypto.randomUUID().slice(0, 8)}.partial`;

function removeIfThere(path: string): void {
  unlessUnreachable(() => onFile(path, () => Deno.removeSync(path)));
}

/** Removes a file on disposal or on `Deno.exit`, which runs no `finally` block. */
export function temporaryPath(path: string): Disposable {
  const remove = () => {
    removeEventListener("unload", remove);
    removeIfThere(path);
  };
  addEventListener("unload", remove);
  return { [Symbol.dispose]: remove };
}

/** A draft called `TARGET.*.partial`, which stays if a signal ends the process. */
export function namedDraft(target: string, mode: number): Draft {
  const path = partialName(target);
  const file = Deno.openSync(path, { write: true, createNew: true, mode });
  const name = temporaryPath(path);
  return {
    file,
    path,
    publish: () => Deno.renameSync(path, target),
    close() {
      file.close();
      name[Symbol.dispose]();
    },
  };
}

/**
 * A draft that disappears if the process dies. A signal listener cannot do that job, since it does not run
 * until synchronous code has finished.
 */
export function hiddenDraft(target: string, mode: number): Draft {
  return unnamedDraft(target, mode) ?? watchedDraft(target, mode);
}

/** Linux's O_TMPFILE. Undefined where the file system lacks it, as NFS does, or /proc is not mounted. */
function unnamedDraft(target: string, mode: number): Draft | undefined {
  if (Deno.build.os !== "linux") return undefined;
  const { open, linkat, close } = libc();
  const fd = open(cString(directoryName(target)), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (fd < 0) return undefined;
  const path = `/proc/self/fd/${fd}`;
  const file = unlessUnreachable(() => onFile(path, () => Deno.openSync(path, { write: true })));
  if (!file) return void close(fd);
  const linkAs = (name: string) =>
    linkat(AT_FDCWD, cString(path), AT_FDCWD, cString(name), AT_SYMLINK_FOLLOW) === 0;
  return {
    file,
    path,
    publish() {
      if (linkAs(target)) return;
      // linkat(2) cannot replace a file, so the draft is linked under a temporary name and then renamed. If
      // linking fails, a copy either succeeds or throws an error that names the cause.
      const partial = partialName(target);
      using _ = temporaryPath(partial);
      withSignalsHeld(() => {
        if (!linkAs(partial)) Deno.copyFileSync(path, partial);
        Deno.renameSync(partial, target);
      });
    },
    close() {
      file.close();
      close(fd);
    },
  };
}

/** A named draft, and a shell that removes it when our end of a pipe closes. */
export function watchedDraft(target: string, mode: number): Draft {
  const draft = namedDraft(target, mode);
  const args = ["-c", 'trap "" HUP INT QUIT TERM; read -r line; rm -f -- "$0"', draft.path];
  const command = new Deno.Command("/bin/sh", { args, stdin: "piped", stdout: "null", stderr: "null" });
  const watcher = unlessUnreachable(() => onFile("/bin/sh", () => command.spawn()));
  watcher?.unref();
  return {
    ...draft,
    close() {
      draft.close();
      watcher?.stdin.close();
    },
  };
}
