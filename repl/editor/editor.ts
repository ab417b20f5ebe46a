import { ObjscopeError } from "../../lib/bytes/error.ts";
import { tell } from "../../lib/commands/cli/output.ts";
import { EditBuffer } from "./buffer.ts";
import { editExternally } from "./external.ts";
import { History } from "./history.ts";
import { type Key, KeyReader } from "./keys.ts";
import { Screen, write } from "./screen.ts";

export const PROMPT = "> ";
const INDENT = "  ";

export interface Completions {
  /** The end of the text that each word would replace. */
  readonly prefix: string;
  readonly words: readonly string[];
}

export interface Language {
  /** Whether Enter starts another line. `following` is the next one, if it has been sent already. */
  needsMore(text: string, following: string): boolean;
  complete(before: string): Completions;
  /** Runs another program at the terminal, to which Ctrl-C then belongs. */
  whileCtrlCIsIgnored<T>(run: () => T): T;
}

/**
 * A multi-line editor. node:readline edits single lines, has no history search or bracketed paste here, and
 * takes three times Deno's own start to load.
 */
export class Editor {
  readonly #keys = new KeyReader();
  readonly #screen = new Screen();
  readonly #history = new History();
  readonly #buffer = new EditBuffer();
  /** While Up and Down are being pressed: the typed text, then the earlier inputs that start with it. */
  #recall?: { readonly texts: string[]; index: number };
  #isReading = false;

