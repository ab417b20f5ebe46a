// <expression>: Itanium C++ ABI, section 5.1.6.
import { parseEncoding, parseName, parsePrefix, parseSourceName, parseUnqualifiedName } from "./names.ts";
import type { Parser } from "./parser.ts";
import { CASTS, INFIX_OPERATORS, INTEGER_SUFFIXES, PREFIX_OPERATORS } from "./tables.ts";
import { group, Node, operand, primary, sequence, text } from "./tree.ts";
import { parseTemplateArgument, parseTemplateParameter, parseType, withArguments } from "./types.ts";
import { isDigit, isLower, refuse } from "../reader.ts";

export function parseExpression(parser: Parser): Node {
  parser.budget.enter();
  const first = parser.peek();
  let node;
  if (first === "L") node = parseLiteral(parser);
  else if (first === "T") node = parseTemplateParameter(parser);
  else if (isDigit(first) || parser.text.startsWith("on", parser.at)) node = parseUnresolvedName(parser);
  else if (parser.take("u")) {
    node = sequence(parseSourceName(parser), "(", list(parser, parseTemplateArgument), ")");
  } else node = parseOperation(parser, parser.slice(2));
  parser.budget.leave();
  return node;
}

function parseOperand(parser: Parser): Node {
  return operand(parseExpression(parser));
}

function list(parser: Parser, item = parseExpression, end = "E"): Node {
  return group("list", parser.many(item, end));
}

function parseOperation(parser: Parser, code: string): Node {
  switch (code) {
    case "sr":
      return parseScopedName(parser);
    case "fp":
      return parseFunctionParameter(parser);
    case "cl": {
      const callee = parseExpression(parser);
      const name = callee.kind !== "encoding"
        ? callee
        : callee.label
        ? sequence(callee.child!, callee.label)
        : callee.child!;
      return sequence(operand(name), "(", list(parser), ")");
    }
    case "dt":
    case "pt":
      return sequence(parseOperand(parser), code === "dt" ? "." : "->", operand(parseMember(parser)));
    case "ix":
      return sequence(parseOperand(parser), "[", parseExpression(parser), "]");
    case "qu":
      return sequence(parseOperand(parser), "?", parseOperand(parser), " : ", parseOperand(parser));
    case "cv": {
      const type = parseType(parser);
      return sequence("(", type, ")", parser.take("_") ? operand(list(parser)) : parseOperand(parser));
    }
    case "il":
    case "tl":
      return primary(sequence(code === "tl" ? parseType(parser) : "", "{", list(parser), "}"));
    case "di":
    case "dx":
    case "dX":
      return parseDesignated(parser, code);
    case "nw":
    case "na":
      return parseNew(parser);
    case "gs":
      return sequence("::", parseExpression(parser));
    case "st":
      return sequence("sizeof (", parseType(parser), ")");
    case "at":
      // binutils reads the type as an expression.
      return parser.dialect.binutilsOnly
        ? sequence("alignof ", parseOperand(parser))
        : sequence("alignof (", parseType(parser), ")");
    case "ti":
    case "te":
    case "nx":
      parser.beyondBinutils();
      return sequence(
        code === "nx" ? "noexcept(" : "typeid(",
        (code === "ti" ? parseType : parseExpression)(parser),
        ")",
      );
    case "tr":
      return text("throw");
    case "sp":
      return new Node("expansion", parseExpression(parser));
    case "sZ":
      // The length of a function parameter pack is not in the name; binutils says 0.
      if (parser.peek() === "f" && !parser.dialect.binutilsOnly) {
        return sequence("sizeof...(", parseExpression(parser), ")");
      }
      return group("count", [new Node("expansion", parseExpression(parser))]);
    case "sP":
      return group("count", parser.many(parseTemplateArgument));
    case "fL":
      if (!isDigit(parser.peek())) return parseFold(parser, code);
      // A parameter of an enclosing function.
      parser.beyondBinutils();
      parser.decimal();
      parser.expect("p");
      return parseFunctionParameter(parser);
    case "fl":
    case "fr":
    case "fR":
      return parseFold(parser, code);
    case "dn":
      parser.beyondBinutils();
      return sequence("~", isDigit(parser.peek()) ? parseUnresolvedName(parser) : parseType(parser));
    case "rq":
    case "rQ":
      return parseRequires(parser, code);
    case "so":
      return parseSubobject(parser);
    case "ad": {
      const target = parseExpression(parser);
      const isMember = target.kind === "encoding" && !target.label && target.child!.isPrimary &&
        target.child!.text?.includes("::") !== false;
      return sequence("&", isMember ? target.child! : operand(target));
    }
    case "pp":
    case "mm":
      if (!parser.take("_")) return sequence(parseOperand(parser), PREFIX_OPERATORS.get(code)!);
  }
  let symbol;
  if ((symbol = PREFIX_OPERATORS.get(code))) return sequence(symbol, parseOperand(parser));
  if ((symbol = CASTS.get(code))) {
    return sequence(`${symbol}<`, parseType(parser), ">(", parseExpression(parser), ")");
  }
  symbol = INFIX_OPERATORS.get(code) ?? refuse();
  const operation = sequence(parseOperand(parser), symbol, parseOperand(parser));
  // A bare > would seem to close a template's arguments.
  return symbol === ">" ? operand(operation) : operation;
}

