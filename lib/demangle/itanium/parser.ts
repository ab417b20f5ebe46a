import type { Node } from "./tree.ts";
import { isDigit, Reader, refuse } from "../reader.ts";

export interface Dialect {
  /** Spell out `std::string` and the streams, and keep Rust's hashes, as c++filt does. */
  readonly verbose: boolean;
  /** Refuse what binutils 2.40 cannot read, so that the output is that of its tools. */
  readonly binutilsOnly: boolean;
  /** Leave out a function's return type, parameters and clone suffixes. */
  readonly nameOnly: boolean;
}

/**
 * Another way to read a name, which is tried when the usual way fails.
 *
 * `old-scopes`: before version 11, gcc wrote `A::b` in an expression as `sr1A1b` rather than `sr1AE1b`.
 *
 * `nullptr-is-remembered`: gcc has counted nullptr's type as a substitution candidate.
 *
 * `plain-references`: c++filt resolves a repeated `T&` in the template where it first met it, which can fail.
 * This reading resolves it in the template where it is used.
 */
export type Quirk = "old-scopes" | "nullptr-is-remembered" | "plain-references";

/** The state that the productions of the Itanium grammar share. */
export class Parser extends Reader {
  readonly substitutions: Node[] = [];
  /** The latest identifier outside template arguments, which a constructor or destructor repeats. */
  className = "";
  /** The cv- and ref-qualifiers of the name just read. */
  memberQualifiers = "";
  /** Whether the name just read is a constructor, destructor or conversion, which have no return type. */
  lacksReturnType = false;
  inConversionType = false;
  parameterCount = 0;
  /** The quirks that would have changed how this name was read, and so are worth a second try. */
  readonly quirksMet = new Set<Quirk>();

  constructor(text: string, at: number, readonly dialect: Dialect, readonly quirk?: Quirk) {
    super(text, at);
  }

  remember(node: Node): Node {
    this.substitutions.push(node);
    return node;
  }

  /** Marks a production that binutils 2.40 cannot read. */
  beyondBinutils(): void {
    if (this.dialect.binutilsOnly) refuse();
  }

  /** Reads a number that ends in an underscore: `_` is 0, `0_` is 1, and so on. */
  ordinal(): number {
    const value = isDigit(this.peek()) ? this.decimal() + 1 : 0;
    this.expect("_");
    return value;
  }

  /** Reads a number as `ordinal` does, but in base 36. */
  sequenceId(): number {
    if (this.take("_")) return 0;
    let value = 0;
    for (let code; (code = this.next().charCodeAt(0)) !== 95;) {
      value = value * 36 +
        (code >= 48 && code <= 57 ? code - 48 : code >= 65 && code <= 90 ? code - 55 : refuse());
      if (value > 0xffffff) refuse();
    }
    return value + 1;
  }

  identifier(): string {
    const length = this.decimal() || refuse();
    const isAnonymous = length >= 10 && this.peek() === "_" && this.text.startsWith("_GLOBAL_", this.at) &&
      this.peek(9) === "N";
    const name = this.slice(length);
    return isAnonymous ? "(anonymous namespace)" : name;
  }

  /** Reads items until it meets `end`, which is consumed too. */
  many(item: (parser: Parser) => Node, end = "E"): Node[] {
    const items: Node[] = [];
    while (!this.take(end)) items.push(item(this));
    return items;
  }
}
