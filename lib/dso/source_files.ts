import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { decodeText } from "../bytes/text.ts";
import { type Host, hostAt } from "../host/host.ts";
import { pathInRoot } from "./search/scope.ts";

/** Where source files are now. */
export interface SourceOptions {
  /** A folder that stands for `/`. Every path resolves inside it. */
  readonly root?: string;
  /** For each folder that the debug information names, the one to look in instead. The longest match wins. */
  readonly sourceMap?: Readonly<Record<string, string>>;
}

/** One line of a source file, without its line end. */
export interface SourceLine {
  readonly line: number;
  readonly text: string;
}

const KEPT_FILES = 256;

/** Reads the source files that frames refer to. */
export class SourceFiles {
  readonly #host: Host;
  readonly #options: SourceOptions;
  readonly #files = new Map<string, string[] | null>();

  /** @internal */
  constructor(options: SourceOptions) {
    this.#host = hostAt(options.root);
    this.#options = options;
  }

  /**
   * The source line of a frame, with `context` lines before and after it. Returns null if the file or the
   * line does not exist.
   */
  around(
    frame: { readonly file: string | null; readonly line: number | null },
    context = 2,
  ): SourceLine[] | null {
    if (!Number.isSafeInteger(context) || context < 0) {
      throw new ObjscopeError("usage", `Cannot show ${context} lines of context`);
    }
    const { file, line } = frame;
    const lines = file && line ? this.#linesOf(file) : null;
    if (!lines || !line || line < 1 || line > lines.length) return null;
    const first = Math.max(1, line - context);
    return lines.slice(first - 1, line + context).map((text, index) => ({ line: first + index, text }));
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `SourceFiles under ${this.#host.display("/")}`;
  }

  #linesOf(file: string): string[] | null {
    if (!this.#files.has(file)) {
      if (this.#files.size >= KEPT_FILES) this.#files.delete(this.#files.keys().next().value!);
      const path = this.#mapped(file);
      // Opening first refuses the files of /proc, which claim to be empty and may never end.
      const read = () => this.#host.open(path).size > 0 ? decodeText(this.#host.readFile(path)) : undefined;
      this.#files.set(file, unlessUnreachable(read)?.replace(/\r?\n$/, "").split(/\r?\n/) ?? null);
    }
    return this.#files.get(file)!;
  }

  #mapped(file: string): string {
    const { sourceMap = {}, root } = this.#options;
    const bare = (folder: string) => folder.replace(/\/+$/, "");
    const holds = (old: string) =>
      bare(old) === "." ? !file.startsWith("/") : `${file}/`.startsWith(`${bare(old)}/`);
    const [old] = Object.keys(sourceMap).filter(holds).sort((a, b) => b.length - a.length);
    if (old === undefined) return file;
    const rest = bare(old) === "." ? `/${file}` : file.slice(bare(old).length);
    return pathInRoot((sourceMap[old] || ".") + rest, root);
  }
}
