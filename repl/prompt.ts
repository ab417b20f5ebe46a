import { ObjscopeError, unlessUnreachable } from "../lib/bytes/error.ts";
import { encodeText, printable } from "../lib/bytes/text.ts";
import { tell } from "../lib/commands/cli/output.ts";
import { didYouMean } from "../lib/commands/cli/suggest.ts";
import { writeFileAtomically } from "../lib/host/output/atomic_file.ts";
import { statOutput } from "../lib/host/output/target.ts";
import { onFile, readText } from "../lib/host/file.ts";
import { directoryName } from "../lib/host/host.ts";
import { outputScreen, terminalSize } from "../lib/host/terminal.ts";
import { fileKind } from "../lib/open/file_kind.ts";
import { show } from "../lib/open/show.ts";
import { inline } from "../lib/render/show/inline.ts";
import { layoutFor } from "../lib/render/show/layout.ts";
import { valueLines } from "../lib/render/show/value.ts";
import { overviewText, topicText } from "./api/help.ts";
import { loadApi } from "./api/load.ts";
import { write } from "./editor/screen.ts";
import { Interrupted } from "./evaluate/interrupt.ts";
import { continuesStatement, isIncomplete } from "./evaluate/parse.ts";
import { Session } from "./evaluate/session.ts";
import { scriptOf } from "./evaluate/transcript.ts";
import { page } from "./pager.ts";
import { stopAtFailedOutput } from "./runtime.ts";

const DOT_COMMAND = /^\s*\.([a-z]+)(?:\s+([^]*?))?\s*$/i;
/** The input, a heading, the counts left out and the next prompt share the screen with a list. */
const ROWS_AROUND_A_VALUE = 6;

/** Whether an input goes on in the next line, which is `following` if it has arrived. */
export function needsMore(text: string, following: string): boolean {
  if (DOT_COMMAND.test(text) || text.trim() === "") return false;
  return continuesStatement(following) || isIncomplete(text);
}

/** Answers inputs, wherever they come from: runs each, and prints its value or its error. */
export class Prompt {
  readonly session = new Session();
  #hasHinted = false;

  constructor() {
    stopAtFailedOutput();
    // The frame of a loaded file may lie under many of the library's.
    Error.stackTraceLimit = 50;
    const help = (...topics: unknown[]) => this.#help(topics);
    Object.assign(this.session.builtIns, {
      help,
      page: (value: unknown) => page(value, this.session.interrupts),
    });
  }

  /** Whether it worked. `place` starts an error's line. */
  async answer(input: string, place = ""): Promise<boolean> {
    const { interrupts } = this.session;
    try {
      const [, command, argument = ""] = DOT_COMMAND.exec(input) ?? [];
      await (command ? this.#runCommand(command, argument) : this.#run(input));
      return true;
    } catch (error) {
      // The terminal has echoed ^C, and the library may have wrapped our exception in its own.
      if (interrupts.isPressed) write("\nInterrupted. Your variables are kept.\n");
      else this.report(error, place);
      return false;
    } finally {
      interrupts.reset();
    }
  }

  report(error: unknown, place = ""): void {
    if (error instanceof Interrupted) return;
    const { paint } = layoutFor(outputScreen());
    const line = place + printable(this.session.describe(error));
    console.error("%s", Deno.stderr.isTerminal() ? paint("red", line) : line);
  }

  async #run(code: string): Promise<void> {
    const [value] = await this.session.evaluate(code);
    if (value === undefined) return;
    if (value === this.session.builtIns.help) return this.#help([]);
    if (!Deno.stdout.isTerminal()) return show(value);
    const layout = layoutFor(outputScreen(), {
      rows: Math.max(5, terminalSize().rows - ROWS_AROUND_A_VALUE),
    });
    // Quotes tell "1" from 1, and show an empty string or its spaces.
    const isWord = typeof value === "string" && value.length < 1000 && !value.includes("\n");
    const text = (isWord ? [inline(value)] : valueLines(value, layout)).join("\n");
    write(`${text}\n`);
    if (this.#hasHinted || !/\.\.\. (\d+ )?more (row|line|column|byte|field)/.test(text)) return;
    this.#hasHinted = true;
    write(`${layout.paint("dim", "(.page shows all of it)")}\n`);
  }

  async #runCommand(command: string, argument: string): Promise<void> {
    const path = () => {
      if (argument === "") throw new ObjscopeError("usage", `.${command} needs a file's name`);
      return argument.replace(/^(["'])(.*)\1$/, "$2").replace(/^~(?=\/)/, () => Deno.env.get("HOME") ?? "~");
    };
    switch (command) {
      case "exit":
        return Deno.exit();
      case "help":
        return this.#help(argument ? [argument] : []);
      case "page":
        return page(
          argument ? (await this.session.evaluate(argument))[0] : this.session.builtIns._,
          this.session.interrupts,
        );
      case "edit":
        throw new ObjscopeError("usage", ".edit needs a terminal, and takes no argument (.load runs a file)");
      case "load":
        return await this.#load(path());
      case "save":
        return this.#save(path());
    }
    const hint = didYouMean(command, ["edit", "exit", "help", "page", "load", "save"]).replace('"', '".');
    throw new ObjscopeError("usage", `unknown command .${command}${hint} (see .help)`);
  }

  async #load(path: string): Promise<void> {
    const code = readText(path);
    try {
      await this.session.evaluate(code, Deno.realPathSync(path));
    } catch (error) {
      if (error instanceof SyntaxError) error.message = `${path}: ${error.message}`;
      throw error;
    }
  }

  #save(path: string): void {
    // The prompt's files are not noted as inputs, and Tab offers them here too.
    const kind = statOutput(path)?.isFile && unlessUnreachable(() => fileKind(path)) || "unknown";
    if (kind !== "unknown" && kind !== "linker-script") {
      const cause = `refusing to write over this ${kind} file: give the script another name`;
      throw new ObjscopeError("usage", cause, { path });
    }
    const folder = onFile(path, () => Deno.realPathSync(directoryName(path)));
    writeFileAtomically(path, encodeText(scriptOf(this.session.entries, folder)), 0o777);
    tell(`saved ${path}: "objscope run ${path}" repeats this session`);
    for (const input of this.session.partlyRun) {
      tell(`warning: the script lacks whatever this input changed before it failed: ${input.split("\n")[0]}`);
    }
  }

  #help(topics: unknown[]): void {
    const { scope, builtIns } = this.session;
    const layout = layoutFor(outputScreen());
    const isAboutPrompt = topics.length === 0 ||
      [builtIns.help, builtIns.page, "help", "page"].includes(topics[0]);
    const text = isAboutPrompt
      ? overviewText(loadApi(), layout)
      : topicText(loadApi(), topics[0], Object.values(scope), layout);
    write(`${text}\n`);
  }
}
