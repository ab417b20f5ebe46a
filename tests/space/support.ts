import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { fixture } from "../support/run.ts";

export const ROOT_OF_CORES = fixture("space");

export function coreBytes(name) {
  return new Uint8Array(gunzipSync(Deno.readFileSync(fixture(`space/${name}.core.gz`))));
}

/** Gives the number of the line that a fixture's source marks with `// line:NAME`. */
export function lineMarks(source) {
  const lines = Deno.readTextFileSync(fixture(`space/${source}`)).split("\n");
  return (name) => lines.findIndex((line) => line.endsWith(`// line:${name}`)) + 1 || assert.fail(name);
}

const SIGNAL_FRAME = "<signal handler called>";

/** gdb's `thread apply all bt`, as "address function line" for each frame of each thread, by thread id. */
export function gdbStacks(text) {
  return new Map(
    text.split(/^Thread /m).slice(1).map((thread) => [
      Number(/LWP (\d+)/.exec(thread)[1]),
      [...thread.matchAll(/^#\d+ +(?:<signal.*|(0x\w+) in (\S+) .*?(?::(\d+))?)$/gm)].map((
        [, address, name, line],
      ) => address ? `${BigInt(address).toString(16)} ${name} ${line ?? "?"}` : SIGNAL_FRAME),
    ]),
  );
}

/** Our stacks in the same form. */
export function ourStacks(core) {
  return new Map(
    core.threads().map((thread) => [
      thread.id,
      thread.stack().flatMap(({ address, symbol, frames, isSignalFrame }) =>
        isSignalFrame
          ? [SIGNAL_FRAME]
          : (frames.length > 0 ? frames : [{}]).map((frame) =>
            `${address.toString(16)} ${frame.function ?? symbol?.name ?? "??"} ${frame.line ?? "?"}`
          )
      ),
    ]),
  );
}

/** Starts a program that prints `NAME ADDRESS` lines and "ready". `await using` ends it, by closing its input. */
export async function startChild([program, ...args], options = {}) {
  const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped", ...options }).spawn();
  let text = "";
  for await (const part of child.stdout.pipeThrough(new TextDecoderStream())) {
    if ((text += part).endsWith("ready\n")) break;
  }
  assert.match(text, /ready\n$/);
  let ended;
  const end = () => ended ??= child.stdin.close().then(() => child.status);
  const addresses = Object.fromEntries(
    [...text.matchAll(/^(\w+) (0x\w+)$/gm)].map(([, name, at]) => [name, BigInt(at)]),
  );
  return { pid: child.pid, addresses, end, [Symbol.asyncDispose]: end };
}
