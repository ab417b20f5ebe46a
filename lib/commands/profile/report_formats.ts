// The formats of `report`: how one is chosen, and the writers of all but the tables.
import { ObjscopeError } from "../../bytes/error.ts";
import { encodeText } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Profile, StackFilter } from "../../profile/mod.ts";
import { flagSpellings, type FlagValues, type JSON_FLAG } from "../cli/command.ts";
import { SOURCE_FLAGS, sourceOptions, SYNTAX_FLAG } from "../cli/source_flags.ts";
import { TABLE_FLAGS } from "./report_tables.ts";

const PAGE_FLAGS = {
  noSource: { help: "Leave the text of source files out of the page" },
  ...SOURCE_FLAGS,
  ...SYNTAX_FLAG,
} as const;

export const FORMAT_FLAGS = {
  format: {
    help:
      "A table, an HTML page, a flame graph as SVG, folded stacks, or a profile for pprof, Firefox Profiler or speedscope",
    value: "FORMAT",
    choices: ["text", "json", "html", "svg", "folded", "pprof", "firefox", "speedscope"],
  },
  output: { help: "Write to this file, whose ending implies the format", value: "FILE", short: "o" },
  open: { help: "Write the page, by default to RECORDING.html in this folder, and show it in the browser" },
  weight: {
    help: "What folded stacks count; the default is samples, but period for wall, heap and lock profiles",
    value: "WHAT",
    choices: ["samples", "period"],
  },
  ...PAGE_FLAGS,
} as const;

type Flags = FlagValues<typeof FORMAT_FLAGS & typeof TABLE_FLAGS & typeof JSON_FLAG> & { root?: string };
type Format = NonNullable<Flags["format"]>;

/** What the closing messages need to know of a report. */
export interface Written {
  samples: number;
  unnamedSamples: number;
  sourceLines?: number;
}

export type Exporter = (
  filter: StackFilter & { inline: boolean },
  profile: Profile,
  baseline?: Profile,
) => Written;

const ENDINGS: [RegExp, Format][] = [
  [/\.html?$/i, "html"],
  [/\.svg$/i, "svg"],
  [/\.(pb\.gz|pprof|pb)$/i, "pprof"],
  [/\.(folded|collapsed)$/i, "folded"],
  [/\.speedscope\.json$/i, "speedscope"],
  [/\.firefox\.json$/i, "firefox"],
  [/\.json$/i, "json"],
];

/** The flags that go with only some formats. */
const FORMATS_BY_FLAG: Record<string, readonly Format[]> = {
  json: ["json"],
  weight: ["folded"],
  open: ["html", "svg"],
  ...Object.fromEntries(Object.keys(PAGE_FLAGS).map((flag) => [flag, ["html"]])),
  ...Object.fromEntries(Object.keys(TABLE_FLAGS).map((flag) => [flag, ["text", "json"]])),
  diff: ["text", "json", "html"],
};

export function formatOf(flags: Flags): Format {
  const implied = flags.json ? "json" : ENDINGS.find(([ending]) => ending.test(flags.output ?? ""))?.[1];
  const format = flags.format ?? implied ?? (flags.open ? "html" : "text");
  const misplaced = Object.keys(FORMATS_BY_FLAG).find((flag) =>
    [flags[flag as keyof Flags] || []].flat().length > 0 && !FORMATS_BY_FLAG[flag].includes(format)
  );
  if (misplaced) {
    throw new ObjscopeError(
      "usage",
      `${flagSpellings(misplaced, { help: "" })[0]} does not go with --format ${format}`,
    );
  }
  if (format === "pprof" && flags.output === undefined && Deno.stdout.isTerminal()) {
    throw new ObjscopeError("usage", "pprof is a binary format: give -o FILE, or redirect the output");
  }
  if (flags.open && flags.output !== undefined && implied !== format) {
    throw new ObjscopeError("usage", `--open needs a file that a browser knows: give -o FILE.${format}`);
  }
  return format;
}

async function pageExporter(flags: Flags, writer: ByteWriter): Promise<Exporter> {
  const [{ profilePage }, { openSources }] = await Promise.all([
    import("../../open/profile_page.ts"),
    import("../../open/sources.ts"),
  ]);
  const options = {
    source: !flags.noSource,
    sources: openSources(sourceOptions(flags)),
    syntax: flags.syntax,
  };
  return (filter, profile, baseline) => {
    const page = profilePage(profile, { ...filter, ...options, baseline });
    writer.bytes(encodeText(page.html));
    return page;
  };
}

/** Loads only the renderer that is asked for. `drain` is called whenever `writer` may be emptied. */
export async function exporterOf(
  format: Exclude<Format, "text" | "json">,
  flags: Flags,
  writer: ByteWriter,
  drain: () => void,
): Promise<Exporter> {
  if (format === "html") return pageExporter(flags, writer);
  if (format === "folded") {
    const { writeFolded } = await import("../../render/profile/folded.ts");
    return (filter, profile) => writeFolded(profile.stacks(filter), flags, writer, drain);
  }
  if (format === "pprof") {
    const { toPprof } = await import("../../render/profile/pprof.ts");
    return (filter, profile) => {
      const written = { samples: 0, unnamedSamples: 0 };
      const stacks = profile.stacks({ ...filter, lines: true, perThread: true }).map((stack) => {
        written.samples += stack.samples;
        if (stack.frames[0].symbol === null) written.unnamedSamples += stack.samples;
        return stack;
      });
      writer.bytes(toPprof(stacks, profile.span()));
      return written;
    };
  }
  const { namingOf, rowsOf } = await import("../../render/profile/rows.ts");
  const write = format === "svg"
    ? (await import("../../render/profile/export/svg.ts")).writeSvg
    : format === "firefox"
    ? (await import("../../render/profile/export/firefox.ts")).writeFirefox
    : (await import("../../render/profile/export/speedscope.ts")).writeSpeedscope;
  return (filter, profile) => {
    const rows = rowsOf(profile.stacks({ ...filter, perSample: format !== "svg" }));
    write(rows, { title: profile.paths.join(", "), startedAt: profile.span().startedAt }, writer, drain);
    return namingOf(rows);
  };
}