function parseMember(parser: Parser): Node {
  if (parser.peek() !== "c" || parser.peek(1) !== "o") return parseExpression(parser);
  // gcc writes a destructor as the operator ~ and a type, which binutils takes for the call's argument.
  return parser.dialect.binutilsOnly
    ? parseUnresolvedName(parser)
    : (parser.at += 2, parseOperation(parser, "dn"));
}

function parseFunctionParameter(parser: Parser): Node {
  if (parser.take("T")) return primary(text("this"));
  while (parser.take("r") || parser.take("V") || parser.take("K")) parser.beyondBinutils();
  return primary(text(`{parm#${parser.ordinal() + 1}}`));
}

function parseUnresolvedName(parser: Parser, scope?: Node): Node {
  if (scope && parser.takeCode("dn")) return sequence(scope, "::", parseOperation(parser, "dn"));
  const name = parseUnqualifiedName(parser, scope);
  return parser.peek() === "I" ? withArguments(parser, name) : name;
}

function parseScopedName(parser: Parser): Node {
  const first = parser.peek();
  if (parser.quirk === "old-scopes" || !(isDigit(first) || isLower(first))) {
    return parseUnresolvedName(parser, parseType(parser));
  }
  parser.quirksMet.add("old-scopes");
  return parseUnresolvedName(parser, parsePrefix(parser, false));
}

function parseDesignated(parser: Parser, code: string): Node {
  const designator = code === "di" ? sequence(".", parseSourceName(parser)) : sequence(
    "[",
    parseExpression(parser),
    code === "dX" ? sequence(" ... ", parseExpression(parser)) : "",
    "]",
  );
  const isChained = parser.peek() === "d" && "ixX".includes(parser.peek(1));
  return isChained
    ? sequence(designator, parseExpression(parser))
    : sequence(designator, "=", parseOperand(parser));
}

function parseNew(parser: Parser): Node {
  const placement = list(parser, parseExpression, "_");
  const type = parseType(parser);
  const initializer = parser.take("E")
    ? ""
    : parser.takeCode("pi")
    ? operand(list(parser))
    : parseOperand(parser);
  return sequence(
    "new ",
    placement.items.length > 0 ? sequence("(", placement, ") ") : "",
    type,
    initializer,
  );
}

function parseFold(parser: Parser, code: string): Node {
  const symbol = INFIX_OPERATORS.get(parser.slice(2)) ?? refuse();
  const left = code === "fl" ? "" : sequence(parseOperand(parser), symbol);
  const right = code === "fr" ? "" : sequence(symbol, parseOperand(parser));
  return new Node("fold", sequence("(", left, "...", right, ")"));
}

function parseRequires(parser: Parser, code: string): Node {
  parser.beyondBinutils();
  const parameters = code === "rQ" ? sequence("(", list(parser, parseType, "_"), ") ") : "";
  return sequence("requires ", parameters, "{", group("sequence", parser.many(parseRequirement)), " }");
}

function parseRequirement(parser: Parser): Node {
  if (parser.take("T")) return sequence(" typename ", parseType(parser), ";");
  if (parser.take("Q")) return sequence(" requires ", parseExpression(parser), ";");
  parser.expect("X");
  const expression = sequence(" {", parseExpression(parser), parser.take("N") ? "} noexcept" : "}");
  return sequence(expression, parser.take("R") ? sequence(" -> ", parseName(parser)) : "", ";");
}

function parseSubobject(parser: Parser): Node {
  parser.beyondBinutils();
  const type = parseType(parser);
  const whole = parseOperand(parser);
  const offset = (parser.take("n") ? -1 : 1) * parser.decimal();
  parser.until("E");
  return sequence(whole, ".<", type, ` at offset ${offset}>`);
}

/** <expr-primary>. */
export function parseLiteral(parser: Parser): Node {
  parser.at++;
  if (parser.takeCode("_Z") || parser.take("Z")) {
    const entity = parseEncoding(parser, "part");
    parser.expect("E");
    return entity;
  }
  const code = parser.peek();
  const type = parseType(parser);
  const sign = parser.take("n") ? "-" : "";
  const value = parser.until("E");
  if (value === "") {
    if (type.text === "decltype(nullptr)") return type;
    // A string literal or a closure, of which only the type is kept.
    parser.beyondBinutils();
    return code === "A" ? sequence('"<', type, '>"') : type;
  }
  const suffix = INTEGER_SUFFIXES.get(code);
  if (suffix !== undefined) return text(sign + value + suffix);
  if (code === "b" && !sign && (value === "0" || value === "1")) {
    return text(value === "1" ? "true" : "false");
  }
  return sequence("(", type, "fdeg".includes(code) ? `)${sign}[${value}]` : `)${sign}${value}`);
}
