import { ObjscopeError } from "../../bytes/error.ts";
import { ROUTES } from "../routes.ts";
import type { Outcome } from "./command.ts";
import { parseArguments } from "./parse.ts";

const BPF_SHORTHANDS: Record<string, string[]> = { "-d": ["disasm", "--opcodes"], "-c": ["compile"] };

export async function dispatch(args: string[]): Promise<Outcome> {
  if (args[0] === "bpf" && Object.hasOwn(BPF_SHORTHANDS, args[1])) {
    args = ["bpf", ...BPF_SHORTHANDS[args[1]], ...args.slice(2)];
  }
  const words = args[0] === "bpf" ? 2 : 1;
  const name = args.slice(0, words).join(" ");
  if (!Object.hasOwn(ROUTES, name)) throw new ObjscopeError("usage", `unknown command "${name}"`);
  const { command } = await ROUTES[name]();
  if (command.raw) return command.run({}, args.slice(words));
  const { flags, operands } = await parseArguments(name, command, args.slice(words));
  return command.run(flags, operands);
}
