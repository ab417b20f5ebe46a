import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { printable } from "../bytes/text.ts";
import { type Dso, openDso } from "../dso/mod.ts";
import { fileKind } from "../open/file_kind.ts";
import { onFile } from "../host/file.ts";
import { clearIndexes, type IndexEntry, type IndexSummary, listIndexes, writeIndex } from "../open/index.ts";
import { formatTable } from "../render/table.ts";
import { defineCommand, type FlagValues, JSON_FLAG } from "./cli/command.ts";
import { flush, print, printJson, tell, tellWarnings } from "./cli/output.ts";
import { fetchMissing, SEARCH_FLAGS, searchOptions } from "./cli/search_flags.ts";

const sizeText = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** The binaries that one operand stands for. */
interface Input {
  readonly dsos: readonly Dso[];
  readonly isRecording: boolean;
}

async function openInput(path: string, flags: FlagValues<typeof SEARCH_FLAGS>): Promise<Input> {
  const options = { ...searchOptions(flags), index: false };
  // A name such as [kernel.kallsyms], or a path within --root, is no file here.
  const kind = unlessUnreachable(() => fileKind(path));
  if (kind !== "recording" && kind !== "pack") return { dsos: [openDso(path, options)], isRecording: false };
  const { openProfile } = await import("../open/profile.ts");
  return { dsos: openProfile(path, options).dsos(), isRecording: true };
}

function printEntries(entries: readonly IndexEntry[], isCleared: boolean): void {
  const rows = entries.map(({ size, dso, path }) => [sizeText(size), dso ?? "(damaged)", path]);
  if (rows.length > 0) print(formatTable(["SIZE", "BINARY", "INDEX"], rows));
  const total = sizeText(entries.reduce((sum, { size }) => sum + size, 0));
  print(
    `${isCleared ? "Removed " : ""}${rows.length} ${rows.length === 1 ? "index" : "indexes"}, ${total}.\n`,
  );
}

function printSummary({ dso, path, size, symbols, hasLines }: IndexSummary): void {
  const content = `${symbols} symbols${hasLines ? " and source lines" : ", no source lines"}`;
  print(`${printable(`${dso}: ${content}, ${sizeText(size)} in ${path}`)}\n`);
  flush();
}

export const command = defineCommand({
  summary: "Index a binary's symbols, lines and inlined calls, so that later lookups skip its DWARF",
  operands: ["[FILE...]"],
  details:
    "FILE is a binary, or a recording, whose binaries are then indexed. Without -o, an index goes to " +
    "your cache, where every command finds it. One that is written with -o is found through --debug-dir.",
  flags: {
    output: { help: "The file to write or, for several binaries, the folder", value: "OUT", short: "o" },
    list: { help: "List the indexes in your cache" },
    clear: { help: "Remove the indexes in your cache" },
    ...SEARCH_FLAGS,
    ...JSON_FLAG,
  },
  examples: [
    "objscope index vmlinux",
    "objscope index perf.data",
    "objscope index ./server -o symbols/server.index",
    "objscope index --list",
  ],
  async run(flags, paths) {
    const { output, list, clear, json } = flags;
    if (Number(paths.length > 0) + Number(list) + Number(clear) !== 1 || (output && paths.length === 0)) {
      throw new ObjscopeError("usage", "give one of FILE..., --list and --clear (see objscope index --help)");
    }
    if (output === "-") throw new ObjscopeError("usage", "-o takes a file or a folder, not -");
    if (list || clear) {
      const entries = clear ? clearIndexes() : listIndexes();
      return json ? printJson(entries) : printEntries(entries, clear);
    }
    const inputs: Input[] = [];
    for (const path of paths) inputs.push(await openInput(path, flags));
    if (output !== undefined && (inputs.length > 1 || inputs[0].isRecording || output.endsWith("/"))) {
      onFile(output, () => Deno.mkdirSync(output, { recursive: true }));
    }
    const summaries: IndexSummary[] = [];
    let status = 0;
    for (const { dsos, isRecording } of inputs) {
      if (flags.debuginfod) await fetchMissing(dsos);
      for (const dso of dsos) {
        try {
          summaries.push(writeIndex(dso, { output }));
        } catch (error) {
          if (!(error instanceof ObjscopeError) || error.code !== "not-found") throw error;
          // Most recordings have JIT code or a stripped library.
          tell(isRecording ? `warning: ${error.message}` : error.message);
          if (!isRecording) status = 1;
          continue;
        }
        if (!json) printSummary(summaries.at(-1)!);
        tellWarnings(summaries.at(-1)!.warnings);
      }
    }
    if (json) printJson(summaries);
    return summaries.length === 0 ? 1 : status;
  },
});
