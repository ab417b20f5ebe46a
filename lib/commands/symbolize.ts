import { toAddress } from "../bytes/address.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import type { Frame, Location, SourceLine } from "../dso/mod.ts";
import { openSources } from "../open/sources.ts";
import { formatLocation, LocationWriter } from "../render/locations/text.ts";
import { LocationJsonWriter } from "../render/locations/json.ts";
import { addressRuns } from "./cli/address_input.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { dsosAmong, IndexHint } from "./cli/index_hint.ts";
import { flushIfFull, print, printJsonLine, stdout, tell, tellWarnings } from "./cli/output.ts";
import { isSpace, openTarget, type Target, TARGET_FLAGS } from "./cli/target.ts";

function parseAddress(target: Target, text: string): bigint {
  const [, section, offset] = /^([^+]+)\+(\w+)$/.exec(text) ?? [];
  if (!section || isSpace(target)) return toAddress(text);
  if (section.startsWith(".") || target.elf?.section(section)) {
    return target.addressInSection(section, offset);
  }
  throw new ObjscopeError("usage", `"${text}" is not an address; objscope decode reads FUNCTION+0xOFFSET`);
}

/** For --source: gives the lines around a frame. */
function sourceReader(count: string, maps: string[], root?: string): (frame: Frame) => SourceLine[] | null {
  if (!/^\d{1,9}$/.test(count)) throw new ObjscopeError("usage", "--source takes a number of lines");
  const pairs = maps.map((map) => {
    const pair = /^([^=]+)=(.*)$/s.exec(map)?.slice(1);
    if (!pair) {
      throw new ObjscopeError("usage", "--source-map takes OLD=NEW, such as /build=/home/me/project");
    }
    return pair;
  });
  const sources = openSources({ root, sourceMap: Object.fromEntries(pairs) });
  const missing = new Set<string>();
  return (frame) => {
    const lines = sources.around(frame, Number(count));
    if (!lines && frame.file && frame.line && !missing.has(frame.file)) {
      missing.add(frame.file);
      tell(
        `warning: ${frame.file}: cannot show line ${frame.line}; --source-map OLD=NEW says where it is now`,
      );
    }
    return lines;
  };
}

function printWithSource(
  location: Location,
  sourceOf: (frame: Frame) => SourceLine[] | null,
  json: boolean,
): void {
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
    sourceMap: { help: "Look for the sources of folder OLD in NEW", value: "OLD=NEW", repeats: true },
    ...JSON_FLAG,
  },
  examples: [
    "objscope symbolize -e ./server 0x4e12 4f00",
    "objscope symbolize -e ./server --source 2 --source-map /build=. 0x4e12",
    "objscope symbolize --pid 4121 0x7f3a5c098930",
    "objscope symbolize -e vmlinux --json < addresses.txt",
  ],
  async run(flags, operands) {
    if (flags.sourceMap.length > 0 && flags.source === undefined) {
      throw new ObjscopeError("usage", "--source-map has no effect without --source N");
    }
    const sourceOf = flags.source === undefined
      ? undefined
      : sourceReader(flags.source, flags.sourceMap, flags.root);
    const target = await openTarget(flags);
    const hint = new IndexHint(!flags.noIndex && !flags.symbolsOnly);
    if (!isSpace(target) && !flags.symbolsOnly) await target.preload();
    const parse = (text: string) => parseAddress(target, text);
    const writer = new (flags.json ? LocationJsonWriter : LocationWriter)(stdout, flushIfFull);
    const runs = operands.length > 0
      ? [{ addresses: BigUint64Array.from(operands, parse) }]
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
      const locations = hint.timed(() =>
        target.symbolizeMany(run.addresses, { symbolsOnly: flags.symbolsOnly })
      );
      if (sourceOf) { for (const location of locations) printWithSource(location, sourceOf, flags.json); }
      else if (!Array.isArray(locations)) writer.write(locations);
      else for (const location of locations) printPlaced(location, flags.json);
      hint.offer(() => isSpace(target) ? dsosAmong(target, locations) : [target]);
    }
    tellWarnings(target.warnings);
    return status;
  },
});
