import type { AnyNode, ExpressionStatement, Program } from "acorn";
import { OPERATORS, SEARCH_METHODS } from "./operators.ts";
import type { Parsed } from "./parse.ts";
import {
  comparatorOf,
  descendants,
  importedNames,
  importOptions,
  isFunction,
  isLongInteger,
  namesBoundBy,
  namesDeclaredBy,
  withChildren,
} from "./tree.ts";

/** The variable through which rewritten code reaches its `InputRuntime`. */
export const RUNTIME = "__prompt";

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
 */
export function rewrite({ program, code }: Parsed): string {
  const result = resultStatement(program);

  const emit = (node: AnyNode, inFunction: boolean): string => {
    const inner = inFunction || isFunction(node);
    const text = (child: AnyNode) => emit(child, inner);
    const plain = () => withChildren(code, node, text);
    const withBody = (body: AnyNode, wrap: (body: string) => string) =>
      withChildren(code, node, (child) => child === body ? wrap(text(child)) : text(child));
    const operate = (operator: string, left: AnyNode, right: AnyNode) =>
      `${RUNTIME}.operators["${operator}"](${text(left)}, ${text(right)}, ${right.start})`;
    switch (node.type) {
      case "Literal":
        return isLongInteger(node) ? `${node.raw}n` : plain();
      case "BinaryExpression":
        return OPERATORS.includes(node.operator) ? operate(node.operator, node.left, node.right) : plain();
      case "AssignmentExpression": {
        const operator = node.operator.slice(0, -1);
        const isSimple = OPERATORS.includes(operator) && node.left.type === "Identifier";
        return isSimple ? `${text(node.left)} = ${operate(operator, node.left, node.right)}` : plain();
      }
      case "CallExpression": {
        const compare = comparatorOf(node);
        if (compare) return withBody(compare, (body) => `${RUNTIME}.comparator(${body}, ${compare.start})`);
        const { callee, arguments: [key, extra] } = node;
        const isSearch = callee.type === "MemberExpression" && !callee.computed &&
          callee.property.type === "Identifier" && SEARCH_METHODS.includes(callee.property.name) &&
          callee.object.type !== "Super" && key && key.type !== "SpreadElement" && !extra &&
          !code.slice(node.start, key.start).includes("?.");
        if (!isSearch) return plain();
        return `${RUNTIME}.search(${text(callee.object)}, "${text(callee.property)}", ${text(key)})`;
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
  // The inner constant spares each loop a search of the scope for the runtime.
  return `with (${RUNTIME}Outer.scope) { const ${RUNTIME} = ${RUNTIME}Outer; ${published}\n${
    withChildren(code, program, emitTop)
  }\n}`;
}
