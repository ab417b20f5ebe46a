// What objscope offers now. Run as a program, this adds anything new to promised.txt; it never takes a line out.
import { flagSpellings } from "../../lib/commands/cli/command.ts";
import { loadCommands } from "../../lib/commands/cli/help.ts";
import { extractApi } from "../../repl/api/extract.ts";
import { publicNames } from "../../repl/api/model.ts";
import { ALL_ROUTES } from "../../repl/routes.ts";
import { objscope, ROOT, temporaryDirectory } from "../support/run.ts";

const LIST = `${import.meta.dirname}/promised.txt`;
const CORE = "--core space/crash-x86_64.signal.core.gz --root space";

/** Runs, from testdata, whose JSON between them has every field. */
const JSON_RUNS = {
  "elf": ["-Sldr elf/library-arm64.so", "-n dso/app"],
  "symbols": ["elf/hello"],
  "symbolize": ["-e elf/hello 729 0", "-e dso/stale 13c0", `${CORE} 7f72515994d7`],
  "lookup": ["-e elf/hello greet hello.c:12", `${CORE} leaf`],
  "dso": ["dso/stale"],
  "maps": [CORE],
  "stack": [CORE],
  "decode": ["-e space/kernel/vmlinux SCRATCH/oops"],
  "bpf list": ["bpf/trace.bpf.o", "bpf/kinds.bpf.o"],
  "bpf disasm": ["bpf/trace.bpf.o"],
  "bpf cfg": ["bpf/trace.bpf.o"],
  "bpf needs": ["bpf/trace.bpf.o"],
  "bpf check": ["btf/core.bpf.o --btf btf/old.btf"],
  "btf": ["btf/old.btf task_struct", "btf/types.o", "--ext btf/core.bpf.o"],
  "report": ["profile/version-1.tar", "profile/version-1.tar --diff profile/version-1.tar"],
  "samples": ["profile/version-1.tar --inline -n 5"],
  "why": ["profile/frames.data --root dso"],
  "pack": ["profile/frames.data --root profile/root -o SCRATCH/pack.tar"],
};
/** The kernel's loader is needed for these. */
export const PRIVILEGED_JSON_RUNS = {
  "bpf verify": ["live/rejected.bpf.o", "live/filter.bpf.o"],
  "bpf test": ["live/filter.bpf.o filter --data SCRATCH/packet"],
};
const STREAMING = ["symbolize", "lookup", "decode", "samples"];
/** These hold a file's own data, whose keys are not ours. */
const OPAQUE = /\.(value|initialValue|key|registers)$/;

function* fieldsOf(value, path) {
  if (Array.isArray(value)) { for (const item of value) yield* fieldsOf(item, path); }
  else if (value && typeof value === "object" && !OPAQUE.test(path)) {
    for (const [key, field] of Object.entries(value)) {
      yield `${path}.${key}`;
      yield* fieldsOf(field, `${path}.${key}`);
    }
  }
}

export async function jsonFields(runs = JSON_RUNS) {
  using scratch = temporaryDirectory();
  Deno.writeTextFileSync(`${scratch.path}/oops`, " start_kernel+0xb/0x20\n");
  Deno.writeFileSync(`${scratch.path}/packet`, new Uint8Array(64));
  const fields = [];
  for (const [name, lines] of Object.entries(runs)) {
    for (const line of lines) {
      const args = `${name} --json ${line}`.split(" ").map((word) => word.replace("SCRATCH", scratch.path));
      const { stdout, stderr } = await objscope(args, { cwd: `${ROOT}/testdata` });
      if (!stdout) throw new Error(`${name} ${line}: ${stderr}`);
      const texts = STREAMING.includes(name) ? stdout.trim().split("\n") : [stdout];
      const documents = texts.map((text) => JSON.parse(text));
      fields.push(...new Set(fieldsOf(documents, `json ${name} `)));
    }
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

export function apiMembers() {
  return publicNames(extractApi(ROOT)).map((name) => `api ${name}`);
}

export function promised() {
  return Deno.readTextFileSync(LIST).split("\n").filter(Boolean);
}

if (import.meta.main) {
  const offered = [
    apiMembers(),
    await commandsAndFlags(),
    await jsonFields(),
    await jsonFields(PRIVILEGED_JSON_RUNS),
  ];
  Deno.writeTextFileSync(LIST, `${[...new Set([promised(), ...offered].flat())].sort().join("\n")}\n`);
}
