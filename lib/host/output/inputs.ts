// The files that a command has read, so that its output replaces none of them under any name.

let inputs: Set<string> | undefined;

/** A key for one file with one content. It changes when the file is written to or replaced. */
export function versionOf(info: Deno.FileInfo): string {
  return `${info.dev} ${info.ino} ${info.size} ${info.mtime?.getTime()}`;
}

/**
 * Turns the tracking on, for a command that has an output file. It stays off at the prompt and in scripts,
 * which may well read a file and then replace it.
 */
export function startNotingInputs(): void {
  inputs ??= new Set();
}

/** `fileSource` and `readWholeFile` call this. So must any code that opens an input by itself. */
export function noteInput(info: Deno.FileInfo): void {
  inputs?.add(versionOf(info));
}

export function isInput(info: Deno.FileInfo): boolean {
  return inputs?.has(versionOf(info)) ?? false;
}

/** Runs `read` without counting the files that it opens as inputs. */
export function withoutNotingInputs<T>(read: () => T): T {
  const noted = inputs;
  inputs = undefined;
  try {
    return read();
  } finally {
    inputs = noted;
  }
}
