// At the prompt, addresses (bigints) meet plain numbers as the user means them to.
// deno-lint-ignore-file no-explicit-any
import { NATIVE, type Operator } from "../../lib/bytes/arithmetic.ts";
import { calculate, joinsRecord } from "../../lib/render/show/summary.ts";

/**
 * How an operation in the input has behaved so far, as bits, which tells `.save` what to write for it. An
 * operation is known by its site: the position in the input at which its right operand starts.
 */
export const BEHAVIOUR = {
  /** It gave what JavaScript gives. */
  plain: 1,
  /** It gave what JavaScript gives once both operands are bigints. */
  widened: 2,
  /** Only `calculate` gives the same. */
  special: 4,
} as const;

export type Sites = number[];
type Operation = (a: any, b: any, site: number, hasBigintLiteral?: boolean) => unknown;

export function isOperator(text: string): text is Operator {
  return Object.hasOwn(NATIVE, text);
}

/** Methods that compare their argument strictly with what a collection holds. */
export const SEARCH_METHODS: readonly string[] = [
  "includes",
  "indexOf",
  "lastIndexOf",
  "has",
  "get",
  "delete",
];

/** The operators that rewritten input calls. They fill in `sites`, and warn when a result is not exact. */
export function promptOperators(sites: Sites, warn: (message: string) => void): Record<string, Operation> {
  const operation = (operator: Operator): Operation => {
    const native = NATIVE[operator];
    const isBitwise = /[&|^<>]/.test(operator);
    const canRound = /^[-+*]/.test(operator);
    const isShift = /[<>]/.test(operator);
    // Loops over plain numbers should not pay for bigints.
    const staysPlain = (a: number, b: number) => !isBitwise || !isShift && (a | 0) === a && (b | 0) === b;
    return (a, b, site, hasBigintLiteral) => {
      const areNumbers = typeof a === "number" && typeof b === "number";
      const result = areNumbers && staysPlain(a, b) ? native(a, b) : calculate(a, operator, b);
      if (!isNumeric(a) || !isNumeric(b)) {
        const isConverted = operator !== "+" && !operator.endsWith("==") &&
          [a, b].some((each) => typeof each === "string" || typeof each === "boolean");
        const isSpecial = isConverted || joinsRecord(a, operator, b) ||
          operator.endsWith("==") && result !== native(a, b);
        sites[site] |= isSpecial ? BEHAVIOUR.special : BEHAVIOUR.plain;
        const doubt = doubtAbout(a, operator, b);
        if (doubt) warn(doubt);
      } else if (areNumbers) {
        sites[site] |= !isBitwise || result === native(a, b) ? BEHAVIOUR.plain : BEHAVIOUR.special;
        if (canRound && wasRounded(a, operator, b, result)) {
          warn(
            `the result of ${operator} is past 2^53, and was rounded: for an exact one, add n to a number`,
          );
        }
      } else if (operator === ">>>" || operator === "/" && typeof a !== typeof b) {
        sites[site] |= BEHAVIOUR.special;
      } else if (typeof a !== typeof b) {
        const other = typeof a === "bigint" ? b : a;
        sites[site] |= Number.isSafeInteger(other) ? BEHAVIOUR.widened : BEHAVIOUR.special;
      } else if (operator === "/" && !hasBigintLiteral && BigInt(a) % BigInt(b) !== 0n) {
        warn("dividing two bigints drops the fraction: for a ratio, use Number(a) / Number(b)");
      }
      return result;
    };
  };
  return Object.fromEntries(Object.keys(NATIVE).filter(isOperator).map((each) => [each, operation(each)]));
}

const isNumeric = (value: unknown) => typeof value === "number" || typeof value === "bigint";

/** What is likely to be a slip in an operation on something that is no number. */
function doubtAbout(a: unknown, operator: Operator, b: unknown): string | undefined {
  const isHex = (value: unknown) => typeof value === "string" && /^0x[\da-f]+$/i.test(value);
  if (operator === "+" && (isHex(a) && isNumeric(b) || isNumeric(a) && isHex(b))) {
    return "+ joined a number to a text that looks like an address: to add them, use BigInt(text)";
  }
  if (operator === "+" && a === "0x" && isNumeric(b)) return '"0x" was put before decimal digits: use hex()';
  if (!/[&|^<>]/.test(operator)) return undefined;
  const odd = [a, b].findIndex((each) => each === null || Number.isNaN(Number(each)));
  if (odd < 0) return undefined;
  return `${operator} was given ${Deno.inspect([a, b][odd], { depth: -1 })}, which counts as 0`;
}

