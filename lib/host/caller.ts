// The state that a command which we start would have inherited without objscope. Before this code runs, the
// launcher's shell and Deno have changed the environment, raised the limit on open files and ignored SIGPIPE.
import { unlessUnreachable } from "../bytes/error.ts";
import { decodeText } from "../bytes/text.ts";
import { readText } from "./file.ts";

export interface CallerState {
  /** The soft limit on open files, as `ulimit -n` takes it. */
  readonly openFiles?: string;
  /** The numbers of the signals that were ignored. */
  readonly ignoredSignals: readonly number[];
}

/** Set by bin/caller.sh: the limit on open files, the mask of ignored signals, and the environment in base64. */
const NOTE = "OBJSCOPE_CALLER";
const SIGPIPE = 13;
const LAST_STANDARD_SIGNAL = 31;

let noted: { openFiles: string; ignoresPipe: boolean } | undefined;
let state: CallerState | undefined;

function procField(path: string, pattern: RegExp): string | undefined {
  return pattern.exec(unlessUnreachable(() => readText(path)) ?? "")?.[1];
}

function isInMask(mask: string, signal: number): boolean {
  return (parseInt(mask.slice(-8), 16) >>> signal - 1 & 1) === 1;
}

/** Reads the state that the launcher saved, and restores the caller's environment in this process. */
export function adoptCallerState(): void {
  const note = Deno.env.get(NOTE);
  if (note === undefined) return;
  Deno.env.delete(NOTE);
  const [openFiles, mask = "", environment] = note.split(" ");
  noted = { openFiles, ignoresPipe: isInMask(mask, SIGPIPE) };
  if (!environment) return Deno.env.delete("DENO_NO_UPDATE_CHECK");
  const entries = decodeText(Uint8Array.fromBase64(environment)).split("\0").filter((entry) =>
    /^[^=]+=/.test(entry)
  );
  const original = new Map(entries.map((entry) => entry.split(/=(.*)/s, 2) as [string, string]));
  for (const name of Object.keys(Deno.env.toObject())) if (!original.has(name)) Deno.env.delete(name);
  // Deno cannot set a value that is not UTF-8. The shell passed such a value on unchanged, so it is skipped.
  for (const [name, value] of original) if (!(name + value).includes("\ufffd")) Deno.env.set(name, value);
}

/** The soft limit on open files of a process. */
export function openFileLimit(pid: number): string | undefined {
  return procField(`/proc/${pid}/limits`, /^Max open files +(\d+)/m);
}

/** Call this before adding a signal listener, since a listener hides that the signal was ignored. */
export function callerState(): CallerState {
  if (state) return state;
  const mask = procField("/proc/self/status", /^SigIgn:\s*(\w+)/m) ?? "0";
  const signals = Array.from({ length: LAST_STANDARD_SIGNAL }, (_, index) => index + 1);
  return state = {
    // Without a launcher, the limit that we inherited is lost, and the parent's limit is the best guess.
    openFiles: noted?.openFiles ?? openFileLimit(Deno.ppid),
    ignoredSignals: signals.filter((signal) =>
      signal === SIGPIPE ? noted?.ignoresPipe : isInMask(mask, signal)
    ),
  };
}
