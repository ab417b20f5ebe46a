import type { Archive } from "../archive/mod.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import { openArchive } from "../open/archive.ts";
import { fileKind } from "../open/file_kind.ts";
import { listSymbols, type SymbolListing, type SymbolListOptions } from "../open/symbols.ts";
import { toJson } from "../render/json.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, stdoutSink, tell, tellWarnings } from "./cli/output.ts";

/** How the files of one run are listed. */
interface Style {
  readonly options: SymbolListOptions;
  readonly isJson: boolean;
}

/** One document, written record by record: a table may outgrow the longest string. */
function printRecords(listing: SymbolListing): void {
  print(`{"path": ${toJson(listing.elf.path)}, "symbols": [`);
  let separator = "\n";
  for (const record of listing.eachRecord()) {
    print(`${separator}  ${toJson(record)}`);
    separator = ",\n";
  }
  print("\n]}");
}

function printListing(listing: SymbolListing, { options, isJson }: Style): void {
  const { elf } = listing;
  if (isJson) printRecords(listing);
  else listing.write(stdoutSink);
  if (listing.isMissing) {
    const hasDynamic = !options.dynamic && elf.dynamic().length > 0;
    tell(`${elf.path}: no symbols${hasDynamic ? " (it is stripped; -D lists the dynamic ones)" : ""}`);
  }
  tellWarnings(elf.warnings);
}

/** Tells of a failure and goes on, as nm does. Returns whether there was none. */
function succeeds(action: () => boolean | void): boolean {
  try {
    return action() ?? true;
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    tell(error.message);
    return false;
  }
}

/** Returns whether the whole archive could be read. A member that is not ELF is no failure. */
function printArchive(archive: Archive, style: Style): boolean {
  let printed = 0;
  if (style.isJson) print(`{"path": ${toJson(archive.path)}, "members": [`);
  const outcomes = archive.members().map((member) =>
    succeeds(() => {
      if (!member.isElf) return archive.format === "zip" || tell(`${member.path}: not an ELF file`);
      const listing = listSymbols(member.elf(), style.options);
      // A thin archive's member is a file of its own, and nm gives that file's path.
      const name = listing.elf.path === member.path ? member.name : listing.elf.path;
      print(style.isJson ? `${printed++ > 0 ? "," : ""}\n` : `\n${printable(name)}:\n`);
      printListing(listing, style);
    })
  );
  if (style.isJson) print("\n]}");
  for (const damage of archive.warnings) tell(damage);
  return archive.warnings.length === 0 && outcomes.every(Boolean);
}

/** An ELF file is tried first, so that a compressed one is unpacked only once. */
function open(path: string, options: SymbolListOptions): SymbolListing | Archive {
  try {
    return listSymbols(path, options);
  } catch (error) {
    const isOtherFormat = error instanceof ObjscopeError && error.code === "malformed";
    if (isOtherFormat && ["archive", "zip", "linker-script"].includes(fileKind(path))) {
      return openArchive(path);
    }
    throw error;
  }
}

export const command = defineCommand({
  summary: "List symbols, in the lines that nm prints",
  operands: ["FILE..."],
  details: "FILE is an ELF file, a static library, a zip file, or one member as 'lib.a(member.o)'.",
  flags: {
    dynamic: { help: "List the dynamic symbols, with their versions", short: "D" },
    demangle: { help: "Demangle C++ and Rust names", short: "C" },
    noDemangle: { help: "Leave names mangled (the default)" },
    printSize: { help: "Print sizes too", short: "S" },
    numericSort: { help: "Sort by address", short: "n" },
    sizeSort: { help: "Sort by size, leaving out symbols without one" },
    noSort: { help: "Keep the table's order", short: "p" },
    reverseSort: { help: "Reverse the sort", short: "r" },
    externOnly: { help: "Only external symbols", short: "g" },
    undefinedOnly: { help: "Only undefined symbols", short: "u" },
    definedOnly: { help: "Only defined symbols", short: "U" },
    debugSyms: { help: "Also file and section symbols", short: "a" },
    specialSyms: { help: "Also mapping symbols, such as ARM's $d" },
    ...JSON_FLAG,
  },
  examples: [
    "objscope symbols -D /bin/ls",
    "objscope symbols -CS --size-sort ./server",
    "objscope symbols -g libz.a",
  ],
  run(flags, paths) {
    if (flags.json && paths.length > 1) throw new ObjscopeError("usage", "--json takes one file");
    const options = {
      dynamic: flags.dynamic,
      demangle: flags.demangle && !flags.noDemangle,
      sizes: flags.printSize,
      sort: flags.noSort ? "none" : flags.sizeSort ? "size" : flags.numericSort ? "address" : "name",
      reverse: flags.reverseSort,
      externalOnly: flags.externOnly,
      definedOnly: flags.definedOnly,
      undefinedOnly: flags.undefinedOnly,
      debugSymbols: flags.debugSyms,
      specialSymbols: flags.specialSyms,
    } as const;
    const style = { options, isJson: flags.json };
    const outcomes = paths.map((path) =>
      succeeds(() => {
        const opened = open(path, options);
        if (paths.length > 1) print(`\n${printable(path)}:\n`);
        const isWhole = "members" in opened ? printArchive(opened, style) : printListing(opened, style);
        if (flags.json) print("\n");
        return isWhole;
      })
    );
    return outcomes.every(Boolean) ? 0 : 1;
  },
});
