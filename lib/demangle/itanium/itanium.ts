import { parseEncoding } from "./names.ts";
import { type Dialect, Parser, type Quirk } from "./parser.ts";
import { Printer } from "./printer.ts";
import { parseType } from "./types.ts";
import { refuse, REFUSED } from "../reader.ts";

/** What compilers append to a copy or a part of a function: `.cold`, `.isra.0`, `.llvm.123`. */
const CLONE = /\.[a-z0-9_]+(?:\.\d+)*/y;

const BINUTILS_LONGEST_NAME = 1024;

/** The text of a name that starts with `_Z`, or else of a type. */
export function demangleItanium(name: string, dialect: Dialect): string {
  if (dialect.binutilsOnly && name.length > BINUTILS_LONGEST_NAME) refuse();
  const start = name.startsWith("_Z") ? 2 : 0;
  const quirks: (Quirk | undefined)[] = [undefined];
  for (const quirk of quirks) {
    const parser = new Parser(name, start, dialect, quirk);
    try {
      return read(parser, new Printer(quirk !== "plain-references"));
    } catch (error) {
      if (error !== REFUSED) throw error;
      if (quirk) continue;
      if (parser.peek() === "" || parser.peek() === ".") parser.quirksMet.add("plain-references");
      quirks.push(...[...parser.quirksMet].filter((each) => !dialect.binutilsOnly || each === "old-scopes"));
    }
  }
  return refuse();
}

function read(parser: Parser, printer: Printer): string {
  if (parser.at === 0) {
    const type = parseType(parser);
    return parser.peek() === "" ? printer.print(type) : refuse();
  }
  const tree = parseEncoding(parser, "whole");
  if (parser.dialect.nameOnly) return printer.print(tree.kind === "encoding" ? tree.child! : tree);
  let clones = "";
  while (parser.peek() !== "") {
    CLONE.lastIndex = parser.at;
    clones += ` [clone ${parser.slice(CLONE.exec(parser.text)?.[0].length ?? refuse())}]`;
  }
  return printer.print(tree) + clones;
}
