import * as stricli from "@stricli/core";
import { ObjscopeError } from "../../bytes/error.ts";
import type { Command, Flag, Flags, FlagValues } from "./command.ts";

export interface Invocation {
  readonly flags: FlagValues<Flags>;
  readonly operands: string[];
}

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
  });
  let complaint = "";
  const sink = { write: (text: string) => void (complaint += text) };
  await stricli.run(application, args, { process: { stdout: sink, stderr: sink } });
  if (!invocation) throw usageError(name, complaint.trim().split("\n")[0]);
  checkOperands(name, command.operands, invocation.operands);
  return invocation;
}

function libraryFlag(flag: Flag): unknown {
  const common = { brief: flag.help, optional: true };
  if (flag.choices) return { ...common, kind: "enum", values: flag.choices };
  if (flag.value) return { ...common, kind: "parsed", parse: String, variadic: flag.repeats ?? false };
  return { ...common, kind: "boolean", withNegated: false };
}

function flagValues(flags: Flags, given: Record<string, unknown>): FlagValues<Flags> {
  const entries = Object.entries(flags).map(([key, flag]) => {
    const absent = flag.repeats ? [] : flag.value || flag.choices ? undefined : false;
    return [key, given[key] ?? given[flag.alias ?? key] ?? absent];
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
