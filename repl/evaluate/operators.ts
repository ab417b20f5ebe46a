// At the prompt, addresses (bigints) meet plain numbers as the user means them to.
// deno-lint-ignore-file no-explicit-any

/** Notes that the operation at this position of the input met a bigint and something else. */
type OnMixed = (site: number) => void;
type Operation = (a: any, b: any) => unknown;

const ARITHMETIC: Readonly<Record<string, Operation>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
};

export const OPERATORS: readonly string[] = ["===", "!==", ...Object.keys(ARITHMETIC)];

/** Methods that compare their argument strictly with what a collection holds. */
export const SEARCH_METHODS: readonly string[] = ["includes", "indexOf", "lastIndexOf", "has", "get"];

export function mixedOperators(onMixed: OnMixed): Record<string, (a: any, b: any, site: number) => unknown> {
  const looksLikeAddress = (value: unknown) =>
    typeof value === "number" || typeof value === "string" && /^0x[\da-f]+$/i.test(value);
  const equal = (a: any, b: any, site: number) => {
    if (typeof a === "bigint" ? !looksLikeAddress(b) : typeof b !== "bigint" || !looksLikeAddress(a)) {
      return a === b;
    }
    onMixed(site);
    return a == b;
  };
  const widened = (operate: Operation) => (a: any, b: any, site: number) => {
    // A number past 2^53 was rounded, so it is left to fail.
    if (
      typeof a === "bigint" ? !Number.isSafeInteger(b) : typeof b !== "bigint" || !Number.isSafeInteger(a)
    ) {
      return operate(a, b);
    }
    onMixed(site);
    return operate(BigInt(a), BigInt(b));
  };
  return {
    ...Object.fromEntries(Object.entries(ARITHMETIC).map(([name, operate]) => [name, widened(operate)])),
    "===": equal,
    "!==": (a, b, site) => !equal(a, b, site),
  };
}

/** `sort` refuses a comparison that gives a bigint, as `a.address - b.address` does. */
export function comparator(onMixed: OnMixed, compare: Operation, site: number): Operation {
  if (typeof compare !== "function") return compare;
  return (a, b) => {
    const order = compare(a, b);
    if (typeof order !== "bigint") return order;
    onMixed(site);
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
  if (other !== null && other == key && !isMiss((collection as any)[method](other))) {
    const advice = typeof other === "bigint" ? "add n, or use BigInt()" : "use Number()";
    warn(`${method}() was given a ${typeof key}, but that value is there as a ${typeof other}: ${advice}`);
  }
  return result;
}
