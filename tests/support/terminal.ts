import { OBJSCOPE } from "./run.ts";
import { HANG_SECONDS } from "./wait.ts";

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
// deno-lint-ignore no-control-regex
const CONTROL_SEQUENCE = /\x1b\[[?\d;]*[A-Za-z]|\r/g;

/** Starts objscope, or another program, on a real pseudo-terminal of 24 rows, through util-linux's `script`. */
export function startAtTerminal(args, { cwd, env, columns = 80, program = OBJSCOPE } = {}) {
  const command = `stty rows 24 cols ${columns}; exec ${[...program, ...args].map(quote).join(" ")}`;
  const child = new Deno.Command("script", {
    args: ["-qec", command, "/dev/null"],
    cwd,
    env: { SHELL: "/bin/sh", TERM: "xterm", NO_COLOR: "", OBJSCOPE_HISTORY: "", DEBUGINFOD_URLS: "", ...env },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const keyboard = child.stdin.getWriter();
  let unread = "";
  let hasEnded = false;
  let wake = () => {};
  const reading = (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      unread += text;
      wake();
    }
    hasEnded = true;
    wake();
  })();
  const terminal = {
    type: (keys) => keyboard.write(new TextEncoder().encode(keys)),

    /** Waits for text to be printed, and returns all since the last wait, with and without control sequences. */
    async expect(wanted) {
      for (const deadline = Date.now() + HANG_SECONDS * 1000;;) {
        const end = unread.indexOf(wanted) + wanted.length;
        if (end >= wanted.length) {
          const raw = unread.slice(0, end);
          unread = unread.slice(end);
          return { raw, text: raw.replace(CONTROL_SEQUENCE, "") };
        }
        if (hasEnded || Date.now() > deadline) {
          throw new Error(`no ${JSON.stringify([wanted, "in", unread])}`);
        }
        let timer;
        await new Promise((resolve) => timer = setTimeout(wake = resolve, 1000));
        clearTimeout(timer);
      }
    },

    /** The prompt turns bracketed paste on when it waits for input, and off when it runs it. */
    prompt: () => terminal.expect("\x1b[?2004h"),

    /** Types an input and Enter, and returns what it printed. */
    async answer(keys) {
      await terminal.type(`${keys}\r`);
      await terminal.expect("\x1b[?2004l");
      const { raw, text } = await terminal.prompt();
      return { raw, text: text.trimEnd() };
    },

    async status() {
      await reading;
      return (await child.status).code;
    },

    async [Symbol.asyncDispose]() {
      if (!hasEnded) child.kill("SIGKILL");
      await keyboard.close().catch(() => {});
      await terminal.status();
    },
  };
  return terminal;
}
