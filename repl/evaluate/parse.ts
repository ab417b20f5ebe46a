import * as acorn from "acorn";
import { nodeModule, splitSourceMap } from "../runtime.ts";

/** One input, as a tree. */
export interface Parsed {
  readonly program: acorn.Program;
  /** JavaScript, at the tree's positions. */
  readonly code: string;
  /** The same with its types, where stripping them moved nothing. */
  readonly typed: string;
  /** The input's line for a place in `code`. The two differ where an enum or the like had to be compiled. */
  lineOf(line: number, column: number): number;
}

/** More lines could make the input whole. */
export class IncompleteInput extends SyntaxError {
  override message = "the input ends in the middle of a statement";
}

const OPTIONS: acorn.Options = {
  ecmaVersion: "latest",
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true,
  preserveParens: true,
};

const IMPORT_STATEMENT = /^import\s[^;"'()]*["'][^"'\n]*["'](\s*with\s*\{[^}]*\})?;?/gm;

/** Parses TypeScript. Throws `IncompleteInput` or a one-line `SyntaxError`. */
export function parseInput(text: string): Parsed {
  const source = text.replace(/\r\n?/g, "\n").replace(/^#!/, "//");
  // At a prompt, braces are more likely an object than a block.
  if (/^\s*\{[^]*\}\s*$/.test(source)) {
    try {
      return parseTypeScript(`(${source})`);
    } catch {
      // It is a block after all.
    }
  }
  return parseTypeScript(source);
}

export function isIncomplete(text: string): boolean {
  try {
    parseInput(text);
    return false;
  } catch (error) {
    return error instanceof IncompleteInput;
  }
}

/** Whether a line that has already arrived carries on the whole statement before it. */
export function continuesStatement(line: string): boolean {
  return /^\s*(\??\.[\w$]+\s*[(.[<]|[?:] |&&|\|\||\?\?|(else|catch|finally)\b)|^\s+\??\.[a-z]\w*;?\s*$/.test(
    line,
  ) &&
    !/^\s*\.(load|save|page|help|exit)(\s|$)/.test(line);
}

function parseTypeScript(source: string): Parsed {
  // The type stripper is slow to load. Only `f<T>(x)` means one thing with types and another without.
  if (!/<.*>\s*[(`]/s.test(source)) {
    try {
      return parseJavaScript(source, source);
    } catch (error) {
      // A quoted string cannot go on in the next line, whatever brackets are open around it.
      if (error instanceof IncompleteInput || /^Unterminated string/.test((error as Error).message)) {
        throw error;
      }
    }
  }
  let stripped: string;
  try {
    stripped = nodeModule().stripTypeScriptTypes(source);
  } catch {
    const { code, lineOf } = transform(source);
    return { ...parseJavaScript(code, code), lineOf };
  }
  return parseJavaScript(stripped, stripped.length === source.length ? source : stripped);
}

/** For enums and the like, and for a syntax error's cause, which stripping does not give. */
function transform(source: string): Pick<Parsed, "code" | "lineOf"> {
  const { SourceMap, stripTypeScriptTypes } = nodeModule();
  // Transforming drops the imports that only later inputs use.
  const imports = source.match(IMPORT_STATEMENT) ?? [];
  const rest = source.replace(IMPORT_STATEMENT, (statement) => statement.replace(/./g, " "));
  try {
    const { code, map } = splitSourceMap(stripTypeScriptTypes(rest, { mode: "transform", sourceMap: true }));
    const head = imports.map((statement) => `${stripTypeScriptTypes(statement)}\n`).join("");
    const headLines = head.split("\n").length;
    return {
      code: head + code.replace(/^export \{ ?\};$/m, ""),
      lineOf(line, column) {
        const entry = new SourceMap(map).findEntry(line - headLines, column - 1);
        return "originalLine" in entry ? entry.originalLine + 1 : 1;
      },
    };
  } catch (error) {
    const { message } = error as Error;
    const cause = message.split("\n")[0].replace(/^SyntaxError: |\. Expected .*, .*/g, "");
    const [line, column] = /:(\d+):(\d+)$/m.exec(message)?.slice(1).map(Number) ?? [1, 1];
    const after = source.split("\n").slice(line - 1).join("\n").slice(column - 1);
    const ranOut = /got '<eof>'|Unexpected eof|Unterminated (template|block comment)/.test(cause) ||
      after.trim() === "";
    throw ranOut ? new IncompleteInput() : new SyntaxError(`${cause} (${line}:${column})`);
  }
}

function parseJavaScript(code: string, typed: string): Parsed {
  try {
    return { program: new InputParser(OPTIONS, code).parse(), code, typed, lineOf: (line) => line };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const { pos } = error as SyntaxError & { pos: number };
    const ranOut = pos >= code.length || /^Unterminated (template|comment)/.test(error.message);
    throw ranOut ? new IncompleteInput() : error;
  }
}

/** An input is a function's body once rewritten, so `using` is allowed at its top. */
const InputParser = acorn.Parser.extend((Base) =>
  class extends (Base as unknown as new () => object) {
    get allowUsing(): boolean {
      return true;
    }
  } as unknown as typeof acorn.Parser
) as unknown as new (options: acorn.Options, code: string) => acorn.Parser;
