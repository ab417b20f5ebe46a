import { ObjscopeError } from "../../lib/bytes/error.ts";
import { decodeText } from "../../lib/bytes/text.ts";
import { tell } from "../../lib/commands/cli/output.ts";
import { fileSource, onFile } from "../../lib/host/file.ts";
import { directoryName } from "../../lib/host/host.ts";

const FORMAT_VERSION = 1;
/** Only the file's end is read, so that years of use do not slow the start. */
const RECENT_BYTES = 1 << 20;

function historyPath(): string {
  const { get } = Deno.env;
  const state = get("XDG_STATE_HOME") || get("HOME") && `${get("HOME")}/.local/state`;
  return get("OBJSCOPE_HISTORY") ?? (state ? `${state}/objscope/history` : "");
}

/** Earlier inputs. The file has one JSON object a line and is only appended to, so prompts can share it. */
export class History {
  #path = historyPath();
  #inputs?: string[];

  /** Oldest first. */
  get inputs(): string[] {
    return this.#inputs ??= this.#read();
  }

  add(input: string): void {
    if (input.trim() === "" || input === this.inputs.at(-1)) return;
    this.inputs.push(input);
    const path = this.#path;
    if (path === "") return;
    try {
      onFile(path, () => {
        Deno.mkdirSync(directoryName(path), { recursive: true, mode: 0o700 });
        // The newline comes first, so that a line cut short by a full disk spoils no other.
        const line = `\n${JSON.stringify({ version: FORMAT_VERSION, input })}`;
        Deno.writeTextFileSync(path, line, { append: true, mode: 0o600 });
      });
    } catch (error) {
      tell(`warning: history is not kept: ${(error as Error).message}`);
      this.#path = "";
    }
  }

  #read(): string[] {
    try {
      const file = fileSource(this.#path, { volatile: true });
      const length = Math.min(file.size, RECENT_BYTES);
      return decodeText(file.read(file.size - length, length)).split("\n").flatMap(inputOfLine);
    } catch (error) {
      if (error instanceof ObjscopeError) return [];
      throw error;
    }
  }
}

function inputOfLine(line: string): string[] {
  try {
    const { input } = JSON.parse(line);
    return typeof input === "string" ? [input] : [];
  } catch {
    return [];
  }
}
