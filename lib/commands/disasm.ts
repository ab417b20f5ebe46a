import { parseHex } from "../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import type { Instruction } from "../disasm/mod.ts";
import type { ListedInstruction } from "../dso/mod.ts";
import { outputScreen } from "../host/terminal.ts";
import { fileKind } from "../open/file_kind.ts";
import { openSources } from "../open/sources.ts";
import { listingText } from "../render/code/listing.ts";
import { describePlace } from "../render/locations/text.ts";
import { painter } from "../render/show/layout.ts";
import { formatTable } from "../render/table.ts";
import { defineCommand, type FlagValues } from "./cli/command.ts";
import { print, printJsonLine, tell, tellWarnings } from "./cli/output.ts";
import { parseArguments } from "./cli/parse.ts";
import { fetchSources, SOURCE_FLAGS, sourceOptions, SYNTAX_FLAG } from "./cli/source_flags.ts";
import { isSpace, openTarget, type Target, TARGET_FLAGS } from "./cli/target.ts";

const FLAGS = {
  source: { help: "Show source lines and inlined calls among the instructions", short: "S" },
  ...SYNTAX_FLAG,
  opcodes: { help: "Show each instruction's bytes" },
  arrows: { help: "Draw jumps as arrows, as on a terminal" },
  callers: { help: "List the direct calls and tail calls of this function instead", value: "NAME" },
  ...SOURCE_FLAGS,
  ...TARGET_FLAGS,
  json: { help: "Print a line of JSON for each instruction" },
} as const;

type Flags = FlagValues<typeof FLAGS>;

export const command = defineCommand({
  summary: "Disassemble functions, addresses or a whole file, with names, source lines and jumps",
  operands: ["[FILE]", "[WHAT...]"],
  details:
    "WHAT is a function's name or glob, an address or NAME+0xOFFSET (the function is shown, with the " +
    "place marked), START..END, a section or PATH:LINE. Without WHAT, all of a file's code is shown. FILE is " +
    "left out when a flag gives the target. A BPF object goes to `bpf disasm`.",
  flags: FLAGS,
  examples: [
    "objscope disasm ./server parse_request --source",
    "objscope disasm --pid 4121 'libc.so.6!malloc' --syntax intel",
    "objscope disasm -e vmlinux tcp_sendmsg+0x2b",
    "objscope disasm ./server --callers free",
  ],
  async run(flags, operands) {
    const { exe, pid, core, vmlinux, kallsyms, kernel } = flags;
    const hasTarget = kernel || (exe ?? pid ?? core ?? vmlinux ?? kallsyms) !== undefined;
    const [file, selections] = hasTarget ? [exe, operands] : [operands.at(0), operands.slice(1)];
    if (file !== undefined && core === undefined && unlessUnreachable(() => fileKind(file)) === "archive") {
      return await printArchive(file, selections, flags);
    }
    const target = await openTarget({ ...flags, exe: file });
    if (!isSpace(target) && target.machine === "EM_BPF") return await runBpf(file!, selections, flags);
    if (flags.callers === undefined) await printListings(target, selections, flags);
    else if (selections.length > 0) throw new ObjscopeError("usage", "--callers takes the place of WHAT");
    else printCallers(target, flags.callers, flags);
    tellWarnings(target.warnings);
  },
});

async function runBpf(path: string, names: string[], flags: Flags): Promise<number | void> {
  if (flags.callers !== undefined) {
    throw new ObjscopeError("usage", "--callers is not for BPF: see `bpf cfg`");
  }
  const { command } = await import("./bpf/disasm.ts");
  // Parsing gives that command's other flags their defaults.
  const shared = (["source", "opcodes", "json"] as const).filter((name) => flags[name]).map((name) =>
    `--${name}`
  );
  const parsed = await parseArguments("bpf disasm", command, [...shared, "--", path, ...names]);
  return await command.run(parsed.flags, parsed.operands);
}

