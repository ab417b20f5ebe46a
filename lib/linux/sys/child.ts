import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { callerState } from "../../host/caller.ts";
import { onFile } from "../../host/file.ts";
import { processStatus } from "./proc.ts";

/**
 * Under `strace -f`, a stopped child has the state `t` rather than `T`. It also has that state briefly at
 * each system call, so it counts as stopped only after this many polls in a row.
 */
const TRACED_POLLS = 200;

/**
 * A command that is stopped just before its exec, so that events can be opened on it first (with
 * `disabled` and `enableOnExec`). It shares our terminal, and so gets Ctrl-C when we do.
 */
export class HeldChild implements AsyncDisposable {
  readonly pid: number;
  /** As a shell reports it: the exit code, or 128 plus the number of the signal. */
  readonly status: Promise<number>;
  readonly #process: Deno.ChildProcess;
  #isHeld = true;
  #hasEnded = false;

  static async start(command: readonly string[]): Promise<HeldChild> {
    findProgram(command[0] ?? "");
    const child = new HeldChild(command);
    for (let tracedPolls = 0; tracedPolls < TRACED_POLLS;) {
      const state = processStatus(child.pid)?.state;
      if (state === "T") break;
      tracedPolls = state === "t" ? tracedPolls + 1 : 0;
      if (child.hasEnded) throw new ObjscopeError("io", "ended before it could start", { path: command[0] });
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    return child;
  }

  private constructor(command: readonly string[]) {
    const [shell, ...flags] = holdingShell();
    const args = [...flags, "-c", `${restoringScript()} kill -STOP $$; exec "$@"`, "objscope", ...command];
    // Setting `gid` makes Deno use fork rather than glibc's posix_spawn, which would leave two real-time
    // signals ignored in the command.
    this.#process = onFile(shell, () => new Deno.Command(shell, { args, gid: Deno.gid()! }).spawn());
    this.pid = this.#process.pid;
    this.status = this.#process.status.then(({ code }) => (this.#hasEnded = true, code));
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  /** Lets the held command go on to its exec. */
  release(): void {
    this.#isHeld = false;
    this.#signal("SIGCONT");
  }

  /**
   * Waits for the command to end, and sends it SIGTERM after `graceMs`. A command that is still held is
   * killed instead, and never runs.
   */
  async end(graceMs = 0): Promise<number> {
    const timer = setTimeout(() => this.#signal(this.#isHeld ? "SIGKILL" : "SIGTERM"), graceMs);
    const status = await this.status;
    clearTimeout(timer);
    return status;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.end();
  }

  #signal(signal: Deno.Signal): void {
    if (!this.#hasEnded) unlessUnreachable(() => onFile("the command", () => this.#process.kill(signal)));
  }
}

/**
 * Chooses the shell that holds the command. dash drops variables such as `a.b` and bash's exported functions,
 * so bash is used if there are any. With -p, bash passes them on and reads no start-up file.
 */
function holdingShell(): string[] {
  const hasOddName = Object.keys(Deno.env.toObject()).some((name) => !/^[a-z_]\w*$/i.test(name));
  return hasOddName && unlessUnreachable(() => findProgram("/bin/bash")) ? ["/bin/bash", "-p"] : ["/bin/sh"];
}

/** Shell commands that undo what Deno, our signal listeners and the shell itself have changed. */
function restoringScript(): string {
  const { openFiles, ignoredSignals } = callerState();
  const added = ["PWD", "SHLVL"].filter((name) => !Deno.env.has(name));
  return [
    openFiles && `ulimit -Sn ${parseInt(openFiles) || "unlimited"} 2>/dev/null;`,
    ignoredSignals.length > 0 && `trap "" ${ignoredSignals.join(" ")};`,
    added.length > 0 && `unset ${added.join(" ")};`,
  ].filter(Boolean).join(" ");
}

/** The file that a shell would run for this word. */
export function findProgram(name: string): string {
  const directories = (Deno.env.get("PATH") ?? "/usr/bin:/bin").split(":");
  const paths = name.includes("/") ? [name] : directories.map((directory) => `${directory || "."}/${name}`);
  const modes = paths.map((path) => unlessUnreachable(() => onFile(path, () => Deno.statSync(path))));
  const found = modes.findIndex((info) => info?.isFile && info.mode! & 0o111);
  if (found >= 0) return paths[found];
  throw name && modes.some(Boolean)
    ? new ObjscopeError("denied", "is not an executable file", { path: name })
    : new ObjscopeError("not-found", "command not found", { path: name });
}
