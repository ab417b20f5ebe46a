import { toAddress } from "../bytes/address.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import type { Frame, Location, SourceLine, SourceOptions, SourceOrigin } from "../dso/mod.ts";
import { openSources } from "../open/sources.ts";
import { formatLocation, LocationWriter } from "../render/locations/text.ts";
import { LocationJsonWriter } from "../render/locations/json.ts";
import { addressRuns } from "./cli/address_input.ts";
import type { SpaceLocation } from "../space/mod.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { flushIfFull, print, printJsonLine, stdout, tell, tellWarnings } from "./cli/output.ts";
import { SOURCE_FLAGS, sourceOptions } from "./cli/source_flags.ts";
import { isSpace, openTarget, type Target, TARGET_FLAGS } from "./cli/target.ts";

function parseAddress(target: Target, text: string): bigint {
  const [, section, offset] = /^([^+]+)\+(\w+)$/.exec(text) ?? [];
  if (!section || isSpace(target)) return toAddress(text);
  if (section.startsWith(".") || target.elf?.section(section)) {
    return target.addressInSection(section, offset);
  }
  throw new ObjscopeError("usage", `"${text}" is not an address; objscope decode reads FUNCTION+0xOFFSET`);
}

type SourceReader = (frame: Frame, origin?: SourceOrigin) => SourceLine[] | null;

/** For --source: gives the lines around a frame, and warns once of each file that is missing or in doubt. */
function sourceReader(count: string, options: SourceOptions): SourceReader {
  if (!/^\d{1,9}$/.test(count)) throw new ObjscopeError("usage", "--source takes a number of lines");
  const sources = openSources(options);
  const told = new Set<string>();
  return (frame, origin) => {
    const { file, line } = frame;
    const lines = sources.around(frame, Number(count), origin);
    if (!file || !line || told.has(file)) return lines;
    const { state, foundAt } = sources.file(file, origin);
    const doubt = state === "changed" || state === "newer"
      ? sources.warnings.find((warning) => warning.startsWith(`${foundAt} `))
      : lines
      ? undefined
      : `${file}: cannot show line ${line}; --source-map OLD=NEW says where it is now`;
    if (doubt) {
      told.add(file);
      tell(`warning: ${doubt}`);
    }
    return lines;
  };
}

function printWithSource(target: Target, location: Location, read: SourceReader, json: boolean): void {
  const dso = isSpace(target) ? location.dso && target.dsos(location.dso)[0] : target;
  const address = (location as Partial<SpaceLocation>).linkAddress ?? location.address;
  const sourceOf = (frame: Frame) => read(frame, dso ? { dso, address } : undefined);
  if (!json) return print(formatLocation(location, sourceOf));
  printJsonLine({
    ...location,
    frames: location.frames.map((frame) => ({ ...frame, source: sourceOf(frame) })),
  });
}

/** In an address space, the answer includes the binary. */
function printPlaced(location: Location, json: boolean): void {
  if (json) return printJsonLine(location);
  const trust = location.symbol && location.trust !== "verified" ? `, ${location.trust}` : "";
  const binary = location.dso === null ? "" : `  (${printable(location.dso)}${trust})`;
  print(formatLocation(location).replace("\n", () => `${binary}\n`));
}

export const command = defineCommand({
  summary: "Turn addresses into symbols, source lines and inlined calls",
  operands: ["[ADDRESS...]"],
  details: "Addresses are hex, with or without 0x, or SECTION+OFFSET. With none given, they are read from " +
    "standard input, one a line.",
  flags: {
    ...TARGET_FLAGS,
    symbolsOnly: { help: "Leave out source lines and inlined calls" },
    source: { help: "Show each frame's source line, and this many lines on each side", value: "N" },
    ...SOURCE_FLAGS,
    ...JSON_FLAG,
  },
  examples: [
    "objscope symbolize -e ./server 0x4e12 4f00",
    "objscope symbolize -e ./server --source 2 --source-map /build=. 0x4e12",
    "objscope symbolize --pid 4121 0x7f3a5c098930",
    "objscope symbolize -e vmlinux --json < addresses.txt",
  ],
  async run(flags, operands) {
    const sourceFlag = flags.sourceMap.length > 0
      ? "--source-map"
      : flags.sourceDir.length > 0 && "--source-dir";
    if (sourceFlag && flags.source === undefined) {
      throw new ObjscopeError("usage", `${sourceFlag} has no effect without --source N`);
    }
    const sourceOf = flags.source === undefined
      ? undefined
      : sourceReader(flags.source, sourceOptions(flags));
    const target = await openTarget(flags);
    if (!isSpace(target) && !flags.symbolsOnly) await target.preload();
    const parse = (text: string) => parseAddress(target, text);
    const writer = new (flags.json ? LocationJsonWriter : LocationWriter)(stdout, flushIfFull);
    const runs = operands.length > 0
      ? [{ addresses: BigUint64Array.from(operands, parse), isWhole: true }]
      : addressRuns(parse);
    let status = 0;
    for await (const run of runs) {
      if ("error" in run) {
        // An answer for every line keeps a client in step.
        if (flags.json) {
          printJsonLine({ address: null, symbol: null, frames: [], reason: "bad-input", ...run });
        } else print(printable(`??  (${run.error})`) + "\n");
        tell(`standard input: ${run.error}: ${run.input}`);
        status = 1;
        continue;
      }
      const locations = target.symbolizeMany(run.addresses, {
        symbolsOnly: flags.symbolsOnly,
        oneOff: run.isWhole,
      });
      if (sourceOf) {
        for (const location of locations) printWithSource(target, location, sourceOf, flags.json);
      } else if (!Array.isArray(locations)) writer.write(locations);
      else for (const location of locations) printPlaced(location, flags.json);
    }
    tellWarnings(target.warnings);
    return status;
  },
});