/** Lists every member of a static library or, with WHAT or --callers, the members that have something to show. */
async function printArchive(path: string, selections: string[], flags: Flags): Promise<void> {
  const { openArchive } = await import("../open/archive.ts");
  const wanted = flags.callers !== undefined
    ? [flags.callers]
    : selections.length > 0
    ? selections
    : [undefined];
  const missing = new Set(wanted);
  for (const member of openArchive(path).members().filter(({ isElf }) => isElf)) {
    const dso = await openTarget({ ...flags, exe: member.path });
    const hasSome = (what?: string) =>
      flags.callers === undefined ? !dso.eachInstruction(what!).next().done : dso.callers(what!).length > 0;
    const own = wanted.filter((what) => unlessNotFound(() => hasSome(what)));
    if (own.length === 0) continue;
    if (!flags.json) print(`${missing.size < wanted.length ? "\n" : ""}${printable(member.path)}:\n`);
    own.forEach((what) => missing.delete(what));
    const origin = { dso: member.path };
    if (flags.callers !== undefined) printCallers(dso, flags.callers, flags, origin);
    else await printListings(dso, selections.filter((what) => own.includes(what)), flags, origin);
    tellWarnings(dso.warnings);
  }
  if (missing.size === 0) return;
  const what = flags.callers === undefined
    ? [...missing].join(", ") || "code"
    : `a direct call of ${flags.callers}`;
  throw new ObjscopeError("not-found", `no member has ${what}`, { path });
}

function unlessNotFound<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch (error) {
    if (error instanceof ObjscopeError && error.code === "not-found") return undefined;
    throw error;
  }
}

/** `origin` has the fields to add to each line of JSON. */
async function printListings(target: Target, selections: string[], flags: Flags, origin = {}): Promise<void> {
  const screen = outputScreen();
  const sources = openSources(sourceOptions(flags));
  const options = { syntax: flags.syntax, source: flags.source, sources };
  let hasLines = false;
  for (const [index, what] of (selections.length > 0 ? selections : [undefined]).entries()) {
    if (flags.source && flags.debuginfod) {
      // A first pass finds out which files are needed.
      target.eachInstruction(what!, options).forEach(() => {});
      await fetchSources(sources);
    }
    let instructions = target.eachInstruction(what!, options) as IteratorObject<ListedInstruction>;
    if (flags.source) instructions = instructions.map((each) => (hasLines ||= each.source !== null, each));
    if (flags.json) instructions.forEach((instruction) => printJsonLine({ ...origin, ...instruction }));
    else {
      const style = {
        paint: painter(screen.isColored),
        arrows: flags.arrows || screen.columns !== Infinity,
        opcodes: flags.opcodes,
        isMarked: markOf(what),
      };
      if (index > 0) print("\n");
      for (const text of listingText(instructions, style)) print(text);
    }
  }
  if (flags.source && !hasLines) tell("warning: there are no source lines for this code (see objscope dso)");
  tellWarnings(sources.warnings);
}

/** Points at the instruction that holds an address or `NAME+0xOFFSET`. */
function markOf(what: string | undefined): ((instruction: Instruction) => boolean) | undefined {
  const [, inside] = /\+(0x[0-9a-f]+)(\/\w+)?$/i.exec(what ?? "") ?? [];
  if (inside) {
    return ({ offset, size, symbol }) =>
      offset! <= Number(inside) && Number(inside) < offset! + size &&
      /\.cold/.test(symbol!) === /\.cold/.test(what!);
  }
  const wanted = /\d/.test(what ?? "") ? parseHex(what!) : undefined;
  return wanted === undefined
    ? undefined
    : ({ address, size }) => address <= wanted && wanted < address + BigInt(size);
}

function printCallers(target: Target, name: string, flags: Flags, origin = {}): void {
  const sites = target.callers(name);
  if (flags.json) return sites.forEach((site) => printJsonLine({ ...origin, ...site }));
  if (sites.length === 0) {
    return tell(`nothing calls ${name} directly; it may be inlined, or called through a pointer`);
  }
  const rows = sites.map(({ address, isTailCall, symbol, offset, frames, targetName }) => [
    address,
    isTailCall ? "tail call" : "call",
    targetName,
    symbol && `${symbol}+0x${offset!.toString(16)}`,
    frames[0] ? describePlace(frames[0]) : null,
  ]);
  print(formatTable(["ADDRESS", "KIND", "CALLEE", "CALLER", "SOURCE"], rows));
}
