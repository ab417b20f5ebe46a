// The files that a command has read, so that its output replaces none of them under any name.

let inputs: Set<string> | undefined;

/** Differs for another file, and for the same file once it has been written to. */
export function versionOf(info: Deno.FileInfo): string {
  return `${info.dev} ${info.ino} ${info.size} ${info.mtime?.getTime()}`;
}

/** For a command that has an output file. The prompt and scripts may well read a file and then replace it. */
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

/** Runs a read that does not make its file an input. */
export function withoutNotingInputs<T>(read: () => T): T {
  const noted = inputs;
  inputs = undefined;
  try {
    return read();
  } finally {
    inputs = noted;
  }
}
