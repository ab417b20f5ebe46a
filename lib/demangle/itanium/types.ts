// <type> and <template-args>: Itanium C++ ABI, section 5.1.5.
import { parseExpression, parseLiteral } from "./expressions.ts";
import { isModule, parseName, parseSourceName, parseSubstitution, skipRequiresClause } from "./names.ts";
import type { Parser } from "./parser.ts";
import { BUILTIN_TYPES } from "./tables.ts";
import { group, labelled, Node, sequence, text } from "./tree.ts";
import { isDigit, refuse } from "../reader.ts";

const BUILTINS = new Map([...BUILTIN_TYPES].map(([code, name]) => [code, text(name)]));
const VOID = BUILTINS.get("v");
const QUALIFIERS: Record<string, string> = { r: " restrict", V: " volatile", K: " const" };

export function parseType(parser: Parser): Node {
  parser.budget.enter();
  const type = parseTypeAt(parser, parser.peek());
  parser.budget.leave();
  return type;
}

function parseTypeAt(parser: Parser, first: string): Node {
  switch (first) {
    case "N":
    case "Z":
      return parser.remember(parseName(parser));
    case "S":
      return parseSubstitutedType(parser);
    case "P":
      return parseModified(parser, "modifier", "*");
    case "R":
      return parseModified(parser, "reference", "&");
    case "K":
    case "V":
    case "r":
      return parser.remember(parseQualifiedType(parser));
    case "O":
      return parseModified(parser, "reference", "&&");
    case "T":
      return parseParameterType(parser);
    case "F":
      return parser.remember(parseFunctionType(parser, []));
    case "D":
      return parseExtendedType(parser);
  }
  const builtin = BUILTINS.get(first);
  if (!builtin) return parseRareType(parser, first);
  parser.at++;
  return builtin;
}

function parseRareType(parser: Parser, first: string): Node {
  if (first === "C") return parseModified(parser, "modifier", " _Complex");
  if (first === "G") return parseModified(parser, "modifier", " _Imaginary");
  if (parser.take("A")) {
    const bound = parseDimension(parser);
    return parser.remember(new Node("array", parseType(parser), bound));
  }
  if (parser.take("M")) {
    const owner = sequence(" ", parseType(parser), "::*");
    return parser.remember(new Node("modifier", parseType(parser), owner));
  }
  if (first === "u" || (first === "U" && isDigit(parser.peek(1)))) {
    parser.at++;
    const name = parseSourceName(parser);
    if (first === "u") {
      if (parser.peek() !== "I") return parser.remember(name);
      // A type trait that is built into the compiler, such as __remove_cv(T).
      parser.beyondBinutils();
      return parser.remember(sequence(name, "(", group("list", withArguments(parser, name).items), ")"));
    }
    const qualifier = sequence(" ", parser.peek() === "I" ? withArguments(parser, name) : name);
    return parser.remember(new Node("modifier", parseType(parser), qualifier));
  }
  return isDigit(first) || first === "W" || first === "L" || first === "U"
    ? parser.remember(parseName(parser))
    : refuse();
}

function parseModified(parser: Parser, kind: "modifier" | "reference", label: string): Node {
  parser.at++;
  return parser.remember(labelled(kind, parseType(parser), label));
}

function parseDimension(parser: Parser): Node {
  if (parser.peek() === "_" || isDigit(parser.peek())) return text(parser.until("_"));
  const bound = parseExpression(parser);
  parser.expect("_");
  return bound;
}

function parseSubstitutedType(parser: Parser): Node {
  if (parser.peek(1) === "t") return parser.remember(parseName(parser));
  const start = parser.at;
  const known = parseSubstitution(parser);
  if (isModule(known)) {
    parser.at = start;
    return parser.remember(parseName(parser));
  }
  return parser.peek() === "I" ? parser.remember(withArguments(parser, known)) : known;
}

function parseQualifiedType(parser: Parser): Node {
  const labels: string[] = [];
  for (let next; (next = parser.peek()) === "K" || next === "V" || next === "r"; parser.at++) {
    if (labels.unshift(QUALIFIERS[next]) > 3) refuse();
  }
  // Qualifiers on a function type apply to `this`, and the type without them is not a substitution candidate.
  if (parser.peek() === "F" || isFunctionPrefix(parser)) return parseFunctionType(parser, labels);
  let type = parseType(parser);
  for (const label of labels) type = labelled("qualifier", type, label);
  return type;
}

function isFunctionPrefix(parser: Parser): boolean {
  return parser.peek() === "D" && "oOwx".includes(parser.peek(1) || "?");
}

function parseFunctionType(parser: Parser, suffixes: (Node | string)[]): Node {
  if (parser.takeCode("Do")) suffixes.unshift(" noexcept");
  else if (parser.takeCode("DO")) {
    suffixes.unshift(" noexcept(", group("list", parser.many(parseExpression)), ")");
  } else if (parser.takeCode("Dw")) suffixes.unshift(" throw(", group("list", parser.many(parseType)), ")");
  if (parser.takeCode("Dx")) suffixes.unshift(" transaction_safe");
  parser.expect("F");
  parser.take("Y");
  const returnType = parseType(parser);
  const parameters = parseParameters(parser);
  if (parser.take("R")) suffixes.push(" &");
  else if (parser.take("O")) suffixes.push(" &&");
  parser.expect("E");
  return new Node("function", returnType, sequence(...suffixes), parameters);
}

