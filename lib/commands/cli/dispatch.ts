import { ObjscopeError } from "../../bytes/error.ts";
import { startNotingInputs } from "../../host/output/inputs.ts";
import { slowestBinary, startTimingLookups } from "../../host/slow_lookups.ts";
import type { Routes } from "../routes.ts";
import type { Command, Outcome } from "./command.ts";
import { commandHelp, overview } from "./help.ts";
import { print, tell } from "./output.ts";
import { parseArguments } from "./parse.ts";
import { didYouMean } from "./suggest.ts";

/** Other spellings of a command, and the arguments that they stand for. */
export const SHORTHANDS: Readonly<Record<string, readonly string[]>> = {
  "bpf -d": ["bpf", "disasm", "--opcodes"],
  "bpf -c": ["bpf", "compile"],
};

const isHelp = (word?: string) => word === "--help" || word === "-h";

/** Finds the command that the first one or two words name, and runs it or prints its help. */
export async function dispatch(routes: Routes, args: string[]): Promise<Outcome> {
  if (args[0] === "help" || isHelp(args[0])) {
    const topic = args.slice(1).filter((word) => word !== "help" && !isHelp(word));
    return topic.length > 0 ? dispatch(routes, [...topic, "--help"]) : print(await overview(routes));
  }
  const pair = args.slice(0, 2).join(" ");
  if (Object.hasOwn(SHORTHANDS, pair)) return dispatch(routes, [...SHORTHANDS[pair], ...args.slice(2)]);
  const name = [args[0], pair].find((each) => Object.hasOwn(routes, each));
  if (name === undefined) return await unknownCommand(routes, args);
  const { command } = await routes[name]();
  const rest = args.slice(name === args[0] ? 1 : 2);
  if (asksForHelp(command, rest)) return print(commandHelp(name, command));
  if (command.raw) return command.run({}, rest);
  const { flags, operands } = await parseArguments(name, command, rest);
  if ("output" in command.flags) startNotingInputs();
  if ("noIndex" in command.flags && !flags.noIndex && Deno.stderr.isTerminal()) startTimingLookups();
  const outcome = await command.run(flags, operands);
  const slow = slowestBinary();
  if (slow) tell(`hint: "objscope index ${slow}" makes later lookups in it instant`);
  return outcome;
}

/** Past a raw command's first argument, or past `--`, the flag belongs to a script or another program. */
function asksForHelp(command: Command, args: string[]): boolean {
  const end = command.raw ? 1 : args.includes("--") ? args.indexOf("--") : args.length;
  return args.slice(0, end).some(isHelp);
}

async function unknownCommand(routes: Routes, [first, second]: string[]): Promise<void> {
  const names = Object.keys(routes);
  const members = names.filter((name) => name.startsWith(`${first} `)).map((name) => name.split(" ")[1]);
  if (members.length === 0) {
    const hint = /[./]/.test(first)
      ? `; did you mean "objscope ${/\.m?[jt]s$/.test(first) ? "run" : "repl"} ${first}"?`
      : didYouMean(first, [
        ...names,
        ...names.map((name) => name.split(" ")[0]),
        "help",
        "--help",
        "--version",
        "--licenses",
      ]);
    throw new ObjscopeError("usage", `unknown command "${first}"${hint} (see objscope --help)`);
  }
  if (isHelp(second) || second === "help") return print(await overview(routes, first));
  const cause = second === undefined
    ? `${first} needs one of: ${members.join(", ")}`
    : `unknown command "${first} ${second}"${didYouMean(second, members)}`;
  throw new ObjscopeError("usage", `${cause} (see objscope ${first} --help)`);
}
