import { encodeText } from "../lib/bytes/text.ts";
import { inputLines } from "../lib/commands/cli/input.ts";
import { complete } from "./complete/complete.ts";
import { Editor, PROMPT } from "./editor/editor.ts";
import { CONTINUATION_PROMPT, write } from "./editor/screen.ts";
import { needsMore, type Prompt } from "./prompt.ts";
import { onStrayError } from "./runtime.ts";

export async function readFromEditor(prompt: Prompt): Promise<void> {
  const { scope, interrupts } = prompt.session;
  const editor = new Editor({
    needsMore,
    complete: (before) => complete(before, scope),
    whileCtrlCIsIgnored: (run) => interrupts.ignoredDuring(run),
  });
  onStrayError((error) => editor.interject(() => prompt.report(error)));
  write("objscope: help() lists the API, Tab completes, Ctrl-D leaves.\n");
  for (let input; (input = await editor.read(() => interrupts.listen())) !== undefined;) {
    interrupts.reset();
    await prompt.answer(input);
  }
}

/** For a pipe, a file or a terminal that cannot be drawn on. Except at a terminal, a failure sets status 1. */
export async function readPlainLines(prompt: Prompt): Promise<void> {
  const isTyped = Deno.stdin.isTerminal();
  const fail = () => void (isTyped || (Deno.exitCode = 1));
  onStrayError((error) => (prompt.report(error), fail()));
  if (isTyped) await prompt.session.interrupts.listen();
  let lineNumber = 0;
  let pending: string[] = [];
  const ask = () => {
    if (isTyped) {
      Deno.stderr.writeSync(encodeText(pending.length > 0 ? CONTINUATION_PROMPT : PROMPT));
    }
  };
  const answer = async () => {
    const place = isTyped ? "" : `line ${lineNumber - pending.length + 1}: `;
    prompt.session.interrupts.reset();
    if (!await prompt.answer(pending.join("\n"), place)) fail();
    pending = [];
  };
  ask();
  for await (const lines of inputLines()) {
    for (const [index, line] of lines.entries()) {
      lineNumber++;
      pending.push(line);
      if (!needsMore(pending.join("\n"), lines[index + 1] ?? "")) await answer();
    }
    ask();
  }
  if (pending.length > 0) await answer();
  // Lets a rejection on the last line be reported. A timer that is already due runs before that report, so it
  // takes two turns of the event loop.
  for (let turn = 0; turn < 2; turn++) await new Promise((resolve) => setTimeout(resolve));
}
