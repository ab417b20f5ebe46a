import { ObjscopeError } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import { type Attempt, type Dso, openDso } from "../dso/mod.ts";
import { formatTable } from "../render/table.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, printJson, tellWarnings } from "./cli/output.ts";
import { fetchMissing, SEARCH_FLAGS, searchOptions } from "./cli/search_flags.ts";

function attemptRow({ outcome, rule, path, expected, actual, detail }: Attempt): string[] {
  const note = expected ? `has ${actual ?? "none"}, wanted ${expected}` : detail?.replace(`${path}: `, "");
  return [outcome, rule, note ? `${path}  (${note})` : path];
}

function describe(dso: Dso): string {
  const { symbolFile, dwarfFile, lineFile, indexFile, attempts, explanation, advice } = dso.debugSearch();
  const facts = formatTable([], [
    ["Path", dso.path],
    ["Type", dso.type],
    ["Machine", dso.byteOrder ? `${dso.machine}, ${dso.byteOrder}-endian` : dso.machine],
    ["Build id", dso.buildId ?? "none"],
    ["Symbols", symbolFile ?? (dso.elf?.section(".dynsym") ? "exported ones only" : "none")],
    ["DWARF", dwarfFile ?? "none"],
    ...lineFile === dwarfFile ? [] : [["Lines", lineFile]],
    ...indexFile ? [["Index", indexFile]] : [],
    ["Trust", dso.trust],
  ]);
  const search = attempts.length > 0
    ? `\n${formatTable(["OUTCOME", "RULE", "PATH"], attempts.map(attemptRow))}`
    : "";
  if (explanation) {
    return `${facts}${search}\nNo ${symbolFile ? "full " : ""}symbol table: ${printable(explanation)}.\n${
      printable(advice!)
    }\n`;
  }
  const lineAdvice =
    "\nNo source lines: build with -g, install its debug package, or give --debug-dir or --debuginfod.\n";
  return facts + search + (lineFile === null && dso.elf ? lineAdvice : "");
}

export const command = defineCommand({
  summary: "Show what a binary is, and each path tried in the search for its debug files",
  operands: ["[FILE]"],
  details: "FILE is an ELF file, a kernel module, a kallsyms or perf map file, or a module's name as [NAME].",
  flags: {
    kernel: { help: "Show the search for the kernel's symbols" },
    vdsoSearch: { help: "Show the search for the vdso" },
    guest: { help: "The kernel or module is a virtual machine's, with its files under --root" },
    buildId: { help: "The build id that the files must have", value: "HEX" },
    ...SEARCH_FLAGS,
    ...JSON_FLAG,
  },
  examples: [
    "objscope dso /bin/ls",
    "objscope dso --kernel --root ./sysroot --release 6.1.0-28-amd64",
    "objscope dso --vdso-search --json",
  ],
  async run(flags, files) {
    const wanted = [
      ...files,
      ...flags.kernel ? ["[kernel.kallsyms]"] : [],
      ...flags.vdsoSearch ? ["[vdso]"] : [],
    ];
    if (wanted.length !== 1) throw new ObjscopeError("usage", "give one of FILE, --kernel and --vdso-search");
    const dso = openDso(wanted[0], {
      ...searchOptions(flags),
      guest: flags.guest || undefined,
      buildId: flags.buildId,
    });
    if (flags.debuginfod) await fetchMissing([dso]);
    if (flags.json) printJson(dso);
    else print(describe(dso));
    tellWarnings(dso.warnings);
  },
});
