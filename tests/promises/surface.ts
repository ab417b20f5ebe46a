// What objscope offers now, as lines to compare with promised.txt (released) and unreleased.txt.
import { loadBpf } from "../../lib/mod.ts";
import { flagSpellings } from "../../lib/commands/cli/command.ts";
import { loadCommands } from "../../lib/commands/cli/help.ts";
import { ALL_ROUTES } from "../../repl/routes.ts";
import { objscope, ROOT, temporaryDirectory } from "../support/run.ts";

/** These hold a file's own data, whose keys are not ours. */
const OPAQUE = /\.(value|initialValue|key|registers)$/;

export function readList(name) {
  const lines = Deno.readTextFileSync(`${import.meta.dirname}/${name}`).split(/\r?\n/);
  return lines.filter((line) => line && !line.startsWith("#"));
}

export function writeList(name, lines) {
  const text = [...new Set(lines)].sort().map((line) => `${line}\n`).join("");
  Deno.writeTextFileSync(`${import.meta.dirname}/${name}`, text);
}

export function jsonRuns() {
  return readList("json_runs.txt").map((line) => {
    const [, command, marks, args] = line.match(/^([^:[]+?)((?: \[\w+\])*): (.*)$/);
    return { command, args, isStream: marks.includes("[lines]"), needsRoot: marks.includes("[root]") };
  });
}

/** Whether a line of a list is a JSON field of a command that one of `runs` runs. */
export function isFieldOf(runs, line) {
  return runs.some(({ command }) => line.startsWith(`json ${command} .`));
}

function* fieldsOf(value, path) {
  if (Array.isArray(value)) { for (const item of value) yield* fieldsOf(item, path); }
  else if (value && typeof value === "object" && !OPAQUE.test(path)) {
    for (const [key, field] of Object.entries(value)) {
      yield `${path}.${key}`;
      yield* fieldsOf(field, `${path}.${key}`);
    }
  }
}

export async function jsonFields(runs) {
  using scratch = temporaryDirectory();
  Deno.writeTextFileSync(`${scratch.path}/oops`, " start_kernel+0xb/0x20\n");
  Deno.writeFileSync(`${scratch.path}/packet`, new Uint8Array(64));
  // PID stands for this process, which then holds a program and its maps.
  using _loaded = runs.some(({ args }) => args.includes("PID"))
    ? loadBpf(`${ROOT}/testdata/live/inspected.bpf.o`)
    : undefined;
  const fields = [];
  for (const { command, args, isStream } of runs) {
    const words = `${command} --json ${args}`.split(" ").map((word) =>
      word.replace("SCRATCH", scratch.path).replace("PID", Deno.pid)
    );
    const { stdout, stderr } = await objscope(words, { cwd: `${ROOT}/testdata` });
    if (!stdout) throw new Error(`${command} ${args}: ${stderr}`);
    const documents = (isStream ? stdout.trim().split("\n") : [stdout]).map((text) => JSON.parse(text));
    fields.push(...new Set(fieldsOf(documents, `json ${command} `)));
  }
  return fields;
}

export async function commandsAndFlags() {
  return (await loadCommands(ALL_ROUTES)).flatMap(([name, { flags }]) => [
    `command ${name}`,
    ...Object.entries(flags).flatMap(([key, flag]) =>
      flagSpellings(key, flag).concat(
        (flag.choices ?? []).map((choice) => `${flagSpellings(key, flag).at(-1)}=${choice}`),
      )
    ).map((spelling) => `command ${name} ${spelling}`),
  ]);
}