export function parseParameters(parser: Parser): Node[] {
  const types: Node[] = [];
  for (;;) {
    types.push(parseType(parser));
    const next = parser.peek();
    if (next === "" || next === "E" || next === "." || next === "Q") break;
    if ((next === "R" || next === "O") && parser.peek(1) === "E") break;
  }
  if (types.length === 1 && types[0] === VOID) types.pop();
  return types;
}

function parseExtendedType(parser: Parser): Node {
  if (isFunctionPrefix(parser)) return parser.remember(parseFunctionType(parser, []));
  const code = parser.slice(2);
  switch (code) {
    case "Dp":
      return parser.remember(new Node("expansion", parseType(parser)));
    case "Dt":
    case "DT": {
      const expression = parseExpression(parser);
      parser.expect("E");
      return parser.remember(sequence("decltype (", expression, ")"));
    }
    case "Dv": {
      parser.take("_");
      const suffix = sequence(" __vector(", parseDimension(parser), ")");
      return parser.remember(new Node("modifier", parseType(parser), suffix));
    }
    case "DF": {
      const bits = parser.decimal();
      if (bits === 16 && parser.take("b")) return text("std::bfloat16_t");
      return text(`_Float${bits}${parser.take("x") ? "x" : parser.take("_") ? "" : refuse()}`);
    }
    case "DB":
    case "DU":
      parser.beyondBinutils();
      return parser.remember(
        sequence(code === "DU" ? "unsigned _BitInt(" : "_BitInt(", parseDimension(parser), ")"),
      );
    case "Dn":
      parser.quirksMet.add("nullptr-is-remembered");
      if (parser.quirk === "nullptr-is-remembered") parser.remember(BUILTINS.get(code)!);
      break;
    case "Dk":
    case "DK":
      parser.beyondBinutils();
      return parser.remember(sequence(parseName(parser), code === "Dk" ? " auto" : " decltype(auto)"));
  }
  return BUILTINS.get(code) ?? refuse();
}

export function parseTemplateParameter(parser: Parser): Node {
  parser.at++;
  // `TL` gives the parameter's template level too. It occurs only in constraints and in the template heads of
  // closures.
  if (parser.take("L")) {
    parser.beyondBinutils();
    parser.ordinal();
  }
  parser.parameterCount++;
  const node = new Node("parameter");
  node.index = parser.ordinal();
  return node;
}

function parseParameterType(parser: Parser): Node {
  const keyword = "sue".indexOf(parser.peek(1) || "?");
  if (keyword >= 0) {
    parser.beyondBinutils();
    parser.at += 2;
    return parser.remember(sequence(["struct ", "union ", "enum "][keyword], parseName(parser)));
  }
  const parameter = parser.remember(parseTemplateParameter(parser));
  if (parser.peek() !== "I") return parameter;
  const { at, substitutions: { length } } = parser;
  const instance = withArguments(parser, parameter);
  // In `operator T<int>` the arguments are the operator's own, unless a second list follows.
  if (!parser.inConversionType || parser.peek() === "I") return parser.remember(instance);
  parser.at = at;
  parser.substitutions.length = length;
  return parameter;
}

/** Reads the template arguments that follow, and returns `name` with those arguments. */
export function withArguments(parser: Parser, name: Node): Node {
  const { className, lacksReturnType } = parser;
  const items: Node[] = [];
  for (parser.at++; !parser.take("E");) {
    items.push(parseTemplateArgument(parser));
    skipRequiresClause(parser);
  }
  parser.className = className;
  parser.lacksReturnType = lacksReturnType;
  return new Node("template", name, undefined, items);
}

export function parseTemplateArgument(parser: Parser): Node {
  switch (parser.peek()) {
    case "L":
      return parseLiteral(parser);
    case "X": {
      parser.at++;
      const expression = parseExpression(parser);
      parser.expect("E");
      return expression;
    }
    // Old gcc wrote a pack with I.
    case "I":
    case "J": {
      parser.budget.enter();
      const { items } = withArguments(parser, VOID!);
      parser.budget.leave();
      return group("pack", items);
    }
    case "T":
      if (!isParameterDeclaration(parser)) break;
      parser.beyondBinutils();
      parseParameterDeclaration(parser);
      return isParameterDeclaration(parser) ? refuse() : parseTemplateArgument(parser);
  }
  return parseType(parser);
}

export function isParameterDeclaration(parser: Parser): boolean {
  return parser.peek() === "T" && "ykntp".includes(parser.peek(1) || "?");
}

/**
 * Reads a <template-param-decl>, which has no name. The node's `label` is the stem from which the printer
 * makes up a name for the parameter.
 */
export function parseParameterDeclaration(parser: Parser): Node {
  if (!isParameterDeclaration(parser)) refuse();
  parser.budget.enter();
  const kind = parser.slice(2)[1];
  let node;
  if (kind === "p") {
    const element = parseParameterDeclaration(parser);
    node = sequence(element, "...");
    node.label = element.label;
  } else if (kind === "t") {
    const head = [];
    for (; !parser.take("E"); skipRequiresClause(parser)) head.push(parseParameterDeclaration(parser));
    node = sequence("template<", group("list", head), "> class");
    node.label = "$TT";
  } else {
    if (kind === "k") parser.beyondBinutils();
    node = sequence(kind === "y" ? "typename" : kind === "n" ? parseType(parser) : parseName(parser));
    node.label = kind === "n" ? "$N" : "$T";
  }
  parser.budget.leave();
  return node;
}
