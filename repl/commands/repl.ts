import { ObjscopeError } from "../../lib/bytes/error.ts";
import { defineCommand } from "../../lib/commands/cli/command.ts";
import { SEARCH_FLAGS, searchOptions } from "../../lib/commands/cli/search_flags.ts";
import { readFromEditor, readPlainLines } from "../loops.ts";
import { bind, kindsOf, programOf } from "../open_files.ts";
import { Prompt } from "../prompt.ts";

// At the prompt, a download is a call: fetchDebugInfo(dso).
const { debuginfod: _, ...FLAGS } = SEARCH_FLAGS;

export const command = defineCommand({
  summary: "Start the prompt, with the whole API in scope and the files opened",
  operands: ["[FILE...]"],
  flags: {
    pid: {
      help: "Open a running process, which is not stopped, as proc",
      value: "N",
      short: "p",
      repeats: true,
    },
    kernel: { help: "Open the running kernel, or that of --vmlinux or --kallsyms, as kernel" },
    ...FLAGS,
  },
  details:
    "Each file is opened by its content, as elf, dso, archive, bpf, btf, core or profile; a second of a kind is " +
    "elf2, and so on. Input from a pipe is run line by line, and the status is 1 if a line failed.",
  examples: [
    "objscope",
    "objscope repl /bin/ls",
    "objscope repl ./server core.4121",
    "objscope repl --pid 4121",
    "echo 'elf.sections()' | objscope repl /bin/ls",
  ],
  async run(flags, paths) {
    const prompt = new Prompt();
    const search = searchOptions({ ...flags, debuginfod: false });
    for (const path of paths) {
      for (const kind of kindsOf(path)) {
        const executable = kind === "core" ? await programOf(path, paths, search) : undefined;
        await bind(prompt.session, kind, { ...search, ...executable && { executable } }, path);
      }
    }
    for (const pid of flags.pid) {
      if (!/^[1-9]\d{0,9}$/.test(pid)) {
        throw new ObjscopeError("usage", `--pid takes a process id, not "${pid}"`);
      }
      await bind(prompt.session, "proc", search, Number(pid));
    }
    if (flags.kernel) await bind(prompt.session, "kernel", search);
    const canDraw = Deno.stdin.isTerminal() && Deno.stdout.isTerminal() && Deno.env.get("TERM") !== "dumb";
    await (canDraw ? readFromEditor : readPlainLines)(prompt);
    // Timers, and the worker that waits for Ctrl-C, would keep the process alive.
    Deno.exit();
  },
});