  constructor(readonly language: Language) {
    addEventListener("unload", () => this.#isReading && this.#setRaw(false));
  }

  /** One input, or undefined at Ctrl-D. The terminal stays raw until `ready` settles. */
  async read(ready: () => Promise<void>): Promise<string | undefined> {
    this.#buffer.clear();
    this.#setRaw(true);
    try {
      this.#screen.startOnFreshRow();
      this.#draw();
      const readiness = ready();
      const input = await this.#edit();
      await readiness;
      return input;
    } finally {
      this.#setRaw(false);
    }
  }

  /** Prints something that happened by itself, such as a timer's error, above the input. */
  interject(print: () => void): void {
    if (!this.#isReading) return print();
    this.#screen.draw("", "", 0);
    print();
    this.#screen.forget();
    this.#draw();
  }

  async #edit(): Promise<string | undefined> {
    const buffer = this.#buffer;
    for (;;) {
      if (this.#keys.pending === "") this.#draw();
      let key = await this.#keys.next();
      if (key?.name === "ctrl-r") key = await this.#searchHistory();
      if (key?.name === "ctrl-x") key = await this.#secondKey();
      if (!key) return undefined;
      if (key.name === "enter" && buffer.text.trim() === ".edit") {
        buffer.set(this.#history.inputs.at(-1) ?? "");
        key = { name: "edit", text: "" };
      }
      if (key.name === "ctrl-d" && buffer.text === "") return void this.#screen.finish(PROMPT, "");
      if (
        key.name === "enter" && !this.language.needsMore(buffer.text, this.#keys.pending.split(/[\r\n]/)[0])
      ) {
        this.#screen.finish(PROMPT, buffer.text.trimEnd());
        this.#history.add(buffer.text.trimEnd());
        this.#recall = undefined;
        return buffer.text;
      }
      const pressed = key;
      if (pressed.name === "undo") buffer.undo();
      else buffer.track(() => this.#apply(pressed), pressed.name === "text" ? pressed.text : "");
    }
  }

  /** After Ctrl-X, as in bash: Ctrl-E edits the input in an editor, and Ctrl-U undoes. */
  async #secondKey(): Promise<Key | undefined> {
    const key = await this.#keys.next();
    return key && { name: { "ctrl-e": "edit", "ctrl-u": "undo" }[key.name] ?? "unknown", text: "" };
  }

  /** What was saved comes back as the input, and Enter then runs it. */
  #editExternally(): void {
    this.#screen.draw("", "", 0);
    this.#setRaw(false);
    try {
      this.#buffer.set(this.language.whileCtrlCIsIgnored(() => editExternally(this.#buffer.text)));
    } catch (error) {
      if (!(error instanceof ObjscopeError)) throw error;
      tell(error.message);
    } finally {
      this.#setRaw(true);
      this.#screen.startOnFreshRow();
    }
  }

  #apply({ name, text }: Key): void {
    const buffer = this.#buffer;
    if (name === "up" || name === "ctrl-p") return this.#moveVertically(-1);
    if (name === "down" || name === "ctrl-n") return this.#moveVertically(1);
    this.#recall = undefined;
    switch (name) {
      case "text":
        if (/^[}\])]$/.test(text) && /^ {2,}$/.test(buffer.lineBefore)) buffer.remove(-INDENT.length);
        return buffer.insert(text);
      case "paste":
        return buffer.insert(text);
      case "enter":
      case "alt-enter":
        return buffer.insert(`\n${this.#nextIndent()}`);
      case "tab":
        return buffer.text !== "" && buffer.lineBefore.trim() === ""
          ? buffer.insert(INDENT)
          : this.#complete();
      case "ctrl-c":
        this.#screen.finish(PROMPT, buffer.text, buffer.text === "" ? "(Ctrl-D or .exit leaves)" : "^C");
        return buffer.set("");
      case "edit":
        return this.#editExternally();
      case "ctrl-l":
        write("\x1b[H\x1b[2J");
        return this.#screen.forget();
      case "ctrl-z":
        this.#screen.finish(PROMPT, buffer.text, "^Z");
        this.#setRaw(false);
        Deno.kill(Deno.pid, "SIGTSTP");
        return this.#setRaw(true);
      default:
        return buffer.edit(name);
    }
  }

  #nextIndent(): string {
    const { before, lineBefore } = this.#buffer;
    // Pasted lines bring their own, and in a template it would become part of the text.
    if (this.#keys.pending !== "" || before.split("`").length % 2 === 0) return "";
    return /^ */.exec(lineBefore)![0] + (/[{[(]$/.test(lineBefore.trimEnd()) ? INDENT : "");
  }

  #moveVertically(direction: -1 | 1): void {
    const buffer = this.#buffer;
    if (buffer.moveLine(direction)) return;
    const matches = () => this.#history.inputs.filter((input) => input.startsWith(buffer.text)).reverse();
    const recall = this.#recall ??= { texts: [...new Set([buffer.text, ...matches()])], index: 0 };
    if (recall.texts[recall.index - direction] !== undefined) {
      buffer.set(recall.texts[recall.index -= direction]);
    }
  }

  #complete(): void {
    const buffer = this.#buffer;
    const { prefix, words } = this.language.complete(buffer.before);
    if (words.length === 0) return;
    let common = words[0];
    for (const word of words) while (!word.startsWith(common)) common = common.slice(0, -1);
    if (common.length > prefix.length) return buffer.insert(common.slice(prefix.length));
    if (words.length === 1) return;
    this.#screen.finish(PROMPT, buffer.text);
    this.#screen.list(words);
  }

  /** Ctrl-R. Puts the match in the buffer, and returns the key that ended the search. */
  async #searchHistory(): Promise<Key | undefined> {
    const inputs = [...new Set(this.#history.inputs.toReversed())];
    let query = "";
    let skipped = 0;
    for (;;) {
      const matches = query === "" ? [] : inputs.filter((input) => input.includes(query));
      skipped = Math.max(0, Math.min(skipped, matches.length - 1));
      const match = matches[skipped] ?? "";
      const label = `(${query && !match ? "failed " : ""}reverse-i-search)'${query}': `;
      this.#screen.draw(label, match, Math.max(0, match.indexOf(query)));
      const key = await this.#keys.next();
      if (key?.name === "ctrl-r" || key?.name === "ctrl-s") {
        skipped += key.name === "ctrl-r" ? 1 : -1;
      } else if (key?.name === "backspace" || key?.text) {
        query = key.text ? query + key.text : [...query].slice(0, -1).join("");
        skipped = 0;
      } else if (key?.name === "ctrl-g" || key?.name === "ctrl-c") {
        return { name: "escape", text: "" };
      } else {
        if (match) this.#buffer.set(match);
        return key;
      }
    }
  }

  #draw(): void {
    this.#screen.draw(PROMPT, this.#buffer.text, this.#buffer.cursor);
  }

  /** Raw mode goes with bracketed paste. Outside it, Ctrl-C is a signal. */
  #setRaw(isRaw: boolean): void {
    this.#isReading = isRaw;
    try {
      Deno.stdin.setRaw(isRaw);
      write(isRaw ? "\x1b[?2004h" : "\x1b[?2004l");
    } catch {
      // The terminal has gone, which the next read reports.
    }
  }
}
