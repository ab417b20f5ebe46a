const STYLES = { comment: 2, string: 32, number: 33, keyword: 35 } as const;

const KEYWORDS =
  "as async await break case catch class const continue default delete do else enum export extends " +
  "false finally for from function if import in instanceof interface let new null of return switch this throw " +
  "true try type typeof undefined using var void while yield";

/** Unfinished code must be coloured too, so this is a pattern and not a parser. A property is no keyword. */
const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<string>"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\x60(?:\\[^]|[^\x60\\])*\x60?)`,
    String.raw`(?<number>(?<![\w$])\d[\w.]*)`,
    String.raw`(?<keyword>(?<![\w$.])(?:${KEYWORDS.replaceAll(" ", "|")})(?![\w$]))`,
  ].join("|"),
  "g",
);

/** For each UTF-16 unit of the code, the number of its terminal style, or 0 for none. */
export function stylesOf(code: string): Uint8Array {
  const styles = new Uint8Array(code.length);
  for (const { groups, index, 0: token } of code.matchAll(TOKEN)) {
    const [, style] = Object.entries(STYLES).find(([name]) => groups![name] !== undefined)!;
    styles.fill(style, index, index + token.length);
  }
  return styles;
}
