import { ObjscopeError } from "../../lib/bytes/error.ts";
import { decodeText } from "../../lib/bytes/text.ts";
import * as library from "../../lib/mod.ts";
import type { Api, Declaration, Documented } from "./model.ts";
import { type DocNode, isInternal, TypePrinter } from "./type_text.ts";

/** A name in the file that declares it. */
interface Definition {
  readonly file: string;
  readonly symbol: DocNode;
}

/** Reads the public API and its doc comments from the sources in `root`, with the running Deno's `deno doc`. */
export function extractApi(root: string): Api {
  const [entry] = Object.values(denoDoc(root, ["lib/mod.ts"]));
  const modules = denoDoc(root, ["--private", ...sourceFiles(root, "lib")]);
  const names = new Map<DocNode, string>();
  const queue: Definition[] = [];
  const include = (definition: Definition, wanted: string = definition.symbol.name) => {
    if (!names.has(definition.symbol)) {
      let name = wanted;
      // Private types of two files may share a name.
      while ([...names.values()].includes(name)) name += "_";
      names.set(definition.symbol, name);
      queue.push(definition);
    }
    return names.get(definition.symbol)!;
  };
  for (const { name, declarations: [{ location }] } of entry.symbols) {
    const isThere = (each: DocNode) => each.declarations[0].location.byteIndex === location.byteIndex;
    include({ file: location.filename, symbol: modules[location.filename].symbols.find(isThere) }, name);
  }
  const exportCount = queue.length;
  const api: Declaration[] = [];
  for (const [index, { file, symbol }] of queue.entries()) {
    const printer = new TypePrinter((name) => {
      const definition = definitionOf(modules, file, name);
      return definition ? include(definition) : name;
    });
    const name = names.get(symbol)!;
    const isExported = index < exportCount;
    const isValue = isExported && name in library;
    const overloads = symbol.declarations.filter(({ def }: DocNode) => !def?.hasBody);
    for (const node of overloads.length > 0 ? overloads : symbol.declarations) {
      api.push({ ...commentOf(node), ...shapeOf(node, name, isValue, printer), name, isExported, isValue });
    }
  }
  return api;
}

function denoDoc(root: string, args: string[]): Record<string, DocNode> {
  const command = new Deno.Command(Deno.execPath(), {
    args: ["doc", "--json", "--quiet", ...args],
    cwd: root,
  });
  const { success, stdout, stderr } = command.outputSync();
  if (!success) throw new ObjscopeError("io", `cannot read the API's doc comments: ${decodeText(stderr)}`);
  return JSON.parse(decodeText(stdout)).nodes;
}

function sourceFiles(root: string, folder: string): string[] {
  return [...Deno.readDirSync(`${root}/${folder}`)].flatMap(({ name, isDirectory }) => {
    // The page's sources need packages that an install lacks, and declare nothing public.
    if (["commands", "viewer", "mod.ts"].includes(name)) return [];
    return isDirectory
      ? sourceFiles(root, `${folder}/${name}`)
      : name.endsWith(".ts")
      ? [`${folder}/${name}`]
      : [];
  });
}

/** Follows an import to the declaration. Undefined for a global or a type parameter. */
function definitionOf(modules: Record<string, DocNode>, file: string, name: string): Definition | undefined {
  const { symbols = [], imports = [] } = modules[file] ?? {};
  const imported = imports.find((each: DocNode) => each.importedName === name);
  if (imported) return definitionOf(modules, imported.src, imported.originalName ?? name);
  const symbol = symbols.find((each: DocNode) => each.name === name);
  const home = symbol?.declarations[0].location.filename;
  return symbol && (home === file ? { file, symbol } : definitionOf(modules, home, name));
}

function commentOf({ jsDoc }: DocNode): Pick<Documented, "doc" | "examples"> {
  const examples = (jsDoc?.tags ?? []).filter(({ kind }: DocNode) => kind === "example");
  return { doc: jsDoc?.doc?.trim() ?? "", examples: examples.map(({ doc }: DocNode) => doc.trim()) };
}

function shapeOf(
  { kind, def }: DocNode,
  name: string,
  isValue: boolean,
  printer: TypePrinter,
): Pick<Declaration, "signature" | "type" | "isCallable" | "members" | "bases"> {
  if (kind !== "class" && kind !== "interface") {
    const type = printer.type(kind === "function" ? def.returnType : def.tsType);
    const signature = kind === "function"
      ? `function ${name}${printer.call(def)}: ${type}`
      : kind === "variable"
      ? `const ${name}: ${type}`
      : `type ${name}${printer.typeParameters(def)} = ${type}`;
    return { signature, type, isCallable: kind === "function", members: null, bases: [] };
  }
  const bases: string[] = kind === "interface"
    ? (def.extends ?? []).map((base: DocNode) => printer.type(base))
    : def.extends
    ? [printer.reference(def.extends, def.superTypeParams)]
    : [];
  const members = printer.members(def).filter(({ node }) => isValue || !node.isStatic)
    .map(({ node, ...member }) => ({ ...commentOf(node), ...member }));
  const constructors = (isValue ? def.constructors ?? [] : []).filter((node: DocNode) => !isInternal(node))
    .map((
      node: DocNode,
    ) => ({
      ...commentOf(node),
      name: "constructor",
      signature: `constructor${printer.call(node)}`,
      type: "",
      isCallable: true,
    }));
  // A class that is exported only as a type cannot be constructed, which is what an interface says.
  const head = `${isValue ? "class" : "interface"} ${name}${printer.typeParameters(def)}`;
  return {
    signature: bases.length > 0 ? `${head} extends ${bases.join(", ")}` : head,
    type: "",
    isCallable: false,
    members: [...constructors, ...members],
    bases,
  };
}
