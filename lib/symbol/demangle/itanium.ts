import { parseEncoding } from "./itanium_names.ts";
import { type Dialect, Parser } from "./itanium_parser.ts";
import { Printer } from "./itanium_printer.ts";
import { parseType } from "./itanium_types.ts";
import { refuse, REFUSED } from "./reader.ts";

/** What compilers append to a copy or a part of a function: `.cold`, `.isra.0`, `.llvm.123`. */
const CLONE = /\.[a-z0-9_]+(?:\.\d+)*/y;

/** The text of a name that starts with `_Z`, or else of a type. */
export function demangleItanium(name: string, dialect: Dialect): string {
  const start = name.startsWith("_Z") ? 2 : 0;
  const parser = new Parser(name, start, dialect);
  try {
    return read(parser);
  } catch (error) {
    if (error !== REFUSED || !parser.sawAmbiguousScope) throw error;
    const second = new Parser(name, start, dialect);
    second.hasOldScopes = true;
    return read(second);
  }
}

function read(parser: Parser): string {
  if (parser.at === 0) {
    const type = parseType(parser);
    return parser.peek() === "" ? new Printer().print(type) : refuse();
  }
  const tree = parseEncoding(parser, "whole");
  if (parser.dialect.nameOnly) return new Printer().print(tree.kind === "encoding" ? tree.child! : tree);
  let clones = "";
  while (parser.peek() !== "") {
    CLONE.lastIndex = parser.at;
    clones += ` [clone ${parser.slice(CLONE.exec(parser.text)?.[0].length ?? refuse())}]`;
  }
  return new Printer().print(tree) + clones;
}
