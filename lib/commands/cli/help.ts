import { wrapped } from "../../render/show/layout.ts";
import type { Routes } from "../routes.ts";
import { type Command, type Flag, flagSpellings } from "./command.ts";

const WIDTH = 100;
const WIDEST_TERM = 34;

export async function loadCommands(routes: Routes): Promise<[name: string, command: Command][]> {
  return await Promise.all(
    Object.entries(routes).map(async ([name, load]) => [name, (await load()).command]),
  );
}

/** Every command with its summary, or those of one group, such as `bpf`. */
export async function overview(routes: Routes, group?: string): Promise<string> {
  const prefix = group ? `${group} ` : "";
  const commands = await loadCommands(
    Object.fromEntries(Object.entries(routes).filter(([name]) => name.startsWith(prefix))),
  );
  const examples = group ? commands.flatMap(([, { examples }]) => examples.slice(0, 1)) : [
    "objscope repl /bin/ls",
    "objscope elf --sections /bin/ls",
    `objscope eval 'openElf("/bin/ls").buildId'`,
  ];
  return paragraphs([
    !group && "Inspect ELF files, symbols, BPF objects and profiles. With no command, start the prompt.",
    `Usage: objscope ${prefix}COMMAND [ARGUMENT...]`,
    `Commands:\n${definitions(commands.map(([name, { summary }]) => [name, summary]))}`,
    `Flags:\n${
      definitions([
        ["-h, --help", "Print this help; after a command, its flags and examples"],
        ...group ? [] : [["-V, --version", "Print the version"], ["--licenses", "Print the licence notices"]],
      ])
    }`,
    exampleList(examples),
  ]);
}

export function commandHelp(name: string, command: Command): string {
  const flags = Object.entries(command.flags).map(([key, flag]) => flagRow(key, flag));
  const usage = ["objscope", name, ...flags.length > 0 ? ["[FLAG...]"] : [], ...command.operands];
  return paragraphs([
    wrap(`${command.summary}.`, 0),
    `Usage: ${usage.join(" ")}`,
    command.details?.split("\n").map((line) => wrap(line, 0)).join("\n"),
    `Flags:\n${definitions([...flags, ["-h, --help", "Print this help"]])}`,
    exampleList(command.examples),
  ]);
}

function flagRow(key: string, flag: Flag): string[] {
  const value = flag.value ?? flag.choices?.join("|");
  const notes = [flag.value && flag.choices?.join(", "), flag.repeats && "may be repeated"].filter(Boolean);
  return [
    `${flag.short ? "" : "    "}${flagSpellings(key, flag).join(", ")}${value ? ` ${value}` : ""}`,
    notes.length > 0 ? `${flag.help} (${notes.join("; ")})` : flag.help,
  ];
}

function exampleList(examples: readonly string[]): string {
  return ["Examples:", ...examples].join("\n  ");
}

function paragraphs(parts: (string | false | undefined)[]): string {
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function definitions(rows: string[][]): string {
  const column = 4 + Math.max(...rows.map(([term]) => term.length).filter((length) => length <= WIDEST_TERM));
  return rows.map(([term, meaning]) => {
    const start = term.length > WIDEST_TERM ? `  ${term}\n${" ".repeat(column)}` : `  ${term}`.padEnd(column);
    return start + wrap(meaning, column);
  }).join("\n");
}

function wrap(text: string, indent: number): string {
  return wrapped(text, WIDTH - indent).join(`\n${" ".repeat(indent)}`);
}
