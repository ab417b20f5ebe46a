/** A key by name, such as `ctrl-a`, `alt-b` or `up`; or `text` for typing and `paste` for pasting. */
export interface Key {
  readonly name: string;
  readonly text: string;
}

const ESCAPE = "\x1b";
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** By what follows `ESC [` or `ESC O`. */
const SEQUENCES: Readonly<Record<string, string>> = {
  "A": "up",
  "B": "down",
  "C": "right",
  "D": "left",
  "H": "home",
  "1~": "home",
  "7~": "home",
  "F": "end",
  "4~": "end",
  "8~": "end",
  "3~": "delete",
  "1;3C": "alt-f",
  "1;5C": "alt-f",
  "1;3D": "alt-b",
  "1;5D": "alt-b",
};

const CONTROLS: Readonly<Record<string, string>> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\b": "backspace",
  "\x7f": "backspace",
  // Terminals send this for both Ctrl-_ and Ctrl-/.
  "\x1f": "undo",
  [ESCAPE]: "escape",
};

/** The terminal's input as keys. It reads only when asked, so that a pager or a script can read too. */
export class KeyReader {
  /** Input that has arrived and is not yet taken. */
  pending = "";
  readonly #decoder = new TextDecoder();

  /** Undefined when the terminal has gone. */
  async next(): Promise<Key | undefined> {
    for (;;) {
      const key = this.#take();
      if (key) return key;
      const buffer = new Uint8Array(1 << 16);
      const count = await Deno.stdin.read(buffer).catch(() => null);
      if (!count) return undefined;
      this.pending += this.#decoder.decode(buffer.subarray(0, count), { stream: true });
    }
  }

  #take(): Key | undefined {
    const { pending } = this;
    const took = (length: number, name: string, text = "") => {
      this.pending = pending.slice(length);
      return { name, text };
    };
    if (pending === "") return undefined;
    if (pending.startsWith(PASTE_START)) {
      const end = pending.indexOf(PASTE_END);
      if (end < 0) return undefined;
      return took(
        end + PASTE_END.length,
        "paste",
        pending.slice(PASTE_START.length, end).replace(/\r\n?/g, "\n"),
      );
    }
    if (pending[0] === ESCAPE && pending.length > 1) {
      const sequence = /^.[[O]([0-?]*[ -/]*)([^]?)/.exec(pending);
      if (!sequence) return took(2, `alt-${CONTROLS[pending[1]] ?? pending[1]}`);
      return sequence[2]
        ? took(sequence[0].length, SEQUENCES[sequence[1] + sequence[2]] ?? "unknown")
        : undefined;
    }
    const text = /^\P{Cc}+/u.exec(pending)?.[0];
    if (text) return took(text.length, "text", text);
    const name = CONTROLS[pending[0]] ?? `ctrl-${String.fromCharCode(pending.charCodeAt(0) + 96)}`;
    return took(pending.startsWith("\r\n") ? 2 : 1, name);
  }
}
