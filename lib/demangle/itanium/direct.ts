// A fast path for common C++ names. In most names, the parts are mangled in the order in which they are
// printed, so the text can be written in one pass, with no tree and no strings: a substitution just copies
// earlier output. This is several times faster than the general parser, above all in a short run, where V8
// takes as long to compile that parser as to run it. On any other name this code gives up, and the caller
// uses the general parser.
import { INPUT_START, MEMORY as memory, OUTPUT_END, OUTPUT_START, PHRASES } from "./direct_phrases.ts";

const words = new DataView(memory.buffer);
const { BUILTINS, SUFFIXES, OPERATORS, SPECIALS, ABBREVIATIONS } = PHRASES;
const { STD, SCOPE, COMMA, CONST, SPACED_CLOSE } = PHRASES;
const codes = (characters: string) => Array.from(characters, (character) => character.charCodeAt(0));
const [A, B, C, D, E, F, I, J, K, L, N, O, P, R, S, T, Z] = codes("ABCDEFIJKLNOPRSTZ");
const [LOWER_A, LOWER_B, LOWER_D, LOWER_G, LOWER_H, LOWER_N, LOWER_T, LOWER_V, LOWER_Z] = codes("abdghntvz");
const [ZERO, NINE, UNDERSCORE, AT_SIGN, SPACE, MINUS, TILDE, AMPERSAND, STAR] = codes("09_@ -~&*");
const [OPEN, CLOSE, LESS, GREATER, CLOSE_BRACKET] = codes("()<>]");
const DEEPEST = 40;

// A span is a piece of text in `memory`, packed into one number: its start, plus its length times 0x10000.
const LONGEST_SPAN = 0x3fff;
/**
 * Marks the span of a function type or a function pointer. A further `*` or `const` would have to go inside
 * that text, as in `void (**)(int)`, which this code cannot do.
 */
const WRAPS = 1 << 30;
/** -1 has the `WRAPS` bit set, so one test of that bit catches both a failure and a function type. */
const FAILED = -1;
const substitutions = new Int32Array(OUTPUT_START - INPUT_START);
const templateArguments = new Int32Array(OUTPUT_START - INPUT_START);

let at = 0;
let inputEnd = 0;
let out = 0;
let substitutionCount = 0;
let argumentCount = 0;
let className = 0;
let isVerbose = false;
// These two describe the name that was read last.
let hasReturnType = false;
let isConstMember = false;

/**
 * Demangles the name that runs from `start` to a NUL. The result is valid until the next call. Undefined
 * means only that this code gave up: the general parser may still read the name.
 */
export function demangleDirectly(
  name: Uint8Array,
  start: number,
  verbose: boolean,
): Uint8Array | undefined {
  if (name[start] !== UNDERSCORE || name[start + 1] !== Z) {
    return undefined;
  }
  let last = INPUT_START;
  for (let index = start + 2, byte; (byte = name[index]) !== 0; index++) {
    memory[last++] = byte;
    // Names with control characters, UTF-8, or a suffix such as .cold or @plt go to the general parser.
    if (byte < ZERO || byte > LOWER_Z || byte === AT_SIGN || last >= OUTPUT_START - 8) return undefined;
  }
  words.setInt32(inputEnd = last, 0);
  at = INPUT_START;
  out = OUTPUT_START;
  substitutionCount = argumentCount = className = 0;
  isVerbose = verbose;
  const text = encoding();
  return text !== FAILED && at === last && out < OUTPUT_END ? memory.subarray(text, out) : undefined;
}

function append(span: number): void {
  const end = out + (span >> 16 & LONGEST_SPAN);
  if (end >= OUTPUT_END) return void (out = OUTPUT_END);
  for (let from = span & 0xffff, to = out; to < end; from += 4, to += 4) {
    words.setInt32(to, words.getInt32(from, true), true);
  }
  out = end;
}

function since(start: number): number {
  return out - start > LONGEST_SPAN ? (out = OUTPUT_END, 0) : start | out - start << 16;
}

function remember(span: number): number {
  return substitutions[substitutionCount++] = span;
}

