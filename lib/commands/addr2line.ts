import { halvesOf, parseHex } from "../bytes/address.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { type Dso, openDso } from "../dso/mod.ts";
import { PLAIN_STYLE, type Style } from "../render/front_end/style.ts";
import { writeAddress, writeFrames, writeMiss } from "../render/front_end/text.ts";
import { type LineBatch, lineBatches } from "./cli/address_input.ts";
import { type Command, defineCommand } from "./cli/command.ts";
import { commandHelp } from "./cli/help.ts";
import { flushIfFull, print, stdout, tellWarnings } from "./cli/output.ts";
import { readToolArguments } from "./front_end/arguments.ts";
import { ToolBinary } from "./front_end/binary.ts";

const IGNORED = "Accepted and ignored";
const FLAGS = {
  exe: { help: "The binary; a.out if none is given", value: "FILE", short: "e" },
  addresses: { help: "Print each address before its answer", short: "a" },
  functions: { help: "Name functions", short: "f" },
  inlines: { help: "Also print the functions that the code is inlined in", short: "i" },
  demangle: { help: "Demangle names", short: "C" },
  basenames: { help: "Print file names without their folders", short: "s" },
  prettyPrint: { help: "Print each frame on one line", short: "p" },
  section: { help: "Read addresses as offsets in this section", value: "NAME", short: "j" },
  debugDir: { help: "Also look for debug files here", value: "DIR" },
  noIndex: { help: "Ignore indexes, and read the debug files themselves" },
  target: { help: IGNORED, value: "FORMAT", short: "b" },
  recurseLimit: { help: IGNORED, short: "R", alias: "recursionLimit" },
  noRecurseLimit: { help: IGNORED, short: "r", alias: "noRecursionLimit" },
  version: { help: "Print the version of the protocol", short: "v" },
  help: { help: "Print this help", short: "H" },
} as const;

const SYNONYMS = new Map([["-V", "-v"], ["-h", "-H"]]);

/** For --section: turns offsets into addresses, and those past the section's end into one that nothing has. */
function placeIn(dso: Dso, name: string): (offset: bigint) => bigint {
  const base = dso.addressInSection(name);
  const { size } = (dso.elf ?? dso.debugElf)!.section(name)!;
  return (offset) => offset < size ? base + offset : -1n;
}

function answer(
  binary: ToolBinary,
  { addresses, others, isWhole }: LineBatch,
  place?: (offset: bigint) => bigint,
): void {
  const { dso, style } = binary;
  const digits = (dso.elf ?? dso.debugElf)?.header.bits === 32 ? 8 : 16;
  // perf sends a comma after each address, and takes the miss that it causes as the end of the answer.
  // Such lines are marked, because looking up address 0 for them would find a function in a kernel module.
  const junk = new Set<number>();
  const named = new Set<number>();
  for (const [index, text] of others) {
    // An address pasted from a listing may have a colon or a comma after it.
    const number = parseHex(text.split(/[\s:,](?!:)/, 1)[0]);
    const address = number ?? binary.addressOfName(text);
    if (address === undefined) junk.add(index);
    else if (number === undefined) named.add(index);
    addresses[index] = address ?? 0n;
  }
  if (digits === 8) addresses.set(addresses.map((address) => BigInt.asUintN(32, address)));
  binary.resolve(
    place ? addresses.map((offset, index) => named.has(index) ? offset : place(offset)) : addresses,
    isWhole,
  );
  const halves = halvesOf(addresses);
  for (let index = 0; index < addresses.length; index++) {
    if (style.showsAddresses) writeAddress(stdout, style, halves[2 * index + 1], halves[2 * index], digits);
    if (junk.size > 0 && junk.has(index)) writeMiss(stdout, style);
    else writeFrames(stdout, binary.answers, index);
    flushIfFull();
  }
}

export const command: Command = defineCommand({
  summary: "Stand in for GNU addr2line: its flags, format and pipe protocol",
  operands: ["[ADDRESS...]"],
  details: "An address is hex, or SYMBOL+OFFSET. With none given, they are read from standard input, one a " +
    "line. A link to objscope that is named addr2line runs this command.",
  flags: FLAGS,
  raw: true,
  examples: ["objscope addr2line -afiCe ./server 4e12", "objscope addr2line -e ext4.ko -j .init.text 0x10"],
  async run(_, args) {
    const { options, operands } = readToolArguments(
      "addr2line",
      FLAGS,
      args.map((word) => SYNONYMS.get(word) ?? word),
    );
    const given = new Map(options);
    if (given.has("help")) return print(commandHelp("addr2line", command));
    if (given.has("version")) return print("objscope, as GNU addr2line 2.40\n");
    if (given.get("exe") === "") throw new ObjscopeError("usage", "-e takes a file");
    const style: Style = {
      ...PLAIN_STYLE,
      functions: given.has("functions") ? "linkage" : "none",
      paths: given.has("basenames") ? "base" : "whole",
      showsAddresses: given.has("addresses"),
      showsInlines: given.has("inlines"),
      isDemangled: given.has("demangle") && given.get("demangle") !== "none",
      isPretty: given.has("prettyPrint"),
    };
    const debugDirs = options.flatMap(([name, value]) => name === "debugDir" ? [value!] : []);
    const binary = new ToolBinary(
      openDso(given.get("exe") ?? "a.out", { debugDirs, index: !given.has("noIndex") }),
      style,
    );
    await binary.dso.preload();
    const place = given.has("section") ? placeIn(binary.dso, given.get("section")!) : undefined;
    const batches = operands.length === 0 ? lineBatches() : [{
      addresses: new BigUint64Array(operands.length),
      others: new Map(operands.entries()),
      isWhole: true,
    }];
    for await (const batch of batches) answer(binary, batch, place);
    tellWarnings(binary.dso.warnings);
  },
});
