/**
 * A parsed C++ name. Only what depends on its context has a kind of its own: declarators, which wrap one
 * another, and template parameters, which a substitution may carry into another template. The rest is
 * fixed text or a sequence of parts.
 */
export type Kind =
  | "text"
  /** `items`, one after another. */
  | "sequence"
  /** `items` with commas. */
  | "list"
  /** A template argument that holds `items`. */
  | "pack"
  /** `child<items>`. */
  | "template"
  /** `other::child`, where `other` is a function. */
  | "local"
  /** `child(items)label` returning `other`. */
  | "encoding"
  /** `(items)other` returning `child`. */
  | "function"
  /** `child[other]`. */
  | "array"
  /** `child` followed by `label` (a pointer, say) or by `other` (a member pointer, say). */
  | "modifier"
  /** `child` followed by the cv-qualifier `label`. */
  | "qualifier"
  /** `child` followed by `label`, which is `&` or `&&`. */
  | "reference"
  /** Template parameter number `index`. */
  | "parameter"
  /** `child` once for each element of the pack that it mentions. */
  | "expansion"
  /** `child` with its pack spelled out whole. */
  | "fold"
  /** The number of `items`, with packs expanded. */
  | "count"
  /** The parameter list `child` of a closure that declares the template parameters `items`. */
  | "closure"
  /** `operator child`. */
  | "conversion";

const NO_ITEMS: readonly Node[] = [];

/** One class for all kinds, so that the printer's property reads stay monomorphic. */
export class Node {
  /** The whole text, once it is known not to depend on the context. */
  text: string | undefined = undefined;
  label = "";
  index = 0;
  /** Needs no parentheses as an operand. */
  isPrimary = false;

  constructor(
    readonly kind: Kind,
    readonly child?: Node,
    readonly other?: Node,
    readonly items: readonly Node[] = NO_ITEMS,
  ) {}
}

export function text(value: string): Node {
  const node = new Node("text");
  node.text = value;
  return node;
}

export function primary(node: Node): Node {
  node.isPrimary = true;
  return node;
}

export function labelled(kind: Kind, child: Node, label: string): Node {
  const node = new Node(kind, child);
  node.label = label;
  return node;
}

export function group(kind: Kind, items: readonly Node[], child?: Node): Node {
  return new Node(kind, child, undefined, items);
}

export function sequence(...parts: (Node | string)[]): Node {
  return group("sequence", parts.map((part) => typeof part === "string" ? text(part) : part));
}

export function scoped(scope: Node, name: Node): Node {
  return primary(
    scope.kind === "text" && name.kind === "text"
      ? text(scope.text + "::" + name.text)
      : sequence(scope, "::", name),
  );
}

export function operand(node: Node): Node {
  return node.isPrimary ? node : sequence("(", node, ")");
}

/** The entity that a possibly local name ends in. */
export function innermost(name: Node): Node {
  while (name.kind === "local") name = name.child!;
  return name;
}
