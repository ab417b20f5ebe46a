// What a command that we start would have inherited without us. On the way to this code, the launcher's shell
// and Deno change the environment, raise the limit on open files and ignore SIGPIPE.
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

/** Takes the launcher's note, and gives this process the caller's environment back. */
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
  // Deno cannot set what is not UTF-8, and the shell has passed it on unchanged.
  for (const [name, value] of original) if (!(name + value).includes("\ufffd")) Deno.env.set(name, value);
}

/** The soft limit on open files of a process. */
export function openFileLimit(pid: number): string | undefined {
  return procField(`/proc/${pid}/limits`, /^Max open files +(\d+)/m);
}

/** Call this before listening to a signal, which makes it no longer ignored. */
export function callerState(): CallerState {
  if (state) return state;
  const mask = procField("/proc/self/status", /^SigIgn:\s*(\w+)/m) ?? "0";
  const signals = Array.from({ length: LAST_STANDARD_SIGNAL }, (_, index) => index + 1);
  return state = {
    // With no launcher, the parent's limit is the only trace left of the one that we inherited.
    openFiles: noted?.openFiles ?? openFileLimit(Deno.ppid),
    ignoredSignals: signals.filter((signal) =>
      signal === SIGPIPE ? noted?.ignoresPipe : isInMask(mask, signal)
    ),
  };
}
