const OPENERS = "<({[";
const CLOSERS = ">)}]";
/** An operator's own brackets are part of its name. */
const OPERATOR = /operator\s*(?:\(\)|\[\]|<=>|<<?=?|>>?=?|->\*?)|->/y;
/** In an expression such as `enable_if<(1)<(2)>`, a `<` or `>` between two operands is not a bracket. */
const COMPARISON = /(?<!operator\(\))(?<=\))(<<?|>>?)=?(?=\()/y;
const RUST_HASHES = /::h[0-9a-f]{16}(?=$|\.)|(?<=\w)\[[0-9a-f]{8,16}\](?=::)/g;

/** Splits a name into plain text and outermost bracketed groups. Undefined if its brackets do not pair up. */
function partsOf(name: string): string[] | undefined {
  const parts = [];
  const open: string[] = [];
  let start = 0;
  for (let at = 0; at < name.length; at++) {
    OPERATOR.lastIndex = at;
    COMPARISON.lastIndex = at;
    if ("o-".includes(name[at]) && OPERATOR.test(name)) at = OPERATOR.lastIndex - 1;
    else if (
      open.length > 0 && (name[at] === "<" || name[at] === ">" && open.at(-1) === "(") &&
      COMPARISON.test(name)
    ) {
      at = COMPARISON.lastIndex - 1;
    } else if (OPENERS.includes(name[at])) {
      if (open.push(name[at]) === 1) parts.push(name.slice(start, start = at));
    } else if (CLOSERS.includes(name[at])) {
      if (open.pop() === undefined) return undefined;
      if (open.length === 0) parts.push(name.slice(start, start = at + 1));
    }
  }
  return open.length === 0 ? [...parts, name.slice(start)].filter(Boolean) : undefined;
}

/** Only the name of a C++ function template is printed with a return type, so other names are left alone. */
function withoutReturnType(parts: string[], parametersAt: number): string[] {
  if (parametersAt < 1 || parts[parametersAt - 1][0] !== "<") return parts;
  for (let index = parametersAt - 2; index >= 0; index--) {
    const space = OPENERS.includes(parts[index][0])
      ? -1
      : parts[index].replace(/operator.*/, "").lastIndexOf(" ");
    if (space >= 0) return [parts[index].slice(space + 1), ...parts.slice(index + 1)];
  }
  return parts;
}

/** A C++ or Rust name without its return type, parameters and hashes, and perhaps without template arguments. */
export function shortened(name: string, keepsArguments: boolean): string {
  const parts = partsOf(name.replace(RUST_HASHES, "").replaceAll(/\[abi:\w+\]/g, ""));
  // A JIT's name that holds a path, such as Python's `py::<module>:/srv/app.py`, is left whole.
  if (!parts || /[ :]\//.test(name)) return name;
  // The parentheses in Go's `main.(*T).run` and in `(anonymous namespace)::run` are not parameter lists.
  const isParameters = (part: string, index: number) =>
    part[0] === "(" && /[^\s.:]$/.test(parts[index - 1] ?? "") && part !== "(anonymous namespace)" &&
    !parts[index - 1].endsWith("decltype");
  const marked = parts.map((part, index) => {
    if (isParameters(part, index)) return "";
    if (index > 0 && isParameters(parts[index - 1], index - 1)) {
      return part.replace(/^( const| volatile| &&?)+/, "");
    }
    if (part.startsWith("{lambda(")) return part.replace(/\(.*\)/s, "");
    if (part[0] !== "<" || keepsArguments) return part;
    // Rust starts a method's path with its type and trait: `<Vec<T> as Drop>::drop`.
    if (index === 0) {
      return `<${partsOf(part.slice(1, -1))?.map((each) => each[0] === "<" ? "<…>" : each).join("")}>`;
    }
    return /(\w|::|operator\S+ ?)$/.test(parts[index - 1]) ? "<…>" : part;
  });
  return withoutReturnType(marked, parts.findIndex(isParameters)).join("") || name;
}

/** The shortest form of each name that still tells it from the others. */
export function shortNames(names: Iterable<string>): Map<string, string> {
  const short = new Map<string, string>();
  let open = [...new Set(names)];
  for (const keepsArguments of [false, true]) {
    const groups = Map.groupBy(open, (name) => shortened(name, keepsArguments));
    for (const [form, alike] of groups) if (alike.length === 1) short.set(alike[0], form);
    open = open.filter((name) => !short.has(name));
  }
  for (const name of open) short.set(name, name);
  return short;
}
