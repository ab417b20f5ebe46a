import type { AnyNode, ImportDeclaration } from "acorn";
import * as library from "../../lib/mod.ts";
import { assignedNames, asVar, declaredNames, resultStatement } from "./rewrite.ts";
import type { Entry } from "./session.ts";
import {
  comparatorOf,
  descendants,
  importedNames,
  importOptions,
  isLongInteger,
  namesBoundBy,
  namesDeclaredBy,
  withChildren,
} from "./tree.ts";

/** What the whole session says about each input's names. */
interface Context {
  /** Names that take more than one value, which a module allows only of a `var`. */
  readonly changing: ReadonlySet<string>;
  readonly keepsLastValue: boolean;
  /** Where the script will lie. */
  readonly folder: string;
}

/** A script that does what the inputs did, and prints what they printed, without the prompt's leniency. */
export function scriptOf(allEntries: readonly Entry[], folder: string): string {
  const entries = allEntries.filter(({ code }) => !/^\s*help\b\s*(\(|$)/.test(code));
  const nodes = entries.flatMap(({ program }) => [...descendants(program)]);
  const used = new Set(nodes.flatMap((node) => node.type === "Identifier" ? [node.name] : []));
  if (used.has("page") || entries.some(({ hadValue }) => hadValue)) used.add("show");
  const plainImports = nodes.filter(isPlainLibraryImport).flatMap(namesDeclaredBy);
  const declared = entries.flatMap(({ program }) =>
    declaredNames({ ...program, body: program.body.filter((node) => !isPlainLibraryImport(node)) })
  );
  const assigned = new Set(entries.flatMap(({ program }) => assignedNames(program)));
  const updated = nodes.flatMap((node) =>
    node.type === "AssignmentExpression"
      ? namesBoundBy(node.left)
      : node.type === "UpdateExpression" && node.argument.type === "Identifier"
      ? [node.argument.name]
      : []
  );
  const imported = Object.keys(library).filter((name) => used.has(name) || plainImports.includes(name));
  const shadowed = imported.filter((name) => declared.includes(name) || assigned.has(name));
  const redeclared = declared.filter((name, index) => declared.indexOf(name) !== index);
  const context = {
    changing: new Set([...shadowed, ...redeclared, ...updated]),
    keepsLastValue: used.has("_") && !declared.includes("_"),
    folder,
  };
  if (context.keepsLastValue) assigned.add("_");
  const undeclared = [...assigned].filter((name) => !declared.includes(name) && !shadowed.includes(name));
  const importList = imported.map((name) => shadowed.includes(name) ? `${name} as ${name}$` : name);
  return [
    "#!/usr/bin/env -S objscope run",
    ...imported.length > 0 ? [`import { ${importList.join(", ")} } from "objscope";`] : [],
    "",
    ...shadowed.map((name) => `var ${name} = ${name}$;`),
    ...undeclared.length > 0 ? [`var ${undeclared.join(", ")};`] : [],
    ...used.has("page") && !declared.includes("page") ? ["const page = show;"] : [],
    ...entries.map((entry) => entryText(entry, context)).filter(Boolean),
    "",
  ].join("\n");
}

/** Such an import is folded into the script's first. */
function isPlainLibraryImport(node: AnyNode): boolean {
  return node.type === "ImportDeclaration" && node.source.value === "objscope" &&
    importedNames(node).every(([local, exported]) => local === exported);
}

function entryText({ program, typed, mixedSites, hadValue, folder }: Entry, context: Context): string {
  const importBase = folder === context.folder ? undefined : folder;
  const result = hadValue ? resultStatement(program) : undefined;

  const emit = (node: AnyNode): string => {
    if (isLongInteger(node)) return `${typed.slice(node.start, node.end)}n`;
    // A loaded file's main guard was false, and would be true in the script.
    if (node.type === "MemberExpression" && typed.slice(node.start, node.end) === "import.meta.main") {
      return "false";
    }
    const compare = comparatorOf(node);
    if (compare && mixedSites.has(compare.start)) {
      return withChildren(typed, node, (child) => child === compare ? givingNumber(child) : emit(child));
    }
    const isOperation = node.type === "BinaryExpression" || node.type === "AssignmentExpression";
    if (!isOperation || !mixedSites.has(node.right.start)) return withChildren(typed, node, emit);
    if (node.operator.endsWith("==")) {
      return `${emit(node.left)} ${node.operator.slice(0, 2)} ${emit(node.right)}`;
    }
    const widen = (operand: AnyNode) =>
      operand.type === "Literal" && /^(0x[\da-f_]+|\d+)n?$/i.test(operand.raw!)
        ? operand.raw!.replace(/n?$/, "n")
        : `BigInt(${emit(operand)})`;
    return node.type === "BinaryExpression"
      ? `${widen(node.left)} ${node.operator} ${widen(node.right)}`
      : `${emit(node.left)} = ${widen(node.left)} ${node.operator.slice(0, -1)} ${widen(node.right)}`;
  };

  const givingNumber = (compare: AnyNode): string =>
    compare.type === "ArrowFunctionExpression" && compare.expression
      ? withChildren(
        typed,
        compare,
        (child) => child === compare.body ? `Number(${emit(child)})` : emit(child),
      )
      : `(...pair) => Number((${emit(compare)})(...pair))`;

  const emitTop = (node: AnyNode): string => {
    const names = namesDeclaredBy(node);
    const isChanging = names.some((name) => context.changing.has(name));
    switch (node.type) {
      case "ImportDeclaration":
        return isPlainLibraryImport(node) ? "" : importText(typed, node, isChanging, importBase);
      case "ExportNamedDeclaration":
      case "ExportDefaultDeclaration":
        return node.declaration && names.length > 0 ? emitTop(node.declaration) : "";
      case "VariableDeclaration":
        return isChanging ? asVar(emit(node)) : emit(node);
      case "FunctionDeclaration":
      case "ClassDeclaration":
        return isChanging ? `var ${names[0]} = ${emit(node)};` : emit(node);
    }
    if (node !== result) return emit(node);
    return withChildren(typed, node, (value) => {
      const text = value.type === "SequenceExpression" ? `(${emit(value)})` : emit(value);
      return `show(${context.keepsLastValue ? "_ = " : ""}${text})`;
    });
  };

  const text = (typed.slice(0, program.start) + withChildren(typed, program, emitTop)).trim();
  // Without semicolons, one input could run into the next.
  const start = /^[([`+/-]/.test(text) && !/^\/[/*]/.test(text) ? ";" : "";
  return text === "" || /[;}]$|\/\/.*$/.test(text) ? start + text : `${start}${text};`;
}

function importText(
  typed: string,
  node: ImportDeclaration,
  isChanging: boolean,
  importBase?: string,
): string {
  const specifier = String(node.source.value);
  const isMoved = importBase !== undefined && /^\.\.?\//.test(specifier);
  const source = JSON.stringify(isMoved ? `${importBase}/${specifier.replace(/^\.\//, "")}` : specifier);
  if (!isChanging) {
    return typed.slice(node.start, node.source.start) + source + typed.slice(node.source.end, node.end);
  }
  const module = `await import(${source}${importOptions(typed, node)})`;
  return importedNames(node).map(([local, exported]) =>
    `var ${local} = ${exported === "*" ? module : `(${module})[${JSON.stringify(exported)}]`};`
  ).join("\n");
}
