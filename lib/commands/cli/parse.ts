import * as stricli from "@stricli/core";
import { ObjscopeError } from "../../bytes/error.ts";
import {
  type Command,
  type Flag,
  type Flags,
  flagSpellings,
  type FlagValues,
  takesValue,
} from "./command.ts";
import { didYouMean } from "./suggest.ts";

export interface Invocation {
  readonly flags: FlagValues<Flags>;
  readonly operands: string[];
}

const NOT_UNDERSTOOD = "these arguments are not understood";

/** Parses one command's arguments. This is the only file that knows the parsing library. */
export async function parseArguments(name: string, command: Command, args: string[]): Promise<Invocation> {
  const flags: Record<string, unknown> = {};
  const aliases: Record<string, string> = {};
  for (const [key, flag] of Object.entries(command.flags)) {
    flags[key] = libraryFlag(flag);
    if (flag.alias) flags[flag.alias] = libraryFlag(flag);
    if (flag.short) aliases[flag.short] = key;
  }
  let invocation: Invocation | undefined;
  let complaint: string | undefined;
  const positional = { kind: "array", parameter: { brief: "", parse: String } };
  const target = stricli.buildCommand({
    docs: { brief: command.summary },
    parameters: { flags, aliases, positional } as never,
    func(given: Record<string, unknown>, ...operands: string[]) {
      invocation = { flags: flagValues(command.flags, given), operands };
    },
  });
  const application = stricli.buildApplication(target, {
    name: `objscope ${name}`,
    scanner: { caseStyle: "allow-kebab-for-camel", allowArgumentEscapeSequence: true },
    documentation: { disableAnsiColor: true },
    localization: {
      text: {
        ...stricli.text_en,
        exceptionWhileParsingArguments: (error) => complaint ??= explain(error, command.flags),
      },
    },
  });
  const sink = { write() {} };
  await stricli.run(application, attachValues(command.flags, args), {
    process: { stdout: sink, stderr: sink },
  });
  if (!invocation) throw usageError(name, complaint ?? NOT_UNDERSTOOD);
  checkOperands(name, command.operands, invocation.operands);
  return invocation;
}

/** Says in our words what the library found wrong. */
function explain(error: unknown, flags: Flags): string {
  const known = Object.entries(flags).flatMap(([key, flag]) => flagSpellings(key, flag));
  if (error instanceof stricli.AliasNotFoundError) return `unknown flag -${error.input}`;
  if (error instanceof stricli.FlagNotFoundError) {
    const typed = error.aliasName ? `-${error.aliasName}` : `--${error.input}`;
    const long = known.filter((spelling) => spelling.startsWith("--"));
    return `unknown flag ${typed}${didYouMean(typed, long).replaceAll('"', "")}`;
  }
  if (error instanceof stricli.UnsatisfiedFlagError) return `--${error.externalFlagName} needs a value`;
  if (error instanceof stricli.UnexpectedFlagError) return `--${error.externalFlagName} is given twice`;
  if (error instanceof stricli.EnumValidationError) {
    const choices = error.values.join(", ").replace(/, (?=[^,]*$)/, " or ");
    return `--${error.externalFlagName} takes ${choices}, not "${unescapeValue(error.input)}"`;
  }
  if (error instanceof stricli.ArgumentParseError) {
    return `--${error.externalFlagNameOrPlaceholder} takes no value`;
  }
  return NOT_UNDERSTOOD;
}

/** The library does not see `--flag=VALUE` as a flag if the value has a line break. */
function escapeValue(value: string): string {
  return value.replace(/[%\n\r\u2028\u2029]/g, encodeURIComponent);
}

const unescapeValue = decodeURIComponent;

/** The library lacks getopt's `-F99`, `-fe FILE` and values that start with a dash, but takes `--flag=VALUE`. */
function attachValues(flags: Flags, args: string[]): string[] {
  const valued = new Map<string, string>();
  for (const [key, flag] of Object.entries(flags).filter(([, flag]) => takesValue(flag))) {
    for (const spelling of flagSpellings(key, flag)) valued.set(spelling, `--${key}`);
    for (const name of [key, flag.alias ?? key]) valued.set(`--${name}`, `--${key}`);
  }
  const result: string[] = [];
  const pending = args.toReversed();
  while (pending.length > 0 && pending.at(-1) !== "--") {
    const word = pending.pop()!;
    const at = /^-\w/.test(word) ? word.split("").findIndex((letter) => valued.has(`-${letter}`)) : -1;
    if (at > 1) result.push(word.slice(0, at));
    const [long, attached] = word.split(/=(.*)/s);
    const flag = valued.get(at > 0 ? `-${word[at]}` : long);
    const value = flag &&
      (at > 0 ? word.slice(at + 1).replace(/^=/, "") || pending.pop() : attached ?? pending.pop());
    result.push(...value ? [`${flag}=${escapeValue(value)}`] : value === "" ? [flag!, ""] : [flag ?? word]);
  }
  return result.concat(pending.reverse());
}

function libraryFlag(flag: Flag): unknown {
  const common = { brief: flag.help, optional: true };
  const variadic = flag.repeats ?? false;
  if (flag.choices) return { ...common, kind: "enum", values: flag.choices, variadic };
  if (flag.value) return { ...common, kind: "parsed", parse: unescapeValue, variadic };
  return { ...common, kind: "boolean", withNegated: false };
}

function flagValues(flags: Flags, given: Record<string, unknown>): FlagValues<Flags> {
  const entries = Object.entries(flags).map(([key, flag]) => {
    const absent = takesValue(flag) ? undefined : false;
    const values = [given[key], flag.alias && given[flag.alias]].filter((value) => value !== undefined);
    return [key, flag.repeats ? values.flat() : values[0] ?? absent];
  });
  return Object.fromEntries(entries);
}

function checkOperands(name: string, expected: readonly string[], given: string[]): void {
  const required = expected.filter((operand) => !operand.startsWith("["));
  if (given.length < required.length) throw usageError(name, `missing ${required[given.length]}`);
  if (given.length > expected.length && !expected.some((operand) => operand.includes("..."))) {
    throw usageError(name, `unexpected argument "${given[expected.length]}"`);
  }
}

function usageError(name: string, cause: string): ObjscopeError {
  return new ObjscopeError("usage", `${cause} (see objscope ${name} --help)`);
}
