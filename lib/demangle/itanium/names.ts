// <encoding> and <name>: Itanium C++ ABI, sections 5.1.2 to 5.1.4 and 5.1.7 to 5.1.10.
import { parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import * as tables from "./tables.ts";
import { group, innermost, Node, primary, scoped, sequence, text } from "./tree.ts";
import {
  isParameterDeclaration,
  parseParameterDeclaration,
  parseParameters,
  parseTemplateArgument,
  parseTemplateParameter,
  parseType,
  withArguments,
} from "./types.ts";
import { isDigit, isLower, refuse } from "../reader.ts";

const STD = text("std");

/**
 * `role` decides whether a return type is shown. The function around a local name is printed without one,
 * since it would look like the return type of the local name.
 */
export function parseEncoding(parser: Parser, role: "whole" | "part" | "scope"): Node {
  parser.budget.enter();
  const first = parser.peek();
  const node = first === "T" || first === "G" ? parseSpecialName(parser) : parseEntity(parser, role);
  parser.budget.leave();
  return node;
}

function parseEntity(parser: Parser, role: string): Node {
  const name = parseName(parser);
  const { memberQualifiers, lacksReturnType } = parser;
  const next = parser.peek();
  if (next === ".") parser.beyondBinutils();
  if (next === "" || next === "E" || next === ".") {
    return memberQualifiers ? sequence(name, memberQualifiers) : name;
  }
  let attributes = "";
  if (parser.takeCode("Ua9enable_ifI")) {
    parser.beyondBinutils();
    parser.many(parseTemplateArgument);
    attributes = " [enable_if]";
  }
  const returnType = innermost(name).kind === "template" && !lacksReturnType ? parseType(parser) : undefined;
  const showsReturnType = role === "whole" || (role === "part" && name.kind !== "local");
  const node = new Node("encoding", name, showsReturnType ? returnType : undefined, parseParameters(parser));
  node.label = memberQualifiers + attributes;
  skipRequiresClause(parser);
  return node;
}

/** Constraints are long and tell a reader little, so they are read but not shown. */
export function skipRequiresClause(parser: Parser): void {
  if (!parser.take("Q")) return;
  parser.beyondBinutils();
  parseExpression(parser);
}

function parseSpecialName(parser: Parser): Node {
  const code = parser.slice(parser.text.startsWith("GT", parser.at) ? 3 : 2);
  let title;
  if ((title = tables.SPECIAL_OF_TYPE.get(code))) return sequence(`${title} for `, parseType(parser));
  if ((title = tables.SPECIAL_OF_NAME.get(code))) return sequence(`${title} for `, parseName(parser));
  const target = (kind: string) => sequence(kind, parseEncoding(parser, "part"));
  if ((title = tables.SPECIAL_OF_ENCODING.get(code))) return target(`${title} for `);
  switch (code) {
    case "Th":
    case "Tv":
      skipCallOffset(parser, code[1]);
      return target(code === "Th" ? "non-virtual thunk to " : "virtual thunk to ");
    case "Tc":
      skipCallOffset(parser, parser.next());
      skipCallOffset(parser, parser.next());
      return target("covariant return thunk to ");
    case "TC": {
      const derived = parseType(parser);
      parser.ordinal();
      return sequence("construction vtable for ", parseType(parser), "-in-", derived);
    }
    case "TA":
      return sequence("template parameter object for ", parseTemplateArgument(parser));
    case "GR": {
      const name = parseName(parser);
      if (parser.text.endsWith("_") && parser.peek() !== "") parser.beyondBinutils();
      const number = parser.peek() === "" ? 0 : parser.sequenceId();
      return sequence(`reference temporary #${number} for `, name);
    }
    case "GI":
      return text(`initializer for module ${parseModule(parser)?.text ?? refuse()}`);
  }
  return refuse();
}

function skipCallOffset(parser: Parser, kind: string): void {
  for (let count = kind === "h" ? 1 : kind === "v" ? 2 : refuse(); count > 0; count--) {
    parser.take("n");
    parser.ordinal();
  }
}

export function parseName(parser: Parser): Node {
  if (parser.take("N")) return parseNestedName(parser);
  if (parser.take("Z")) return parseLocalName(parser);
  let scope: Node | undefined;
  if (parser.peek() === "S" && parser.peek(1) === "t") {
    parser.at += 2;
    scope = STD;
  }
  let name = parser.peek() === "S" ? parseSubstitution(parser) : undefined;
  const isNew = !name || isModule(name);
  if (isNew) name = parseUnqualifiedName(parser, scope, name);
  else parser.lacksReturnType = false;
  if (parser.peek() === "I") name = withArguments(parser, isNew ? parser.remember(name!) : name!);
  parser.memberQualifiers = "";
  return name!;
}

function parseNestedName(parser: Parser): Node {
  let qualifiers = "";
  if (parser.take("H")) parser.beyondBinutils();
  if (parser.take("r")) qualifiers = " restrict";
  if (parser.take("V")) qualifiers = " volatile" + qualifiers;
  if (parser.take("K")) qualifiers = " const" + qualifiers;
  if (parser.take("R")) qualifiers += " &";
  else if (parser.take("O")) qualifiers += " &&";
  const name = parsePrefix(parser, true);
  parser.memberQualifiers = qualifiers;
  return name;
}

/** Reads the components of a nested name, up to and including the closing `E`. */
export function parsePrefix(parser: Parser, isSubstitutable: boolean): Node {
  let name: Node | undefined;
  for (;;) {
    const next = parser.peek();
    if (next === "I") {
      name = withArguments(parser, name ?? refuse());
    } else if (next === "S") {
      const known = parseSubstitution(parser, true);
      if (!isModule(known)) {
        name = name ? refuse() : known;
        parser.lacksReturnType = false;
        continue;
      }
      name = parseUnqualifiedName(parser, name, known);
    } else if (next === "M") {
      // Marks the data member whose initializer holds a closure.
      parser.at++;
      continue;
    } else if (next === "T") {
      name = name ? refuse() : parseTemplateParameter(parser);
    } else if (next === "D" && (parser.peek(1) === "t" || parser.peek(1) === "T")) {
      name = name ? refuse() : parseType(parser);
    } else {
      name = parseUnqualifiedName(parser, name);
    }
    if (parser.take("E")) return name;
    if (isSubstitutable) parser.remember(name);
  }
}

function parseLocalName(parser: Parser): Node {
  let scope = parseEncoding(parser, "scope");
  parser.expect("E");
  let name;
  if (parser.take("s")) {
    name = text("string literal");
    parser.memberQualifiers = "";
  } else {
    if (parser.take("d")) scope = sequence(scope, `::{default arg#${parser.ordinal() + 1}}`);
    parser.budget.enter();
    name = parseName(parser);
    parser.budget.leave();
  }
  if (name.label !== "unnamed") skipDiscriminator(parser);
  return new Node("local", name, scope);
}

function skipDiscriminator(parser: Parser): void {
  if (parser.peek() !== "_") return;
  // A reference temporary's name ends in a bare underscore.
  if (parser.peek(1) === "" && !parser.dialect.binutilsOnly) return;
  parser.at++;
  const isLong = parser.take("_");
  if (parser.decimal() >= 10 && isLong) parser.expect("_");
}

export function parseUnqualifiedName(parser: Parser, scope?: Node, module?: Node): Node {
  if (parser.peek() === "W") module = parseModule(parser, module);
  let name = isDigit(parser.peek()) ? parseSourceName(parser) : parseOtherName(parser);
  if (module) name = sequence(name, "@", module);
  name = withTags(parser, name);
  return scope ? scoped(scope, name) : name;
}

function withTags(parser: Parser, name: Node): Node {
  while (parser.take("B")) {
    const tag = `[abi:${parser.identifier()}]`;
    name = name.kind === "text" ? text(name.text + tag) : sequence(name, tag);
  }
  return name;
}

export function parseSourceName(parser: Parser): Node {
  parser.lacksReturnType = false;
  return primary(text(parser.className = parser.identifier()));
}

function parseOtherName(parser: Parser): Node {
  if (isLower(parser.peek())) return parseOperatorName(parser);
  switch (parser.next()) {
    case "C": {
      const isInherited = parser.take("I");
      if (!"12345".includes(parser.next())) refuse();
      if (isInherited) parseType(parser);
      parser.lacksReturnType = true;
      return text(parser.className || refuse());
    }
    case "D":
      if (parser.take("C")) return sequence("[", group("list", parser.many(parseSourceName)), "]");
      if (!"01245".includes(parser.next())) refuse();
      parser.lacksReturnType = true;
      return text("~" + (parser.className || refuse()));
    case "L": {
      const name = isLower(parser.peek())
        ? (parser.beyondBinutils(), parseOperatorName(parser))
        : parseSourceName(parser);
      skipDiscriminator(parser);
      return name;
    }
    case "F":
      parser.beyondBinutils();
      return sequence(
        isDigit(parser.peek()) ? parseSourceName(parser) : parseOperatorName(parser),
        "[friend]",
      );
    case "U": {
      const name = parser.take("t") ? text(`{unnamed type#${parser.ordinal() + 1}}`) : parseClosure(parser);
      // binutils counts an unnamed type twice, and so misreads the substitutions after it.
      if (name.kind === "text" && parser.dialect.binutilsOnly) parser.remember(name);
      name.label = "unnamed";
      parser.lacksReturnType = false;
      return name;
    }
  }
  return refuse();
}

function parseClosure(parser: Parser): Node {
  parser.expect("l");
  const declarations = [];
  while (isParameterDeclaration(parser)) declarations.push(parseParameterDeclaration(parser));
  skipRequiresClause(parser);
  const parameters = group("list", parseParameters(parser));
  skipRequiresClause(parser);
  parser.expect("E");
  return sequence("{lambda", group("closure", declarations, parameters), `#${parser.ordinal() + 1}}`);
}

function parseOperatorName(parser: Parser): Node {
  parser.takeCode("on");
  const code = parser.slice(2);
  if (code === "cv") {
    const { inConversionType: outer, parameterCount } = parser;
    parser.inConversionType = true;
    const type = parseType(parser);
    if (
      type.kind === "template" && type.child!.kind !== "parameter" && parser.parameterCount > parameterCount
    ) parser.beyondBinutils();
    parser.inConversionType = outer;
    parser.lacksReturnType = true;
    return new Node("conversion", type);
  }
  parser.lacksReturnType = false;
  if (code === "li") return text(`operator"" ${parser.identifier()}`);
  if (code[0] === "v" && isDigit(code[1])) return text(`operator ${parser.identifier()}`);
  return text(tables.OPERATOR_NAMES.get(code) ?? refuse());
}

function parseModule(parser: Parser, module?: Node): Node | undefined {
  while (parser.take("W")) {
    const separator = parser.take("P") ? ":" : module ? "." : "";
    module = parser.remember(text((module?.text ?? "") + separator + parser.identifier()));
    module.label = "module";
  }
  return module;
}

export function isModule(node: Node): boolean {
  return node.label === "module";
}

export function parseSubstitution(parser: Parser, isPrefix = false): Node {
  parser.at++;
  if (!isLower(parser.peek())) return parser.substitutions[parser.sequenceId()] ?? refuse();
  if (parser.take("t")) return STD;
  const { short, full, constructorName } = tables.ABBREVIATIONS.get(parser.next()) ?? refuse();
  parser.className = constructorName;
  // A constructor or destructor gets the full class name, since `std::string::basic_string` would not look
  // like a constructor.
  const isFull = parser.dialect.verbose || (isPrefix && (parser.peek() === "C" || parser.peek() === "D"));
  const name = text(isFull ? full : short);
  return parser.peek() === "B" ? parser.remember(withTags(parser, name)) : name;
}
