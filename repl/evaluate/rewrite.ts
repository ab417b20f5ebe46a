import type { AnyNode, ExpressionStatement, Program } from "acorn";
import { isOperator, SEARCH_METHODS } from "./operators.ts";
import type { Parsed } from "./parse.ts";
import {
  asksFor32Bits,
  comparatorOf,
  descendants,
  importedNames,
  importOptions,
  isFunction,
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

/** The variable through which rewritten code reaches its `InputRuntime`. */
export const RUNTIME = "__prompt";

/** The functions that turn text into a number. */
const CONVERSION = /^(Number|(Number\.)?parse(Int|Float))$/;

/** The statement whose value is the input's. */
export function resultStatement(program: Program): ExpressionStatement | undefined {
  const last = program.body.findLast(({ type }) => type !== "EmptyStatement");
  return last?.type === "ExpressionStatement" ? last : undefined;
}

/** The names that outlive the input: those that it declares at its top, or with `var`. */
export function declaredNames(program: Program): string[] {
  const hoisted = [...descendants(program, (node) => !isFunction(node))].filter((node) =>
    node.type === "VariableDeclaration" && node.kind === "var"
  );
  return [...new Set([...program.body, ...hoisted])].flatMap(namesDeclaredBy);
}

/** The names that the input sets at its top with no declaration, as in `elf = openElf(path)`. */
export function assignedNames(program: Program): string[] {
  return program.body.flatMap((node) =>
    node.type === "ExpressionStatement" && node.expression.type === "AssignmentExpression" &&
      node.expression.operator === "="
      ? namesBoundBy(node.expression.left)
      : []
  );
}

/** A declaration's text with `var` for its `const`, `let` or `using`. */
export function asVar(text: string): string {
  return text.replace(/^(await\s+)?\w+/, "var");
}

/**
 * The input as the body of an async function of its runtime, which returns `[value]`.
 *
 * Variables are properties of the runtime's `scope`, reached through `with`. They can thus be declared again in any way,
 * and a `const process` or `const location` does not replace the global that the library and Deno use.
 * A `var` with an initializer inside `with` assigns to the property, so top-level declarations become `var`.
 * Every statement stays on its line, so that an error can say where it was thrown.
 */
export function rewrite({ program, code }: Parsed): string {
  const result = resultStatement(program);

  const source = ({ start, end }: AnyNode) => code.slice(start, end);
  const lineBreaks = (text: string) => text.replace(/[^\n]/g, "");
  const keepingLines = (node: AnyNode, text: string) =>
    text + lineBreaks(code.slice(node.start, node.end)).slice(lineBreaks(text).length);

  const emit = (node: AnyNode, inFunction: boolean): string => {
    const inner = inFunction || isFunction(node);
    const text = (child: AnyNode) => emit(child, inner);
    const plain = () => withChildren(code, node, text);
    const withBody = (body: AnyNode, wrap: (body: string) => string) =>
      withChildren(code, node, (child) => child === body ? wrap(text(child)) : text(child));
    const gap = (before: AnyNode, after: AnyNode) => lineBreaks(code.slice(before.end, after.start));
    const operate = (operator: string, left: string, right: AnyNode, breaks = "") => {
      if (asksFor32Bits(node)) return `${RUNTIME}.to32Bits(${left}, ${breaks}"${operator}", ${right.start})`;
      const hasBigintLiteral = right.type === "Literal" && right.bigint !== undefined;
      const operands = `${left}, ${breaks}${text(right)}, ${right.start}, ${hasBigintLiteral}`;
      return `${RUNTIME}.operators["${operator}"](${operands})`;
    };
    switch (node.type) {
      case "Literal":
        return isLongInteger(node) ? `${node.raw}n` : plain();
      case "UpdateExpression":
        return `${RUNTIME}.mayBeRounded("${node.operator}", ${plain()})`;
      case "UnaryExpression":
        if (node.operator === "+") return `${RUNTIME}.mayBeRounded("+", ${plain()})`;
        return node.operator === "~"
          ? `${RUNTIME}.operators["^"](${text(node.argument)}, -1, ${negationSite(node)})`
          : plain();
      case "BinaryExpression": {
        const { operator, left, right } = node;
        return isOperator(operator) ? operate(operator, text(left), right, gap(left, right)) : plain();
      }
      case "AssignmentExpression": {
        const { left, right } = node;
        const operator = node.operator.slice(0, -1);
        if (!isOperator(operator)) return plain();
        if (
          isSimpleTarget(left) || left.type !== "MemberExpression" ||
          left.property.type === "PrivateIdentifier"
        ) {
          return `${text(left)} = ${operate(operator, text(left), right, gap(left, right))}`;
        }
        // The object and the key are computed once. No other code runs between `place` and `held`.
        const key = left.computed ? `(${text(left.property)})` : `"${text(left.property)}"`;
        const value = operate(operator, `${RUNTIME}.held`, right, gap(left, right));
        return `${RUNTIME}.place(${text(left.object)}, ${key}).value = ${value}`;
      }
      case "TemplateLiteral":
        return withChildren(
          code,
          node,
          (child) =>
            child.type === "TemplateElement"
              ? text(child)
              : `${RUNTIME}.inTemplate((${text(child)}), ${templateSite(child)})`,
        );
      case "TaggedTemplateExpression":
        return withChildren(
          code,
          node,
          (child) => child === node.quasi ? withChildren(code, child, text) : text(child),
        );
      case "CallExpression": {
        const compare = comparatorOf(node);
        if (compare) return withBody(compare, (body) => `${RUNTIME}.comparator(${body}, ${compare.start})`);
        const { callee, arguments: [key, extra] } = node;
        const withReceiver = (receiver: AnyNode, wrap: (receiver: string) => string) =>
          withChildren(
            code,
            node,
            (child) =>
              child === callee
                ? withChildren(code, callee, (part) => part === receiver ? wrap(text(part)) : text(part))
                : text(child),
          );
        const [joined, sorted] = [receiverOf(node, ["join"]), receiverOf(node, ["sort", "toSorted"])];
        if (joined) return withReceiver(joined, (list) => `${RUNTIME}.inJoin((${list}), ${joinSite(node)})`);
        if (sorted && !key) return withReceiver(sorted, (list) => `${RUNTIME}.sortedAsText((${list}))`);
        if (stringifiedBy(node)) {
          return withBody(key, (value) => `${RUNTIME}.inTemplate((${value}), ${templateSite(key)})`);
        }
        if (key && key.type !== "SpreadElement" && !extra && source(callee) === "JSON.parse") {
          return withBody(key, (json) => `${RUNTIME}.beforeJsonParse(${json})`);
        }
        if (key && receiverOf(node, ["map"]) && CONVERSION.test(source(key))) {
          return withBody(key, (convert) => `${RUNTIME}.converted.bind(null, ${convert})`);
        }
        if (CONVERSION.test(source(callee))) {
          return keepingLines(node, `${RUNTIME}.converted(${[callee, ...node.arguments].map(text)})`);
        }
        const isSearch = callee.type === "MemberExpression" && !callee.computed &&
          callee.property.type === "Identifier" && SEARCH_METHODS.includes(callee.property.name) &&
          callee.object.type !== "Super" && key && key.type !== "SpreadElement" && !extra &&
          !code.slice(node.start, key.start).includes("?.");
        if (!isSearch) return plain();
        const method = `${gap(callee.object, key)}"${text(callee.property)}"`;
        return keepingLines(node, `${RUNTIME}.search(${text(callee.object)}, ${method}, ${text(key)})`);
      }
      case "SwitchStatement": {
        const hasNumbers = node.cases.some(({ test }) =>
          test?.type === "Literal" && typeof test.value === "number" && !isLongInteger(test)
        );
        return hasNumbers
          ? withBody(node.discriminant, (value) => `${RUNTIME}.switched((${value}))`)
          : plain();
      }
      case "AwaitExpression":
        return `await ${RUNTIME}.untilInterrupt(${text(node.argument)})`;
      case "ImportExpression":
        return RUNTIME + "." + plain();
      case "MetaProperty":
        return node.meta.name === "import" ? `${RUNTIME}.meta` : plain();
      case "ForStatement":
      case "ForInStatement":
      case "ForOfStatement":
      case "WhileStatement":
      case "DoWhileStatement":
        return withBody(node.body, (body) => `{ ${RUNTIME}.${inner ? "check" : "checkOwnLoop"}(); ${body} }`);
      case "FunctionDeclaration":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
        return withBody(
          node.body,
          (body) =>
            node.expression
              ? `${RUNTIME}.check() ?? (${body})`
              : body.replace(/^\{(\s*["']use strict["'];?)?/, `$&; ${RUNTIME}.check();`),
        );
      default:
        return plain();
    }
  };

  const emitTop = (node: AnyNode): string => {
    switch (node.type) {
      case "VariableDeclaration": {
        const resets = node.kind === "var" ? [] : node.declarations.filter(({ init }) => !init);
        const prefix = resets.map(({ id }) => `${namesBoundBy(id)} = undefined; `).join("");
        return prefix + asVar(emit(node, false));
      }
      case "ClassDeclaration":
        return node.id ? `var ${node.id.name} = ${emit(node, false)};` : "";
      case "ImportDeclaration": {
        const module = `${RUNTIME}.import(${node.source.raw}${importOptions(code, node)})`;
        return `${RUNTIME}.bind(await ${module}, ${JSON.stringify(importedNames(node))});`;
      }
      case "ExportNamedDeclaration":
      case "ExportDefaultDeclaration":
        return node.declaration && namesDeclaredBy(node).length > 0 ? emitTop(node.declaration) : ";";
      case "ExportAllDeclaration":
        return ";";
      default:
        return node === result ? `;return [(${emit(result.expression, false)})];` : emit(node, false);
    }
  };

  const functions = program.body.flatMap((node) => {
    const declaration = "declaration" in node && node.declaration || node;
    return declaration.type === "FunctionDeclaration" ? namesDeclaredBy(declaration) : [];
  });
  const published = functions.map((name) => `${RUNTIME}.scope.${name} = ${name};`).join("");
  const body = lineBreaks(code.slice(0, program.start)) +
    withChildren(code, program, (node) => keepingLines(node, emitTop(node)));
  // The inner constant spares each loop a search of the scope for the runtime.
  return `with (${RUNTIME}Outer.scope) { const ${RUNTIME} = ${RUNTIME}Outer; ${published}${body}\n}`;
}
