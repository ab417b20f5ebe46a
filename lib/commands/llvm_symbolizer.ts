import { ObjscopeError } from "../bytes/error.ts";
import { PLAIN_STYLE, type Style } from "../render/front_end/style.ts";
import { toJson } from "../render/json.ts";
import { lineBatches } from "./cli/address_input.ts";
import { type Command, defineCommand } from "./cli/command.ts";
import { commandHelp } from "./cli/help.ts";
import { print, tellWarnings } from "./cli/output.ts";
import { readToolArguments, splitWords } from "./front_end/arguments.ts";
import { numberFlag } from "./front_end/llvm_requests.ts";
import { LlvmSession, type SessionOptions } from "./front_end/llvm_session.ts";

const IGNORED = "Accepted and ignored";
const FLAGS = {
  obj: { help: "The binary; without it, each request names one", value: "FILE", short: "e", alias: "exe" },
  buildId: { help: "Find the binary by its build id", value: "HEX" },
  addresses: { help: "Print each address before its answer", short: "a", alias: "printAddress" },
  functions: { help: "Name functions: =linkage (the default), =short or =none", short: "f" },
  inlines: { help: "Print inlined calls (the default), or not with =false", short: "i", alias: "inlining" },
  noInlines: { help: "Print one frame for each address" },
  demangle: { help: "Demangle names (the default), or not with =false", short: "C" },
  noDemangle: { help: "Keep names mangled" },
  basenames: { help: "Print file names without their folders", short: "s" },
  relativenames: { help: "Print paths without the compilation directory" },
  prettyPrint: { help: "Print each frame on one line", short: "p" },
  verbose: { help: "Also print where each function starts" },
  outputStyle: { help: "LLVM (the default), GNU or JSON", value: "STYLE" },
  printSourceContextLines: { help: "Print this many source lines", value: "N" },
  adjustVma: { help: "Subtract this from each address", value: "OFFSET" },
  debugFileDirectory: { help: "Also look for debug files here", value: "DIR", alias: "fallbackDebugPath" },
  dwp: { help: "The package of split DWARF", value: "FILE" },
  debuginfod: { help: "Download missing debug files from the servers in DEBUGINFOD_URLS" },
  noDebuginfod: { help: "Download nothing (the default)" },
  noIndex: { help: "Ignore indexes, and read the debug files themselves" },
  defaultArch: { help: IGNORED, value: "ARCH" },
  dsymHint: { help: IGNORED, value: "DIR" },
  cacheSize: { help: IGNORED, value: "BYTES" },
  color: { help: IGNORED },
  relativeAddress: { help: IGNORED },
  untagAddresses: { help: IGNORED, alias: "noUntagAddresses" },
  useSymbolTable: { help: IGNORED },
  version: { help: "Print the version of the protocol", short: "v" },
  help: { help: "Print this help", short: "h" },
} as const;

function choice<const T extends string>(flag: string, value: string, choices: T[]): T {
  const chosen = choices.find((each) => each === value);
  if (!chosen) throw new ObjscopeError("usage", `${flag} takes ${choices.join(", ")}, not "${value}"`);
  return chosen;
}

function apply(
  name: keyof typeof FLAGS,
  value: string | undefined,
  style: Style,
  options: SessionOptions,
): void {
  const isOn = value !== "false" && value !== "0";
  if (name === "obj") options.module = value;
  else if (name === "buildId") options.module = `BUILDID:${value}`;
  else if (name === "addresses") style.showsAddresses = isOn;
  else if (name === "functions") {
    style.functions = choice("-f", value ?? "linkage", ["linkage", "short", "none"]);
  } else if (name === "inlines" || name === "noInlines") style.showsInlines = isOn && name === "inlines";
  else if (name === "demangle" || name === "noDemangle") style.isDemangled = isOn && name === "demangle";
  else if (name === "basenames") style.paths = "base";
  else if (name === "relativenames") style.paths = "relative";
  else if (name === "prettyPrint") style.isPretty = isOn;
  else if (name === "verbose") style.isVerbose = isOn;
  else if (name === "outputStyle") style.format = choice("--output-style", value!, ["LLVM", "GNU", "JSON"]);
  else if (name === "adjustVma") options.adjustment = numberFlag("--adjust-vma", value);
  else if (name === "debugFileDirectory") options.debugDirs.push(value!);
  else if (name === "noIndex") options.index = false;
  else if (name === "dwp") options.packages.push(value!);
  else if (name === "debuginfod" || name === "noDebuginfod") options.downloads = name === "debuginfod";
  else if (name === "printSourceContextLines") {
    style.sourceLines = Math.min(Number(numberFlag("--print-source-context-lines", value)), 2 ** 30);
  }
}

export const command: Command = defineCommand({
  summary: "Stand in for llvm-symbolizer: its flags, formats and pipe protocol",
  operands: ["[REQUEST...]"],
  details:
    "A request is [CODE|DATA] [FILE] ADDRESS, with FILE left out after --obj. An address is hex with " +
    "0x, else decimal. With none given, requests are read from standard input, one a line. A link to objscope " +
    "that is named llvm-symbolizer runs this command, as ASAN_SYMBOLIZER_PATH needs.",
  flags: FLAGS,
  raw: true,
  examples: [
    "objscope llvm-symbolizer --obj=./server 0x4e12",
    "objscope llvm-symbolizer 'CODE ./server 0x4e12'",
  ],
  async run(_, args) {
    const preset = splitWords(Deno.env.get("LLVM_SYMBOLIZER_OPTS") ?? "");
    const { options: given, operands } = readToolArguments("llvm-symbolizer", FLAGS, [...preset, ...args]);
    if (given.some(([name]) => name === "help")) return print(commandHelp("llvm-symbolizer", command));
    if (given.some(([name]) => name === "version")) {
      return print("objscope, as llvm-symbolizer of LLVM version 19\n");
    }
    const style: Style = {
      ...PLAIN_STYLE,
      format: "LLVM",
      functions: "linkage",
      showsInlines: true,
      isDemangled: true,
    };
    const options: SessionOptions = {
      adjustment: 0n,
      debugDirs: [],
      packages: [],
      downloads: false,
      index: true,
    };
    for (const [name, value] of given) apply(name, value, style, options);
    const session = new LlvmSession(style, options);
    if (options.module !== undefined) await session.open(options.module);
    if (operands.length === 0) {
      for await (const batch of lineBatches(true)) await session.answer(batch);
    } else {
      // The answers to arguments are one JSON list.
      const answers: unknown[] = [];
      session.onJson = (answer) => answers.push(answer);
      await session.answer({
        addresses: new BigUint64Array(operands.length),
        others: new Map(operands.entries()),
        isWhole: true,
      });
      if (style.format === "JSON") print(`${toJson(answers, style.isPretty ? 2 : undefined)}\n`);
    }
    tellWarnings(session.warnings);
  },
});
