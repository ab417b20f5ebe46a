import { diffAbi, needsNewerThan, readAbi } from "../../abi/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { openDso } from "../../dso/mod.ts";
import { onFile } from "../../host/file.ts";
import { filesUnder, isFolder } from "../../host/folder.ts";
import { formatAbi, formatAbiDiff, formatNewerNeeds } from "../../render/abi.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { flush, print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { DEBUG_FILE_FLAGS, debugFileOptions, fetchMissing } from "../cli/search_flags.ts";

function headersIn(paths: string[]): string[] | undefined {
  // A misspelled folder would count as a header's name, and leave every type private.
  for (const path of paths) onFile(path, () => Deno.statSync(path));
  const files = paths.flatMap((path) => isFolder(path) ? filesUnder(path, /./) : [path]);
  // With no header every type would be private, and every change would pass.
  if (paths.length > 0 && files.length === 0) throw new ObjscopeError("usage", "--headers names no file");
  return paths.length > 0 ? files : undefined;
}

export const command = defineCommand({
  summary: "List what a library exports and needs, or check that a new build breaks no caller",
  operands: ["FILE"],
  flags: {
    diff: {
      help: "Compare with this older build, and exit 1 if callers of that one may break",
      value: "OLD",
    },
    headers: {
      help: "With --diff, the public headers or their folder: other types are opaque behind pointers",
      value: "PATH",
      repeats: true,
    },
    maxGlibc: {
      help: "Exit 1 if the file needs a newer glibc than this, and name the symbols",
      value: "RELEASE",
    },
    ...DEBUG_FILE_FLAGS,
    ...JSON_FLAG,
  },
  details:
    "--diff compares symbols and, where both builds have DWARF or a debug file, the signatures, layouts, " +
    "enumerators and virtual tables that an export can reach. Additions pass.",
  examples: [
    "objscope abi libfoo.so",
    "objscope abi new/libfoo.so --diff old/libfoo.so --headers include",
    "objscope abi ./server --max-glibc 2.28",
  ],
  async run(flags, [path]) {
    if (flags.headers.length > 0 && flags.diff === undefined) {
      throw new ObjscopeError("usage", "--headers needs a baseline: give --diff OLD");
    }
    const options = { ...debugFileOptions(flags), headers: headersIn(flags.headers) };
    if (flags.debuginfod && flags.diff) {
      await fetchMissing([path, flags.diff].map((each) => openDso(each, options)));
    }
    const abi = flags.diff === undefined || flags.maxGlibc !== undefined ? readAbi(path, options) : undefined;
    const tooNew = flags.maxGlibc === undefined ? undefined : needsNewerThan(abi!.needs, flags.maxGlibc);
    const diff = flags.diff === undefined ? undefined : diffAbi(flags.diff, path, options);
    if (flags.json) printJson({ ...diff ?? { ...abi, changes: [] }, ...tooNew && { tooNew } });
    else {
      if (diff) print(formatAbiDiff(diff));
      if (tooNew?.length === 0) {
        print(abi!.glibc ? `It needs glibc ${abi!.glibc}\n` : "It needs no version of glibc\n");
      } else if (tooNew) print(formatNewerNeeds(tooNew));
      else if (!diff) print(formatAbi(abi!));
    }
    flush();
    tellWarnings((diff ?? abi!).warnings);
    if (tooNew?.length) {
      tell(`${path}: it needs versions that glibc ${flags.maxGlibc} cannot be relied on to have`);
    }
    if (diff?.isComplete === false) {
      tell(`${path}: not all could be compared, so a break may have been missed`);
    }
    return diff?.breaks || diff?.isComplete === false || tooNew?.length ? 1 : 0;
  },
});
