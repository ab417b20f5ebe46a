import * as tables from "./tables.ts";

/**
 * The fast path's only buffer. It holds the fixed phrases, then the mangled name, then the demangled text, so
 * that every piece of output is a copy within one array.
 */
export const MEMORY = new Uint8Array(0x10000);
export const INPUT_START = 0x800;
/** Longer names are left to the general parser, which knows that binutils refuses them. */
export const OUTPUT_START = INPUT_START + 1024;
/** Output stops here. The rest of the buffer is slack, so that single bytes need no bounds check. */
export const OUTPUT_END = 0x8000;

let used = 1;

/**
 * Stores a phrase in `MEMORY`, and returns its span: its start, plus its length times 0x10000. A span is
 * never zero, so zero can stand for a missing entry.
 */
function phrase(text: string): number {
  for (let index = 0; index < text.length; index++) MEMORY[used++] = text.charCodeAt(index);
  return used - text.length | text.length << 16;
}

/** The phrases of the codes that are one letter longer than `prefix`, indexed by that letter. */
function byLetter(table: Map<string, string>, prefix = "", suffix = ""): Int32Array {
  const phrases = new Int32Array(128);
  for (const [code, text] of table) {
    if (code.length === prefix.length + 1) phrases[code.charCodeAt(prefix.length)] = phrase(text + suffix);
  }
  return phrases;
}

function operators(): Int32Array {
  const phrases = new Int32Array(32 << 7);
  for (const [code, name] of tables.OPERATOR_NAMES) {
    phrases[(code.charCodeAt(0) & 31) << 7 | code.charCodeAt(1)] = phrase(name);
  }
  return phrases;
}

/** Each abbreviation has three phrases: the short form, the full form and the constructor's name. */
function abbreviations(): Int32Array {
  const phrases = new Int32Array(3 * 32);
  for (const [code, { short, full, constructorName }] of tables.ABBREVIATIONS) {
    phrases.set([short, full, constructorName].map(phrase), 3 * (code.charCodeAt(0) & 31));
  }
  return phrases;
}

export const PHRASES = {
  BUILTINS: byLetter(tables.BUILTIN_TYPES),
  SUFFIXES: byLetter(tables.INTEGER_SUFFIXES),
  SPECIALS: byLetter(tables.SPECIAL_OF_TYPE, "T", " for "),
  OPERATORS: operators(),
  ABBREVIATIONS: abbreviations(),
  STD: phrase("std"),
  SCOPE: phrase("::"),
  COMMA: phrase(", "),
  CONST: phrase(" const"),
  SPACE: phrase(" "),
  SPACED_CLOSE: phrase(" >"),
  POINTER: phrase(" (*)"),
  ABI_TAG: phrase("[abi:"),
  ANONYMOUS: phrase("(anonymous namespace)"),
  TRUE: phrase("true"),
  FALSE: phrase("false"),
};
