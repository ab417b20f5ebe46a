import { ObjscopeError } from "../../bytes/error.ts";
import { type Dso, openDso } from "../../dso/mod.ts";
import type { FlagValues } from "./command.ts";
import { fetchMissing, SEARCH_FLAGS, searchOptions } from "./search_flags.ts";

/** The flags that say whose addresses and names a command works on. */
export const TARGET_FLAGS = {
  exe: { help: "A binary, in its link addresses", value: "FILE", short: "e" },
  ...SEARCH_FLAGS,
} as const;

export type Target = Dso;

export async function openTarget(flags: FlagValues<typeof TARGET_FLAGS>): Promise<Target> {
  if (flags.exe === undefined) throw new ObjscopeError("usage", "missing a target: give -e FILE");
  const dso = openDso(flags.exe, searchOptions(flags));
  // A damaged file is refused now, before any input is awaited.
  dso.debugSearch();
  if (flags.debuginfod) await fetchMissing([dso]);
  return dso;
}
