const WORD_BEFORE = /[\p{L}\p{N}_$]*[^\p{L}\p{N}_$]*$/u;
const WORD_AFTER = /^[^\p{L}\p{N}_$]*[\p{L}\p{N}_$]*/u;
/** Keeps the patterns that are anchored at the end quick on a long paste. */
const LOOK_BACK = 200;

/** The text being edited, and the Emacs keys that change it. */
export class EditBuffer {
  text = "";
  cursor = 0;
  #killed = "";
  /** The states before each change, oldest first. */
  #undoable: { text: string; cursor: number }[] = [];
  #isInWord = false;

  get before(): string {
    return this.text.slice(0, this.cursor);
  }

  get after(): string {
    return this.text.slice(this.cursor);
  }

  get lineBefore(): string {
    return this.before.slice(this.before.lastIndexOf("\n") + 1);
  }

  /** Starts a new input, which has nothing to undo. */
  clear(): void {
    this.set("");
    this.#undoable = [];
  }

  /** Makes what `change` does one step for `undo`. The letters of a word that is typed in one go share a step. */
  track(change: () => void, typed = ""): void {
    const { text, cursor } = this;
    change();
    const isInWord = /^[\p{L}\p{N}_$]+$/u.test(typed);
    if (this.text !== text && !(isInWord && this.#isInWord)) this.#undoable.push({ text, cursor });
    this.#isInWord = isInWord;
  }

  undo(): void {
    Object.assign(this, this.#undoable.pop());
    this.#isInWord = false;
  }

  set(text: string): void {
    this.text = text;
    this.cursor = text.length;
  }

  insert(text: string): void {
    this.text = this.before + text + this.after;
    this.cursor += text.length;
  }

  /** Removes after the cursor or, if `count` is negative, before it. */
  remove(count: number): string {
    const start = Math.min(this.cursor, this.cursor + count);
    const removed = this.text.slice(start, start + Math.abs(count));
    this.text = this.text.slice(0, start) + this.text.slice(start + removed.length);
    this.cursor = start;
    return removed;
  }

  /** Moves to the line above or below; false if there is none. */
  moveLine(direction: -1 | 1): boolean {
    const lines = this.text.split("\n");
    const target = this.before.split("\n").length - 1 + direction;
    if (lines[target] === undefined) return false;
    const start = lines.slice(0, target).reduce((sum, line) => sum + line.length + 1, 0);
    this.cursor = start + [...lines[target]].slice(0, [...this.lineBefore].length).join("").length;
    return true;
  }

  /** Applies an editing key; others are ignored. */
  edit(key: string): void {
    const back = (pattern: RegExp) => -(pattern.exec(this.before.slice(-LOOK_BACK))?.[0].length ?? 0);
    const forward = (pattern: RegExp) => pattern.exec(this.after)?.[0].length ?? 0;
    const move = (count: number) => void (this.cursor += count);
    const kill = (count: number) => void (this.#killed = this.remove(count) || this.#killed);
    switch (key) {
      case "left":
      case "ctrl-b":
        return move(back(/\P{M}\p{M}*$/u));
      case "right":
      case "ctrl-f":
        return move(forward(/^[^]\p{M}*/u));
      case "alt-b":
        return move(back(WORD_BEFORE));
      case "alt-f":
        return move(forward(WORD_AFTER));
      case "home":
      case "ctrl-a":
        return move(-this.lineBefore.length);
      case "end":
      case "ctrl-e":
        return move(forward(/^[^\n]*/));
      case "backspace":
        return void this.remove(back(/\P{M}\p{M}*$/u));
      case "delete":
      case "ctrl-d":
        return void this.remove(forward(/^[^]\p{M}*/u));
      case "ctrl-k":
        return kill(forward(/^\n|^[^\n]*/));
      case "ctrl-u":
        return kill(-this.lineBefore.length);
      case "ctrl-w":
        return kill(back(/\S*\s*$/));
      case "alt-backspace":
        return kill(back(WORD_BEFORE));
      case "alt-d":
        return kill(forward(WORD_AFTER));
      case "ctrl-y":
        return this.insert(this.#killed);
    }
  }
}
