import type { AnyNode, AssignmentExpression, BinaryExpression, ImportDeclaration } from "acorn";
import * as library from "../../lib/mod.ts";
import { BEHAVIOUR } from "./operators.ts";
import { assignedNames, asVar, declaredNames, resultStatement } from "./rewrite.ts";
import type { Entry } from "./session.ts";
import {
  asksFor32Bits,
  comparatorOf,
  descendants,
  importedNames,
  importOptions,
  isLongInteger,
  isSimpleTarget,
  joinSite,
  namesBoundBy,
  namesDeclaredBy,
  negationSite,
  receiverOf,
  stringifiedBy,
  templateSite,
  withChildren,
} from "./tree.ts";

/** What the whole session says about each input's names. */
interface Context {
  /** Names that take more than one value, which a module allows only of a `var`. */
  readonly changing: ReadonlySet<string>;
  readonly keepsLastValue: boolean;
  /** What the script calls an export that the prompt's rules need. Asking for one imports it. */
  nameOf(exported: string): string;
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
  const needed = new Set<string>();
  const context: Context = {
    nameOf(exported) {
      const local = used.has(exported) ? `${exported}$$` : exported;
      needed.add(local === exported ? local : `${exported} as ${local}`);
      return local;
    },
    changing: new Set([...shadowed, ...redeclared, ...updated]),
    keepsLastValue: used.has("_") && !declared.includes("_"),
    folder,
  };
  if (context.keepsLastValue) assigned.add("_");
  const undeclared = [...assigned].filter((name) => !declared.includes(name) && !shadowed.includes(name));
  const texts = entries.flatMap((entry) => [errorText(entry), entryText(entry, context)]);
  const importList = [
    ...imported.map((name) => shadowed.includes(name) ? `${name} as ${name}$` : name),
    ...needed,
  ];
  return [
    "#!/usr/bin/env -S objscope run",
    ...importList.length > 0 ? [`import { ${importList.join(", ")} } from "objscope";`] : [],
    "",
    ...shadowed.map((name) => `var ${name} = ${name}$;`),
    ...undeclared.length > 0 ? [`var ${undeclared.join(", ")};`] : [],
    ...used.has("page") && !declared.includes("page") ? ["const page = show;"] : [],
    ...texts.filter(Boolean),
    "",
  ].join("\n");
}

/** The input that failed is not in the script, so an input that reads `_error` gets a copy of the error. */
function errorText({ program, lastError: error }: Entry): string {
  const reads = [...descendants(program)].some((node) =>
    node.type === "Identifier" && node.name === "_error"
  );
  if (!reads || error === undefined) return "";
  const literal = (value: unknown) =>
    Deno.inspect(value, { depth: 4, breakLength: Infinity, strAbbreviateSize: Infinity });
  if (!(error instanceof Error)) return `var _error = ${literal(error)};`;
  const fields = literal({ ...error, name: error.name });
  return `var _error = Object.assign(new Error(${JSON.stringify(error.message)}), ${fields});`;
}

/** Such an import is folded into the script's first. */
function isPlainLibraryImport(node: AnyNode): boolean {
  return node.type === "ImportDeclaration" && node.source.value === "objscope" &&
    importedNames(node).every(([local, exported]) => local === exported);
}

function entryText(entry: Entry, context: Context): string {
  const { program, typed, sites, hadValue, folder } = entry;
  const importBase = folder === context.folder ? undefined : folder;
  const result = hadValue ? resultStatement(program) : undefined;

  const emit = (node: AnyNode): string => {
    if (isLongInteger(node)) return `${typed.slice(node.start, node.end)}n`;
    // A loaded file's main guard was false, and would be true in the script.
    if (node.type === "MemberExpression" && typed.slice(node.start, node.end) === "import.meta.main") {
      return "false";
    }
    const compare = comparatorOf(node);
    if (compare && sites[compare.start]) {
      return withChildren(typed, node, (child) => child === compare ? givingNumber(child) : emit(child));
    }
    const joined = receiverOf(node, ["join"]);
    if (joined && node.type === "CallExpression" && sites[joinSite(node)]) {
      const texts = `(${emit(joined)}).map((item$) => ${context.nameOf("summaryOf")}(item$ ?? ""))`;
      return `${texts}.join(${node.arguments.map(emit).join(", ")})`;
    }
    if (node.type === "TemplateLiteral" || stringifiedBy(node)) {
      const isSummary = (child: AnyNode) =>
        child.start > node.start && child.type !== "TemplateElement" && sites[templateSite(child)];
      return withChildren(
        typed,
        node,
        (child) => isSummary(child) ? `${context.nameOf("summaryOf")}(${emit(child)})` : emit(child),
      );
    }
    if (node.type === "UnaryExpression" && node.operator === "~") {
      const isSpecial = sites[negationSite(node)] & BEHAVIOUR.special;
      if (isSpecial) return `${context.nameOf("calculate")}(${emit(node.argument)}, "^", -1)`;
    }
    const isOperation = node.type === "BinaryExpression" || node.type === "AssignmentExpression";
    if (!isOperation || !(sites[node.right.start] > BEHAVIOUR.plain)) return withChildren(typed, node, emit);
    if (node.type === "BinaryExpression") return operation(node, emit(node.left), node.operator);
    const { left } = node;
    const assignment = (target: string) =>
      `${target} = ${operation(node, target, node.operator.slice(0, -1))}`;
    if (
      isSimpleTarget(left) || left.type !== "MemberExpression" || left.property.type === "PrivateIdentifier"
    ) {
      return assignment(emit(left));
    }
    const key = left.computed ? emit(left.property) : `"${emit(left.property)}"`;
    const waits = [...descendants(node.right)].some(({ type }) => type === "AwaitExpression");
    const update = `(owner$, key$) => ${assignment("owner$[key$]")}`;
    return `${waits ? `await (async ${update})` : `(${update})`}(${emit(left.object)}, ${key})`;
  };

  /** Plain conversions serve only where every run of the operation needed the same ones. */
  const operation = (
    node: BinaryExpression | AssignmentExpression,
    left: string,
    operator: string,
  ): string => {
    const right = emit(node.right);
    const isAlwaysWidened = sites[node.right.start] === BEHAVIOUR.widened;
    const calculate = (...args: string[]) => `${context.nameOf("calculate")}(${args.join(", ")})`;
    if (asksFor32Bits(node)) return `Number(${calculate(left, '"&"', "0xffffffff")}) ${operator} 0`;
    if (!isAlwaysWidened) return calculate(left, `"${operator}"`, right);
    if (operator.endsWith("==")) return `${left} ${operator.slice(0, 2)} ${right}`;
    const widen = (operand: string) =>
      /^(0x[\da-f_]+|\d+)n?$/i.test(operand) ? operand.replace(/n?$/, "n") : `BigInt(${operand})`;
    return `${widen(left)} ${operator} ${widen(right)}`;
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
