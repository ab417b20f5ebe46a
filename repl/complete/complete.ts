import { printable } from "../../lib/bytes/text.ts";
import { loadApi } from "../api/load.ts";
import { publicNames } from "../api/model.ts";
import type { Completions } from "../editor/editor.ts";
import type { Scope } from "../evaluate/session.ts";
import { namesFor } from "./names.ts";
import { optionKeys } from "./options.ts";
import { attempt, pathsStartingWith } from "./paths.ts";
import { type Known, Resolver } from "./resolve.ts";
import { chainBefore, nameAtEnd, openBracket, type Scan, scan } from "./scan.ts";

const KEYWORDS =
  "async await class const false for function import let new null return true typeof undefined using while"
    .split(" ");
const DOT_COMMANDS = [".edit", ".exit", ".help", ".load ", ".page ", ".save "];

/** What could follow `before`. It runs none of the user's code, and changes nothing. */
export function complete(before: string, scope: Scope): Completions {
  if (/^\.\w*$/.test(before)) return matching(before, DOT_COMMANDS);
  const path = /^\.(?:load|save) +(.*)$/.exec(before)?.[1];
  if (path !== undefined) return matching(path, pathsStartingWith(path));
  const scanned = scan(before.replace(/^\.(page|help) /, ""));
  const resolver = new Resolver(loadApi(), scope);
  if (scanned.openQuote !== undefined) return completeString(scanned, scanned.openQuote, resolver);
  const prefix = nameAtEnd(scanned.blanked);
  const rest = scanned.blanked.slice(0, scanned.blanked.length - prefix.length).trimEnd();
  const keys = optionKeys(scanned, scanned.blanked.length - prefix.length, resolver);
  if (keys) return matching(prefix, keys.map((key) => `${key}: `));
  const names = rest.endsWith(".") && !rest.endsWith("...")
    ? resolver.memberNames(resolveBefore(scanned, rest.replace(/\??\.$/, "").length, resolver))
    : [
      ...resolver.memberNames({ value: scope }),
      ...prefix ? [...KEYWORDS, ...Object.getOwnPropertyNames(globalThis)] : [],
    ];
  return matching(prefix, names.filter((name) => /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name)));
}

function matching(prefix: string, words: readonly string[]): Completions {
  return { prefix, words: [...new Set(words.filter((word) => word.startsWith(prefix)))].sort() };
}

/** The chain that ends at `end`. It may start with a callback's parameter, as in `list.filter((s) => s.`. */
function resolveBefore(scanned: Scan, end: number, resolver: Resolver): Known {
  const steps = chainBefore(scanned, end);
  const first = steps[0]?.kind === "name" ? steps[0].name : "";
  for (let open = openBracket(scanned, end); open >= 0; open = openBracket(scanned, open)) {
    const parameters = /^\(\s*\(?([\w$, ]+)\)?\s*=>/.exec(scanned.blanked.slice(open))?.[1];
    if (!parameters?.split(/[, ]+/).includes(first)) continue;
    const item = resolver.item(resolver.chain(chainBefore(scanned, open).slice(0, -1)));
    return item && resolver.chain(steps, item);
  }
  return resolver.chain(steps);
}

function completeString(scanned: Scan, quoteAt: number, resolver: Resolver): Completions {
  const prefix = scanned.text.slice(quoteAt + 1);
  const quote = scanned.text[quoteAt];
  const { words } = matching(
    prefix,
    candidatesInString(scanned, quoteAt, prefix, resolver).map((word) =>
      printable(
        word.replace(/["'`\\]|\$\{/g, (mark) => /["'`]/.test(mark) && mark !== quote ? mark : `\\${mark}`),
      )
    ),
  );
  const isFinal = words.length === 1 && !/[/! ]$/.test(words[0]);
  return { prefix, words: isFinal ? [words[0] + quote] : words };
}

function candidatesInString(scanned: Scan, quoteAt: number, prefix: string, resolver: Resolver): string[] {
  let open = openBracket(scanned, quoteAt);
  const option = scanned.blanked[open] === "{" &&
    /(\w+)\s*:\s*$/.exec(scanned.blanked.slice(open, quoteAt))?.[1];
  if (option) open = openBracket(scanned, open);
  const steps = scanned.blanked[open] === "(" ? chainBefore(scanned, open) : [];
  const callee = steps.at(-1);
  const name = callee?.kind === "name" ? callee.name : "";
  if (steps.length === 1 && name === "help") return publicNames(resolver.api);
  const isFirstArgument = scanned.blanked.slice(open + 1, quoteAt).trim() === "";
  const receiver = resolver.chain(steps.slice(0, -1));
  if (receiver && "value" in receiver && (option || isFirstArgument)) {
    const type = resolver.typeName(receiver) ?? "";
    const names = attempt(() => namesFor(type, option ? `{${option}}` : name, receiver.value, prefix));
    if (names) return names.filter((each) => each !== "");
  }
  return /^(open|pack$|listSymbols$|compile)/.test(name) || /^\.{0,2}\//.test(prefix)
    ? pathsStartingWith(prefix)
    : [];
}
