// Turns the trees of `deno doc --json` back into TypeScript. Their shape is that of the pinned Deno.

// deno-lint-ignore no-explicit-any
export type DocNode = any;

/** Gives the name under which a referenced type or constant is declared. */
export type Resolve = (name: string) => string;

export class TypePrinter {
  constructor(readonly resolve: Resolve) {}

  type(node: DocNode): string {
    // A test looks for this, so that no public member goes without an annotation.
    if (!node) return "unknown /* not annotated */";
    const { value } = node;
    const list = (types: DocNode[], separator: string) =>
      types.map((each) => this.type(each)).join(separator);
    switch (node.kind) {
      case "keyword":
        return value;
      case "this":
        return "this";
      case "literal":
        if (value.kind === "template") {
          const parts = value.tsTypes.map((part: DocNode) =>
            part.value?.kind === "string" ? part.value.string : `\${${this.type(part)}}`
          );
          return `\`${parts.join("")}\``;
        }
        return value.kind === "bigInt" ? `${value.string}n` : JSON.stringify(value[value.kind]);
      case "typeRef":
        return this.reference(value.typeName, value.typeParams);
      case "typeQuery":
        return `typeof ${this.resolve(value)}`;
      case "union":
        return list(value, " | ");
      case "intersection":
        return list(value, " & ");
      case "array":
        return /^(union|fnOrConstructor)$/.test(value.kind)
          ? `(${this.type(value)})[]`
          : `${this.type(value)}[]`;
      case "tuple":
        return `[${list(value, ", ")}]`;
      case "optional":
        return `${this.type(value)}?`;
      case "rest":
        return `...${this.type(value)}`;
      case "parenthesized":
        return `(${this.type(value)})`;
      case "typeOperator":
        return `${value.operator} ${this.type(value.tsType)}`;
      case "indexedAccess":
        return `${this.type(value.objType)}[${this.type(value.indexType)}]`;
      case "fnOrConstructor":
        return `${value.constructor === true ? "new " : ""}${this.call(value)} => ${this.type(value.tsType)}`;
      case "typePredicate":
        return `${value.param.name ?? "this"} is ${this.type(value.type)}`;
      case "typeLiteral":
        return `{ ${this.members(value).map(({ signature }) => signature).join("; ")} }`;
      case "mapped": {
        const key = `[${value.typeParam.name} in ${this.type(value.typeParam.constraint)}]`;
        return `{ ${value.readonly ? "readonly " : ""}${key}${value.optional ? "?" : ""}: ${
          this.type(value.tsType)
        } }`;
      }
      case "conditional":
        return `${this.type(value.checkType)} extends ${this.type(value.extendsType)} ? ${
          list([value.trueType, value.falseType], " : ")
        }`;
      default:
        return `unknown /* ${node.kind} */`;
    }
  }

  reference(name: string, typeArguments: DocNode[] = []): string {
    const list = typeArguments.map((each) => this.type(each)).join(", ");
    return this.resolve(name) + (list && `<${list}>`);
  }

  typeParameters({ typeParams = [] }: DocNode): string {
    const list = typeParams.map(({ name, constraint, default: fallback }: DocNode) =>
      name + (constraint ? ` extends ${this.type(constraint)}` : "") +
      (fallback ? ` = ${this.type(fallback)}` : "")
    );
    return list.length > 0 ? `<${list.join(", ")}>` : "";
  }

  /** `<T>(a: A, b?: B)`. */
  call(node: DocNode): string {
    const parameters = (node.params ?? []).map((each: DocNode, index: number) =>
      this.#parameter(each, index)
    );
    return `${this.typeParameters(node)}(${parameters.join(", ")})`;
  }

  /** The public members of a class, an interface or an object type, in the source's order. */
  members(
    owner: DocNode,
  ): { node: DocNode; name: string; signature: string; type: string; isCallable: boolean }[] {
    const isPublic = (node: DocNode) =>
      !isInternal(node) && !/^(private|protected)$/.test(node.accessibility);
    const all = (key: string): DocNode[] => (owner[key] ?? []).filter(isPublic);
    const start = (node: DocNode) =>
      `${node.isStatic ? "static " : ""}${node.readonly ? "readonly " : ""}${nameOf(node)}${
        node.optional ? "?" : ""
      }`;
    const field = (node: DocNode, label: string, type: string) => ({
      node,
      name: nameOf(node),
      signature: `${label}: ${type}`,
      type,
      isCallable: false,
    });
    const hasSetter = ({ name }: DocNode) =>
      all("methods").some((each) => each.kind === "setter" && each.name === name);
    // deno doc lists `constructor(readonly x: X)` only as a parameter.
    const parameterFields = (owner.constructors ?? []).filter(isPublic).flatMap(({ params = [] }: DocNode) =>
      params.filter((each: DocNode) => each.readonly && isPublic(each)).map((each: DocNode) => ({
        ...each.left ?? each,
        readonly: true,
      }))
    );
    return [
      ...[...parameterFields, ...all("properties")].map((node) =>
        field(node, start(node), this.type(node.tsType))
      ),
      ...all("indexSignatures").map((node) =>
        field(
          node,
          `${node.readonly ? "readonly " : ""}[${this.call(node).slice(1, -1)}]`,
          this.type(node.tsType),
        )
      ),
      ...all("methods").filter(({ kind }) => kind !== "setter").map((node) => {
        const definition = node.functionDef ?? node;
        const type = this.type(definition.returnType);
        if (node.kind === "getter") return field(node, start({ ...node, readonly: !hasSetter(node) }), type);
        return { ...field(node, start(node) + this.call(definition), type), isCallable: true };
      }),
    ].sort((a, b) => (a.node.location?.line ?? 0) - (b.node.location?.line ?? 0));
  }

  #parameter(node: DocNode, index: number): string {
    if (node.kind === "rest") return `...${node.arg.name}: ${this.type(node.tsType ?? node.arg.tsType)}`;
    const target = node.left ?? node;
    const name = target.name ?? (target.kind === "object" ? "options" : `argument${index}`);
    const annotation = target.tsType ?? node.tsType;
    const type = !annotation && typeOfLiteral(node.right) || this.type(annotation);
    return `${name}${node.kind === "assign" || target.optional ? "?" : ""}: ${type}`;
  }
}

export function isInternal(node: DocNode): boolean {
  return node.jsDoc?.tags?.some((tag: DocNode) =>
    tag.kind === "internal" || tag.value?.startsWith("@internal")
  ) ??
    false;
}

function nameOf({ name = "[key]", computed }: DocNode): string {
  if (name.startsWith("[")) return name;
  return computed ? `[${name}]` : /^[\w$]+$/.test(name) ? name : JSON.stringify(name);
}

function typeOfLiteral(text = ""): string | undefined {
  return /^(true|false)$/.test(text) ? "boolean" : /^(-?[\d.]+|Infinity)$/.test(text) ? "number" : undefined;
}
