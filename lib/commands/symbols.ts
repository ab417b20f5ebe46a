import { ObjscopeError } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import { listSymbols, type SymbolListing } from "../open/symbols.ts";
import { toJson } from "../render/json.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, stdoutSink, tell, tellWarnings } from "./cli/output.ts";

/** One document, written record by record: a table may outgrow the longest string. */
function printRecords(listing: SymbolListing): void {
  print(`{"path": ${toJson(listing.elf.path)}, "symbols": [`);
  let separator = "\n";
  for (const record of listing.eachRecord()) {
    print(`${separator}  ${toJson(record)}`);
    separator = ",\n";
  }
  print("\n]}\n");
}

export const command = defineCommand({
  summary: "List symbols, in the lines that nm prints",
  operands: ["FILE..."],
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
  examples: ["objscope symbols -D /bin/ls", "objscope symbols -CS --size-sort ./server"],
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
    let status = 0;
    for (const path of paths) {
      try {
        const listing = listSymbols(path, options);
        if (paths.length > 1) print(`\n${printable(path)}:\n`);
        if (flags.json) printRecords(listing);
        else listing.write(stdoutSink);
        if (listing.isMissing) {
          const hasDynamic = !flags.dynamic && listing.elf.dynamic().length > 0;
          tell(`${path}: no symbols${hasDynamic ? " (it is stripped; -D lists the dynamic ones)" : ""}`);
        }
        tellWarnings(listing.elf.warnings);
      } catch (error) {
        if (!(error instanceof ObjscopeError)) throw error;
        tell(error.message);
        status = 1;
      }
    }
    return status;
  },
});
