import { ObjscopeError } from "../../bytes/error.ts";
import { readText } from "../../host/file.ts";
import { type Flag, type Flags, flagSpellings } from "../cli/command.ts";

export interface ToolArguments<Name> {
  /** In the order given, since the last of two opposites wins. A switch has a value only after `=`. */
  readonly options: [name: Name, value: string | undefined][];
  readonly operands: string[];
}

/** Splits at white space that is neither quoted nor after a backslash. */
export function splitWords(text: string): string[] {
  const words = text.match(/(?:\\.|"[^"]*"|'[^']*'|\S)+/gs) ?? [];
  return words.map((word) => word.replace(/\\(.)|"([^"]*)"|'([^']*)'/gs, "$1$2$3"));
}

function wordsOfFile(path: string): string[] {
  return splitWords(readText(path));
}

/**
 * Reads arguments as GNU and LLVM tools do, which objscope's own parser cannot: flags may repeat, a switch
 * may have `=VALUE`, a long flag may be cut short or have a single dash, and `@FILE` holds more arguments.
 */
export function readToolArguments<F extends Flags>(
  tool: string,
  flags: F,
  args: string[],
): ToolArguments<keyof F> {
  const known = new Map<string, [keyof F, Flag]>();
  for (const [name, flag] of Object.entries(flags)) {
    for (const spelling of flagSpellings(name, flag)) known.set(spelling, [name, flag]);
  }
  const fail = (cause: string): never => {
    throw new ObjscopeError("usage", `${cause} (see objscope ${tool} --help)`);
  };
  const result: ToolArguments<keyof F> = { options: [], operands: [] };
  const pending = args.flatMap((word) => /^@./.test(word) ? wordsOfFile(word.slice(1)) : word).reverse();
  const add = (spelling: string, attached?: string) => {
    const longer = [...known.keys()].filter((each) => spelling.length > 2 && each.startsWith(spelling));
    const [name, flag] = known.get(known.has(spelling) || longer.length !== 1 ? spelling : longer[0]) ??
      fail(`unknown flag ${spelling}`);
    const value = attached ?? (flag.value ? pending.pop() ?? fail(`${spelling} needs a value`) : undefined);
    result.options.push([name, value]);
  };
  for (let word; (word = pending.pop()) !== undefined;) {
    const [spelling, value] = word.split(/=(.*)/s);
    if (word === "--") result.operands.push(...pending.splice(0).reverse());
    else if (!/^-./.test(word)) result.operands.push(word);
    else if (word.startsWith("--") || known.has(spelling)) add(spelling, value);
    else if (known.has(`-${spelling}`)) add(`-${spelling}`, value);
    else {
      const takesRest = known.get(word.slice(0, 2))?.[1].value !== undefined;
      add(word.slice(0, 2), takesRest ? word.slice(2) : undefined);
      if (!takesRest) pending.push(`-${word.slice(2)}`);
    }
  }
  return result;
}
