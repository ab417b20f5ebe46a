// Turns an ES module into a function for loader.ts, in which each imported name is fetched where it is first used.
import * as acorn from "acorn";

export interface DeferredModule {
  readonly code: string;
  readonly exportedNames: readonly string[];
}

/** Keys under which an identifier is no variable, unless the node is computed. */
const NOT_VARIABLES = ["key", "property", "label"];

const nameOf = (node: acorn.Identifier | acorn.Literal) =>
  node.type === "Identifier" ? node.name : String(node.value);

function* childrenOf(node: acorn.AnyNode): Generator<acorn.AnyNode> {
  for (const [key, value] of Object.entries(node)) {
    if (NOT_VARIABLES.includes(key) && !("computed" in node && node.computed)) continue;
    for (const child of Array.isArray(value) ? value : [value]) if (child?.type) yield child;
  }
}

/**
 * `source` must come from the bundler, which gives no local variable an import's name, and exports in one
 * statement. `indexOf` gives the number of the module that a specifier names.
 */
export function deferImports(source: string, indexOf: (specifier: string) => number): DeferredModule {
  const { body } = acorn.parse(source, { ecmaVersion: "latest", sourceType: "module" });
  const moduleOf = (specifier: acorn.Literal) => `$load(${indexOf(nameOf(specifier))})`;
  const imports = new Map<string, string>();
  for (const statement of body.filter((each) => each.type === "ImportDeclaration")) {
    for (const specifier of statement.specifiers) {
      const member = specifier.type === "ImportSpecifier"
        ? `.${nameOf(specifier.imported)}`
        : specifier.type === "ImportDefaultSpecifier"
        ? ".default"
        : "";
      imports.set(specifier.local.name, moduleOf(statement.source) + member);
    }
  }

  const exports = new Map<string, string>();
  const used = new Set<string>();
  const pieces: string[] = [];
  let position = 0;
  const replace = (start: number, end: number, text: string) => {
    pieces.push(source.slice(position, start), text);
    position = end;
  };
  const use = (name: string) => (used.add(name), `(${name}??=${imports.get(name)})`);

  function visit(node: acorn.AnyNode): void {
    const { start, end } = node;
    if (node.type === "ImportDeclaration") return replace(start, end, "");
    if (node.type === "ExportNamedDeclaration") {
      for (const { local, exported } of node.specifiers) exports.set(nameOf(exported), nameOf(local));
      return replace(start, end, "");
    }
    if (node.type === "MetaProperty") {
      return node.meta.name === "import" ? replace(start, end, "$meta") : undefined;
    }
    if (node.type === "Identifier") {
      return imports.has(node.name) ? replace(start, end, use(node.name)) : undefined;
    }
    if (node.type === "Property" && node.shorthand && node.value.type === "Identifier") {
      const { name } = node.value;
      return imports.has(name) ? replace(start, end, `${name}: ${use(name)}`) : undefined;
    }
    if (node.type === "ImportExpression") {
      if (node.source.type === "Literal") {
        return replace(start, end, `(async () => ${moduleOf(node.source)})()`);
      }
      replace(start, start + "import".length, "$import");
    }
    for (const child of [...childrenOf(node)].sort((a, b) => a.start - b.start)) visit(child);
  }
  body.forEach(visit);
  pieces.push(source.slice(position));

  // A name that is only passed on, as in a folder's mod.ts, loads nothing until it is asked for.
  const members = [...exports].map(([name, local]) =>
    imports.has(local) ? `get ${name}() { return ${imports.get(local)}; }` : `${name}: ${local}`
  );
  const variables = used.size > 0 ? `var ${[...used].join(", ")};` : "";
  return {
    code: `(function ($load, $meta, $import) { "use strict"; ${variables}\n${pieces.join("").trim()}
return { ${members.join(", ")} };\n})`,
    exportedNames: [...exports.keys()],
  };
}