function wasRounded(a: number, operator: Operator, b: number, result: number): boolean {
  if (Math.abs(result) <= Number.MAX_SAFE_INTEGER || !Number.isInteger(a) || !Number.isInteger(b)) {
    return false;
  }
  // Far past 64 bits, a number is a floating-point quantity, of which nobody expects every digit.
  if (Math.abs(result) > 2 ** 65 || operator === "**" && b < 0) return false;
  return NATIVE[operator](BigInt(a), BigInt(b)) !== BigInt(result);
}

/** `x | 0` and `x >>> 0` are how JavaScript asks for 32 bits, so they keep that meaning. */
export function to32Bits(
  sites: Sites,
  warn: (message: string) => void,
  value: any,
  operator: "|" | ">>>",
  site: number,
): number {
  if (value >= 2 ** 32 || value < -(2 ** 31)) {
    warn(`${operator} 0 kept only the low 32 bits: Math.trunc() drops a fraction, and & 0xffffffff is quiet`);
  }
  sites[site] |= typeof value === "bigint" ? BEHAVIOUR.widened : BEHAVIOUR.plain;
  return NATIVE[operator](typeof value === "bigint" ? Number(BigInt.asUintN(32, value)) : value, 0);
}

/** `sort` refuses a comparison that gives a bigint, as `a.address - b.address` does. */
export function comparator(sites: Sites, compare: (a: any, b: any) => unknown, site: number): typeof compare {
  if (typeof compare !== "function") return compare;
  return (a, b) => {
    const order = compare(a, b);
    if (typeof order !== "bigint") return order;
    sites[site] |= BEHAVIOUR.widened;
    return Number(order);
  };
}

/** `collection.method(key)`, with a warning when it missed only because of the key's kind. */
export function search(
  warn: (message: string) => void,
  collection: any,
  method: string,
  key: unknown,
): unknown {
  if (typeof collection?.[method] !== "function") {
    throw new TypeError(`${collection?.constructor?.name ?? collection} has no method ${method}`);
  }
  const result = collection[method](key);
  const isMiss = (value: unknown) => method === "get" ? value === undefined : value === false || value === -1;
  const isBuiltIn = Array.isArray(collection) || ArrayBuffer.isView(collection) ||
    collection instanceof Map ||
    collection instanceof Set;
  if (!isBuiltIn || !isMiss(result)) return result;
  const other = typeof key === "bigint"
    ? Number(key)
    : Number.isSafeInteger(key)
    ? BigInt(key as number)
    : null;
  const harmless = method === "delete" ? "has" : method;
  if (other !== null && other == key && !isMiss((collection as any)[harmless](other))) {
    const advice = typeof other === "bigint" ? "add n, or use BigInt()" : "use Number()";
    warn(`${method}() was given a ${typeof key}, but that value is there as a ${typeof other}: ${advice}`);
  }
  return result;
}

/** The result of `Number(given)` or `parseInt(given)`, with a warning if that has lost an address's last digits. */
export function converted(
  warn: (message: string) => void,
  convert: (...args: any[]) => number,
  ...given: any[]
): number {
  const result = convert(...given);
  const [value] = given;
  const isInDoubt = typeof value === "bigint" ? result != (value as unknown) : typeof value === "string";
  return isInDoubt ? mayBeRounded(warn, `${convert.name}()`, result) : result;
}

const isLongNumber = (value: unknown) =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64;

/** The result of `operation`, with a warning if it is a number that cannot hold every digit. */
export function mayBeRounded<T>(warn: (message: string) => void, operation: string, result: T): T {
  if (isLongNumber(result)) {
    warn(`${operation} rounds what is past 2^53: BigInt("0x...") and bigints are exact`);
  }
  return result;
}

/** The argument of `JSON.parse`, with a warning if it has a number that will be rounded, as bpftool's may. */
export function beforeJsonParse(warn: (message: string) => void, text: unknown): unknown {
  if (typeof text !== "string" || !/\d{16}/.test(text)) return text;
  let rounded: string | undefined;
  JSON.parse(text, (_key, value, { source = "" }: { source?: string } = {}) => {
    if (isLongNumber(value) && /^-?\d+$/.test(source) && BigInt(source) !== BigInt(value)) rounded ??= source;
    return value;
  });
  if (rounded) {
    warn(`JSON.parse() rounds ${rounded}: a reviver's third argument has the digits, for BigInt()`);
  }
  return text;
}

/** The list before `.sort()`, which without a comparison orders numbers by their decimal text. */
export function sortedAsText(warn: (message: string) => void, list: unknown): unknown {
  const asText = Array.isArray(list) && list.every(isNumeric) ? list.toSorted() : [];
  if (asText.some((value, index) => index > 0 && value < asText[index - 1])) {
    warn("sort() orders numbers as text: give it (a, b) => a - b");
  }
  return list;
}