/** Reads a whole name, and returns the offset in `memory` at which its text starts. */
function encoding(): number {
  if (memory[at] === T) {
    const title = SPECIALS[memory[at + 1]];
    at += 2;
    append(title);
    return title === 0 || type(0) === FAILED ? FAILED : OUTPUT_START;
  }
  const whole = name(0);
  if (whole === FAILED || (memory[at] === 0 && isConstMember)) return FAILED;
  if (memory[at] === 0) return OUTPUT_START;
  const isConst = isConstMember;
  let start = OUTPUT_START;
  if (!hasReturnType) argumentCount = 0;
  else {
    start = out;
    if (type(1) & WRAPS) return FAILED;
    memory[out++] = SPACE;
    append(whole);
  }
  if (!parameters(1)) return FAILED;
  if (isConst) append(CONST);
  return start;
}

function parameters(depth: number): boolean {
  memory[out++] = OPEN;
  if (memory[at] === LOWER_V && (memory[at + 1] === 0 || memory[at + 1] === E)) at++;
  else {
    for (;; append(COMMA)) {
      if (type(depth) === FAILED) return false;
      if (memory[at] === 0 || memory[at] === E) break;
    }
  }
  memory[out++] = CLOSE;
  return true;
}

/**
 * At depth 0 this reads the function's own name. At any other depth it reads the name of a type, and a later
 * substitution may refer to each part of that name.
 */
function name(depth: number): number {
  const start = out;
  const isNested = memory[at] === N;
  if (isNested) at++;
  const isConst = isNested && memory[at] === K;
  if (isConst) at++;
  let isStructor = false;
  for (;;) {
    const next = memory[at];
    let isNew = true;
    if (next === S && out === start) {
      if (memory[at + 1] === LOWER_T) {
        at += 2;
        if (memory[at] === I) return FAILED;
        append(STD);
        continue;
      }
      const known = substitution(isNested);
      if (known === FAILED) return FAILED;
      append(known);
      if (!isNested && memory[at] !== I) return depth > 0 ? known : FAILED;
      isNew = false;
    } else if (next === I) {
      if (out === start) return FAILED;
      const outerClass = className;
      if (memory[out - 1] === LESS) memory[out++] = SPACE;
      memory[out++] = LESS;
      const ending = argumentList(depth);
      if (ending === FAILED) return FAILED;
      if (memory[out - 1] === GREATER && ending === 0) append(SPACED_CLOSE);
      else memory[out++] = GREATER;
      className = outerClass;
    } else {
      if (out > start) append(SCOPE);
      isStructor = next === C || next === D;
      if (!component(next)) return FAILED;
    }
    if (isNested ? memory[at] === E : next === I || memory[at] !== I) {
      if (isNested) at++;
      hasReturnType = next === I && !isStructor;
      isConstMember = isConst;
      return !isNew ? FAILED : depth > 0 ? remember(since(start)) : since(start);
    }
    if (isNew) remember(since(start));
  }
}

function component(first: number): boolean {
  if (first === C || first === D) {
    const variant = memory[at + 1] - ZERO;
    if (className === 0 || variant > 2 || variant < (first === C ? 1 : 0)) return false;
    if (first === D) memory[out++] = TILDE;
    append(className);
    at += 2;
  } else if (first >= LOWER_A) {
    const operator = OPERATORS[(first & 31) << 7 | memory[at + 1]];
    if (operator === 0) return false;
    append(operator);
    at += 2;
  } else {
    if (first === L) at++;
    if ((className = identifier()) === FAILED) return false;
    append(className);
  }
  while (memory[at] === B) {
    at++;
    const tag = identifier();
    if (tag === FAILED) return false;
    append(PHRASES.ABI_TAG);
    append(tag);
    memory[out++] = CLOSE_BRACKET;
  }
  return true;
}

function identifier(): number {
  let length = 0;
  for (let digit; (digit = memory[at] - ZERO) >= 0 && digit <= 9 && length < 0x1000; at++) {
    length = length * 10 + digit;
  }
  const start = at;
  if (length === 0 || (at += length) > inputEnd) return FAILED;
  const mayBeRustHash = length === 17 && memory[start] === LOWER_H && at + 1 === inputEnd;
  if (mayBeRustHash) return FAILED;
  const isAnonymous = length >= 10 && memory[start] === UNDERSCORE && memory[start + 9] === N &&
    String.fromCharCode(...memory.subarray(start, start + 8)) === "_GLOBAL_";
  return isAnonymous ? PHRASES.ANONYMOUS : start | length << 16;
}

