import { type Api, membersOf } from "../api/model.ts";
import type { Resolver } from "./resolve.ts";
import { chainBefore, openBracket, type Scan } from "./scan.ts";

/**
 * The keys that an options object may still get, if `end` is where a key starts in an argument of one of the
 * API's calls, as in `dso.symbolize(address, { `.
 */
export function optionKeys(scanned: Scan, end: number, resolver: Resolver): string[] | undefined {
  const { blanked } = scanned;
  const brace = openBracket(scanned, end);
  if (blanked[brace] !== "{" || !/[{,]\s*$/.test(blanked.slice(brace, end))) return undefined;
  const parenthesis = openBracket(scanned, brace);
  if (blanked[parenthesis] !== "(" || !/[(,]\s*$/.test(blanked.slice(parenthesis, brace))) return undefined;
  const steps = chainBefore(scanned, parenthesis);
  const callee = steps.at(-1);
  if (callee?.kind !== "name") return undefined;
  const { api } = resolver;
  const candidates = steps.length === 1
    ? api.filter(({ isValue }) => isValue)
    : membersOf(api, resolver.typeName(resolver.chain(steps.slice(0, -1))) ?? "");
  const position = topLevelParts(blanked.slice(parenthesis + 1, brace)).length - 1;
  const given = topLevelParts(blanked.slice(brace + 1, end)).map((part) => part.split(":")[0].trim());
  const keys = candidates.filter(({ name, isCallable }) => name === callee.name && isCallable)
    .flatMap(({ signature }) =>
      keysOf(api, topLevelParts(signature.slice(signature.indexOf("(") + 1))[position] ?? "")
    );
  return keys.length > 0 ? keys.filter((key) => !given.includes(key)) : undefined;
}

/** Splits at the commas outside any bracket, up to a bracket that closes what the text is inside of. */
function topLevelParts(text: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text.replaceAll("=>", "  ")) {
    if ("([{<".includes(character)) depth++;
    if (")]}>".includes(character) && depth-- === 0) break;
    if (character === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts;
}

/** The data members of each type that a parameter's declaration names or spells out. */
function keysOf(api: Api, parameter: string): string[] {
  const type = parameter.slice(parameter.indexOf(":") + 1);
  const spelledOut = [...type.matchAll(/(\w+)\??:/g)].map(([, key]) => key);
  const named = (type.match(/\w+/g) ?? []).flatMap((name) => {
    const members = membersOf(api, name);
    // A handle has methods, and nobody writes one out as an object.
    return members.some(({ isCallable }) => isCallable) ? [] : members.map((member) => member.name);
  });
  return [...spelledOut, ...named];
}
