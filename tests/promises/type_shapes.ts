// Reads the type texts of the API's description (repl/api/model.ts) into the alternatives that each allows.
import { membersOf } from "../../repl/api/model.ts";

/** Splits `text` at each `separator` that is outside brackets and strings. */
function split(text, separator) {
  const parts = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/"(?:\\.|[^"\\])*"|`[^`]*`|=>|./g)) {
    if (depth === 0 && index >= start && text.startsWith(separator, index)) {
      parts.push(text.slice(start, index));
      start = index + separator.length;
    }
    if ("([{<".includes(token)) depth++;
    else if (")]}>".includes(token)) depth--;
  }
  return [...parts, text.slice(start)].filter(Boolean);
}

/** `name?: type` or `name(parameters): type`. A method is read as a member whose type is a function. */
export function parseMember(signature) {
  const [head, ...rest] = split(signature.replace(/^(function |const |static )?(readonly )?/, ""), ": ");
  const [, name, optional, call] = head.match(/^(\[.*?\]|[^?(<]+)(\?)?(?:<.*?>(?=\())?(.*)$/);
  const type = rest.join(": ") || "void";
  return {
    name: name.replace(/^\[\w+: /, "["),
    isOptional: optional === "?",
    type: call ? `${call} => ${type}` : type,
  };
}

/**
 * The alternatives of a union, with aliases resolved. Each has a `kind`, such as `string`, `array` or `Dso`,
 * and may have a `literal`, `members`, `parts` (element types), or `parameters` and a `result`.
 */
export function alternatives(api, text) {
  const again = (inner) => alternatives(api, inner);
  const [parameterList, ...result] = split(text, " => ");
  if (result.length > 0 && split(parameterList, " | ").length === 1) {
    const parameters = split(parameterList.slice(parameterList.indexOf("(") + 1, -1), ", ").map(parseMember);
    return [{ kind: "function", parameters, result: result.join(" => ") }];
  }
  const union = split(text, " | ");
  if (union.length > 1) return union.flatMap(again);
  const intersection = split(text, " & ");
  if (intersection.length > 1) {
    return [{ kind: "object", members: intersection.flatMap(again).flatMap(({ members = [] }) => members) }];
  }
  if (text.startsWith("readonly ")) return again(text.slice("readonly ".length));
  if (text.startsWith("typeof ") && !text.endsWith("]")) {
    const constant = api.find(({ name }) => `typeof ${name}` === text);
    return constant ? again(constant.type) : [{ kind: text }];
  }
  if (text.endsWith("[]")) return [{ kind: "array", parts: [text.slice(0, -2)] }];
  const [, indexed, key] = text.match(/^(.+)\[(number|"\w+")\]$/) ?? [];
  if (indexed) {
    return again(indexed).flatMap(({ parts = [], members = [] }) =>
      key === "number" ? parts : members.filter(({ name }) => `"${name}"` === key).map(({ type }) => type)
    ).flatMap(again);
  }
  const inside = text.slice(1, -1).trim();
  if (text.startsWith("(")) return again(inside);
  if (text.startsWith("[")) return [{ kind: "array", parts: split(inside, ", ") }];
  if (text.startsWith("{")) return [{ kind: "object", members: split(inside, "; ").map(parseMember) }];
  if (text.startsWith('"')) return [{ kind: "string", literal: text }];
  if (/^-?\d/.test(text)) return [{ kind: text.endsWith("n") ? "bigint" : "number", literal: text }];
  const [, name, typeArguments = ""] = text.match(/^([^<]+)(?:<(.*)>)?$/);
  return named(api, name, split(typeArguments, ", "));
}

function named(api, name, parts) {
  if (/^(Pick|Omit|Partial|Readonly)$/.test(name)) {
    const keys = parts[1] && alternatives(api, parts[1]).map(({ literal }) => JSON.parse(literal));
    const members = alternatives(api, parts[0]).flatMap(({ members = [] }) => members)
      .filter((member) => !keys || keys.includes(member.name) === (name === "Pick"))
      .map((member) => name === "Partial" ? { ...member, isOptional: true } : member);
    return [{ kind: "object", members }];
  }
  const declaration = api.find((each) => each.name === name);
  if (!declaration) return [{ kind: name, parts }];
  if (!declaration.members) {
    const isRecursive = new RegExp(`(?<!")\\b${name}\\b`).test(declaration.type);
    return isRecursive ? [{ kind: name }] : alternatives(api, declaration.type);
  }
  const members = membersOf(api, name).map(({ signature }) => parseMember(signature));
  return [{ kind: declaration.isExported ? name : "object", name, members }];
}
