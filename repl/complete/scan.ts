// Reads unfinished code backwards from the cursor, where a parser would give up.

/** The text before the cursor, with the insides of strings and comments blanked. */
export interface Scan {
  readonly text: string;
  readonly blanked: string;
  /** Where the quote is that opens the string that the cursor is in. */
  readonly openQuote?: number;
}

export type Step =
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "call" | "index"; readonly inside: string };

const STRING_OR_COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)|(["'`])(?:\\[^]?|(?!\1)[^\\])*(\1|$)/g;

export function scan(text: string): Scan {
  let openQuote: number | undefined;
  const blanked = text.replace(STRING_OR_COMMENT, (match, quote = "", closing = "", index) => {
    if (quote && !closing) openQuote = index;
    return quote + " ".repeat(match.length - quote.length - closing.length) + closing;
  });
  return { text, blanked, openQuote };
}

/** The innermost bracket that is still open at `end`, or -1. */
export function openBracket({ blanked }: Scan, end: number): number {
  for (let index = end - 1, depth = 0; index >= 0; index--) {
    if (")]}".includes(blanked[index])) depth++;
    else if ("([{".includes(blanked[index]) && depth-- === 0) return index;
  }
  return -1;
}

/** The chain that ends at `end`, such as `elf.symbols()[0]`. Empty unless it starts with a name. */
export function chainBefore(scanned: Scan, end: number): Step[] {
  const steps: Step[] = [];
  for (;;) {
    const before = scanned.blanked.slice(0, end).replace(/(\s|!|\?\.)+$/, "");
    if (/[)\]]$/.test(before)) {
      end = openBracket(scanned, before.length - 1);
      if (end < 0) return [];
      const inside = scanned.text.slice(end + 1, before.length - 1).trim();
      steps.unshift({ kind: before.endsWith(")") ? "call" : "index", inside });
      continue;
    }
    const name = nameAtEnd(before);
    if (name === "") return [];
    steps.unshift({ kind: "name", name });
    const rest = before.slice(0, -name.length).trimEnd();
    if (!rest.endsWith(".") || rest.endsWith("...")) return steps;
    end = rest.length - (rest.endsWith("?.") ? 2 : 1);
  }
}

export function nameAtEnd(text: string): string {
  return /[\p{ID_Continue}$]*$/u.exec(text.slice(-200))![0];
}
