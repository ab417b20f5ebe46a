import type { AnyNode, CallExpression, ImportDeclaration, Pattern } from "acorn";

export function childrenOf(node: AnyNode): AnyNode[] {
  // A shorthand property's key is its value again.
  if (node.type === "Property" && node.shorthand) return [node.value];
  return Object.values(node).flat().filter((value) => typeof value?.type === "string")
    .sort((a, b) => a.start - b.start);
}

/** The node's text, with each child replaced by what `emit` gives for it. */
export function withChildren(text: string, node: AnyNode, emit: (child: AnyNode) => string): string {
  let result = "";
  let position = node.start;
  for (const child of childrenOf(node)) {
    if (child.start < position) continue;
    result += text.slice(position, child.start) + emit(child);
    position = child.end;
  }
  return result + text.slice(position, node.end);
}

export function* descendants(node: AnyNode, enters = (_: AnyNode) => true): Generator<AnyNode> {
  yield node;
  if (enters(node)) { for (const child of childrenOf(node)) yield* descendants(child, enters); }
}

export function isFunction(node: AnyNode): boolean {
  return node.type.includes("Function");
}

/** What a call of one of these methods is made on. A call in an optional chain is left out. */
export function receiverOf(node: AnyNode, methods: readonly string[]): AnyNode | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  const { object, property, computed } = node.callee;
  const isNamed = !computed && property.type === "Identifier" && methods.includes(property.name);
  if (!isNamed || object.type === "Super") return undefined;
  return [...descendants(node.callee)].some((each) => "optional" in each && each.optional)
    ? undefined
    : object;
}

/** The argument of `String(x)`. */
export function stringifiedBy(node: AnyNode): AnyNode | undefined {
  const isString = node.type === "CallExpression" && node.callee.type === "Identifier" &&
    node.callee.name === "String" && node.arguments[0]?.type !== "SpreadElement";
  return isString ? node.arguments[0] : undefined;
}

/** The site of `list.join()`: the last letter of `join`, where no operand can start. */
export function joinSite(call: CallExpression): number {
  return call.callee.end - 1;
}

/** The argument of `list.sort(x)` or `list.toSorted(x)`. */
export function comparatorOf(node: AnyNode): AnyNode | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  const { property, computed } = node.callee;
  const isSort = !computed && property.type === "Identifier" && ["sort", "toSorted"].includes(property.name);
  return isSort && node.arguments[0]?.type !== "SpreadElement" ? node.arguments[0] : undefined;
}

export function namesBoundBy(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((each) => namesBoundBy(each.type === "Property" ? each.value : each));
    case "ArrayPattern":
      return pattern.elements.flatMap(namesBoundBy);
    case "RestElement":
      return namesBoundBy(pattern.argument);
    case "AssignmentPattern":
      return namesBoundBy(pattern.left);
    default:
      return [];
  }
}

/** The names that one statement declares in the scope where it stands. */
export function namesDeclaredBy(node: AnyNode): string[] {
  switch (node.type) {
    case "VariableDeclaration":
      return node.declarations.flatMap(({ id }) => namesBoundBy(id));
    case "FunctionDeclaration":
    case "ClassDeclaration":
      return node.id ? [node.id.name] : [];
    case "ImportDeclaration":
      return node.specifiers.map(({ local }) => local.name);
    case "ExportNamedDeclaration":
    case "ExportDefaultDeclaration":
      return node.declaration ? namesDeclaredBy(node.declaration) : [];
    default:
      return [];
  }
}

/** Each local name of an import with the export that it takes, or `*` for all. */
export function importedNames({ specifiers }: ImportDeclaration): [local: string, exported: string][] {
  return specifiers.map((each) => {
    if (each.type !== "ImportSpecifier") {
      return [each.local.name, each.type === "ImportDefaultSpecifier" ? "default" : "*"];
    }
    return [
      each.local.name,
      each.imported.type === "Identifier" ? each.imported.name : `${each.imported.value}`,
    ];
  });
}

/** The second argument of `import()` that says what the statement's `with { ... }` does. */
export function importOptions(code: string, { attributes }: ImportDeclaration): string {
  const pairs = attributes.map(({ start, end }) => code.slice(start, end));
  return pairs.length > 0 ? `, { with: { ${pairs.join(", ")} } }` : "";
}

/** Whether the node is a whole number too long for a `number`, such as a kernel address with no `n`. */
export function isLongInteger(node: AnyNode): boolean {
  return node.type === "Literal" && typeof node.value === "number" && !Number.isSafeInteger(node.value) &&
    /^(0[xob][\da-f_]+|[1-9][\d_]*)$/i.test(node.raw!);
}

/** Whether the node is `x | 0`, `x >>> 0` or the assignment of one, which ask for 32 bits. */
export function asksFor32Bits(node: AnyNode): boolean {
  return (node.type === "BinaryExpression" || node.type === "AssignmentExpression") &&
    /^(\||>>>)=?$/.test(node.operator) && node.right.type === "Literal" && node.right.raw === "0";
}

/** Whether the target of an assignment can be written twice, since reading it has no effects. */
export function isSimpleTarget(node: AnyNode): boolean {
  if (node.type !== "MemberExpression") return /^(Identifier|ThisExpression|Super|Literal)$/.test(node.type);
  return isSimpleTarget(node.object) && (!node.computed || isSimpleTarget(node.property));
}

/** The site of `~x`, which is computed as `x ^ -1`. It is where `x` starts, as no right operand can. */
export function negationSite(node: AnyNode & { argument: AnyNode }): number {
  return node.argument.start;
}

/** The site of an expression in a template string: the `{` before it, where no operand can start. */
export function templateSite(expression: AnyNode): number {
  return expression.start - 1;
}