function substitution(isPrefix: boolean): number {
  let next = memory[at + 1];
  at += 2;
  if (next >= LOWER_A) {
    const entry = 3 * (next & 31);
    className = ABBREVIATIONS[entry + 2];
    const isFull = isVerbose || (isPrefix && (memory[at] === C || memory[at] === D));
    return ABBREVIATIONS[entry + (isFull ? 1 : 0)] || FAILED;
  }
  let index = 0;
  if (next !== UNDERSCORE) {
    for (; next !== UNDERSCORE; next = memory[at++]) {
      if (index > 0x1000 || next < ZERO || next > Z || (next > NINE && next < A)) return FAILED;
      index = index * 36 + next - (next < A ? ZERO : A - 10);
    }
    index++;
  }
  return index < substitutionCount ? substitutions[index] : FAILED;
}

/**
 * Reads template arguments. Returns 1 if they end in an empty pack, because c++filt then puts no space
 * between two `>`.
 */
function argumentList(depth: number): number {
  let count = 0;
  let ending = 0;
  if (depth === 0) argumentCount = 0;
  for (at++; memory[at] !== E; count++) {
    const next = memory[at];
    let argument = FAILED;
    if (next === J && memory[at + 1] === E) {
      // An empty pack is handled only as the last argument.
      at += 2;
      if (memory[at] !== E) return FAILED;
      ending = 1;
    } else {
      if (count > 0) append(COMMA);
      if (next === J) {
        if (depth > DEEPEST || argumentList(depth + 1) !== 0) return FAILED;
      } else if ((argument = next === L ? literal(depth + 1) : type(depth + 1)) === FAILED) return FAILED;
    }
    if (depth === 0) templateArguments[count] = argument;
  }
  at++;
  if (depth === 0) argumentCount = count;
  return ending;
}

function literal(depth: number): number {
  const start = out;
  const kind = memory[++at];
  if (kind === LOWER_B) {
    const value = memory[at + 1] - ZERO;
    if ((value & ~1) !== 0 || memory[at + 2] !== E) return FAILED;
    at += 3;
    append(value ? PHRASES.TRUE : PHRASES.FALSE);
    return since(start);
  }
  const suffix = SUFFIXES[kind];
  if (suffix !== 0) at++;
  else {
    memory[out++] = OPEN;
    // d to g are the floating-point types.
    if ((kind >= LOWER_D && kind <= LOWER_G) || type(depth) === FAILED) return FAILED;
    memory[out++] = CLOSE;
  }
  if (memory[at] === LOWER_N) memory[out++] = MINUS, at++;
  const digits = at;
  while (memory[at] >= ZERO && memory[at] <= NINE) at++;
  if (at === digits || memory[at] !== E) return FAILED;
  append(digits | at++ - digits << 16);
  append(suffix);
  return since(start);
}

function type(depth: number): number {
  const start = out;
  const first = memory[at];
  if (first >= LOWER_A) {
    at++;
    append(BUILTINS[first]);
    return BUILTINS[first] || FAILED;
  }
  if (depth > DEEPEST) return FAILED;
  if (first === F || (first === P && memory[at + 1] === F)) return functionType(depth, first === P);
  if (first === P || first === R || first === K || first === O) {
    at++;
    const inner = first === K && memory[at] === K ? FAILED : type(depth + 1);
    // A reference to a reference collapses, and a second const is dropped. The general parser does both.
    const last = memory[out - 1];
    if (
      inner & WRAPS || last === AMPERSAND || (first === K && last === LOWER_T && memory[out - 6] === SPACE)
    ) return FAILED;
    if (first === K) append(CONST);
    else memory[out++] = first === P ? STAR : AMPERSAND;
    if (first === O) memory[out++] = AMPERSAND;
    return remember(since(start));
  }
  if (first === T) {
    const index = memory[++at] === UNDERSCORE ? 0 : memory[at++] - ZERO + 1;
    if (
      memory[at++] !== UNDERSCORE || index < 0 || index > 10 || index >= argumentCount || memory[at] === I
    ) return FAILED;
    if (templateArguments[index] === FAILED) return FAILED;
    append(templateArguments[index]);
    return remember(templateArguments[index]);
  }
  return first === N || first === S || first <= NINE ? name(depth + 1) : FAILED;
}

function functionType(depth: number, isPointer: boolean): number {
  const start = out;
  at += isPointer ? 2 : 1;
  if (type(depth + 1) & WRAPS) return FAILED;
  append(isPointer ? PHRASES.POINTER : PHRASES.SPACE);
  if (!parameters(depth + 1) || memory[at++] !== E) return FAILED;
  // The function type behind the pointer takes a substitution number too. Its text is not one span of the
  // output, so a name that refers to it fails.
  if (isPointer) remember(FAILED);
  return remember(since(start) | WRAPS);
}
