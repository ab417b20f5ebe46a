import { hex } from "../bytes/address.ts";
import { bytesToHex } from "../bytes/text.ts";
import type { Elf, Note } from "../elf/mod.ts";
import { openElf } from "../open/elf.ts";
import { toJson } from "../render/json.ts";
import { type Cell, formatTable } from "../render/table.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, tellWarnings } from "./cli/output.ts";

interface Part {
  readonly records: Iterable<unknown>;
  /** Returns whether there was anything to print. */
  printTable(): boolean;
}

/** Rows that are aligned together. Relocations can run to millions, so they are printed as they come. */
const PAGE_ROWS = 100_000;

function part<T>(records: Iterable<T>, headings: string, row: (record: T) => Cell[]): Part {
  const printTable = () => {
    const pending = Iterator.from(records).map(row);
    for (let isFirst = true;; isFirst = false) {
      const rows: Cell[][] = [];
      for (let next; rows.length < PAGE_ROWS && !(next = pending.next()).done;) rows.push(next.value);
      if (rows.length === 0) return !isFirst;
      print(formatTable(isFirst ? headings.split(" ") : [], rows));
    }
  };
  return { records, printTable };
}

/** One document, with a record on each line. */
function printDocument(summary: object, parts: (Part & { name: string })[]): void {
  print(toJson(summary, 2).slice(0, -"\n}".length));
  for (const { name, records } of parts) {
    print(`,\n  "${name}": [`);
    let separator = "";
    for (const record of records) {
      print(`${separator}\n    ${toJson(record)}`);
      separator = ",";
    }
    print("\n  ]");
  }
  print("\n}\n");
}

const PARTS = {
  sections: (elf: Elf) =>
    part(elf.sections(), "INDEX NAME TYPE FLAGS ADDRESS OFFSET SIZE LINK INFO ALIGN ENTSIZE", Object.values),
  segments: (elf: Elf) =>
    part(elf.segments(), "INDEX TYPE FLAGS OFFSET ADDRESS PHYSICAL FILESIZE MEMSIZE ALIGN", Object.values),
  notes: (elf: Elf) =>
    part(
      elf.notes(),
      "SECTION OWNER TYPE VALUE",
      (note) => [note.section, note.owner, note.type, noteText(note)],
    ),
  dynamic: (elf: Elf) => part(elf.dynamic(), "TAG VALUE TEXT", Object.values),
  versionDefinitions: (elf: Elf) =>
    part(
      elf.versionDefinitions(),
      "DEFINED SYMBOLS PARENTS",
      (each) => [each.version, each.symbols.length, each.parents.join(" ")],
    ),
  versionNeeds: (elf: Elf) =>
    part(elf.versionNeeds(), "LIBRARY NEEDED SYMBOLS", ({ library, version, isWeak, symbols }) => [
      library,
      isWeak ? `${version} (weak)` : version,
      symbols.length > 4
        ? `${symbols.slice(0, 3).join(" ")} and ${symbols.length - 3} more`
        : symbols.join(" "),
    ]),
  relocations: (elf: Elf) =>
    part(
      elf.eachRelocation(),
      "SECTION ADDRESS TYPE ADDEND SYMBOL",
      ({ section, address, type, addend, symbol }) => [section, address, type, addend, symbol],
    ),
};

function noteText({ value, data }: Note): string {
  if (value === null) return data.length > 32 ? `(${data.length} bytes)` : bytesToHex(data);
  if (typeof value !== "object") return String(value);
  const text = (field: unknown) =>
    typeof field === "bigint" ? hex(field) : typeof field === "string" ? field : toJson(field);
  return Object.entries(value).map(([key, field]) => `${key}: ${text(field)}`).join(", ");
}

function summarize(elf: Elf) {
  const { path, header, buildId, interpreter, soname, debugLink } = elf;
  const counts = { sectionCount: elf.sections().length, segmentCount: elf.segments().length };
  return { path, ...header, buildId, interpreter, soname, debugLink, ...counts };
}

function summaryTable(summary: ReturnType<typeof summarize>): string {
  const { debugLink } = summary;
  const rows = Object.entries({
    "File": summary.path,
    "Class": `ELF${summary.bits}, ${summary.byteOrder}-endian`,
    "OS/ABI": `${summary.osAbi}, version ${summary.abiVersion}`,
    "Type": summary.type,
    "Machine": `${summary.machine} (${summary.machineId})`,
    "Entry": hex(summary.entry),
    "Flags": hex(summary.flags),
    "Sections": summary.sectionCount,
    "Segments": summary.segmentCount,
    "Build id": summary.buildId,
    "Interpreter": summary.interpreter,
    "Soname": summary.soname,
    "Debug link": debugLink && `${debugLink.name} (CRC ${hex(debugLink.crc)})`,
  });
  return formatTable([], rows.filter(([, value]) => value !== null));
}

export const command = defineCommand({
  summary: "Show an ELF file's header, sections, segments, notes, dynamic entries, versions or relocations",
  operands: ["FILE"],
  flags: {
    sections: { help: "List the sections", short: "S" },
    segments: { help: "List the segments", short: "l" },
    notes: { help: "List the notes: build id, ABI tag, properties, USDT probes, package", short: "n" },
    dynamic: { help: "List the dynamic section", short: "d" },
    relocs: { help: "List the relocations", short: "r" },
    versions: { help: "List the symbol versions that the file defines and needs" },
    ...JSON_FLAG,
  },
  examples: ["objscope elf /bin/ls", "objscope elf --sections --notes --json /bin/ls"],
  run(flags, [path]) {
    const elf = openElf(path);
    const wanted: Record<string, unknown> = {
      ...flags,
      relocations: flags.relocs,
      versionDefinitions: flags.versions,
      versionNeeds: flags.versions,
    };
    const parts = Object.entries(PARTS).filter(([name]) => wanted[name]).map(([name, read]) => ({
      name,
      ...read(elf),
    }));
    if (flags.json) printDocument(summarize(elf), parts);
    else if (parts.length === 0) print(summaryTable(summarize(elf)));
    else {
      parts.forEach(({ name, printTable }, index) => {
        if (index > 0) print("\n");
        if (!printTable()) print(`No ${name.replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`)}.\n`);
      });
    }
    tellWarnings(elf.warnings);
  },
});
