import { ObjscopeError } from "../../bytes/error.ts";
import type { SourceFiles, SourceOptions } from "../../dso/mod.ts";
import type { FlagValues } from "./command.ts";
import { tell } from "./output.ts";

/** The flags of every command that reads source files. */
export const SOURCE_FLAGS = {
  sourceDir: { help: "Also look for source files in this folder", value: "DIR", repeats: true },
  sourceMap: { help: "Look for the sources of folder OLD in NEW", value: "OLD=NEW", repeats: true },
} as const;

export const SYNTAX_FLAG = {
  syntax: { help: "How x86 operands are written; att by default", choices: ["att", "intel"] },
} as const;

export function sourceOptions(flags: FlagValues<typeof SOURCE_FLAGS> & { root?: string }): SourceOptions {
  const pairs = flags.sourceMap.map((map) => {
    const pair = /^([^=]+)=(.*)$/s.exec(map)?.slice(1);
    if (pair) return pair;
    throw new ObjscopeError("usage", "--source-map takes OLD=NEW, such as /build=/home/me/project");
  });
  return { root: flags.root, sourceMap: Object.fromEntries(pairs), sourceDirs: flags.sourceDir };
}

/** For --debuginfod: downloads the files that `sources` has missed, and says whether there is more to show now. */
export async function fetchSources(sources: SourceFiles): Promise<boolean> {
  try {
    return await sources.fetchMissing() > 0;
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    tell(`warning: ${error.message}`);
    return true;
  }
}
