import type { SearchEvidence } from "../trust.ts";
import type { DsoRequest } from "./request.ts";
import type { Search } from "./search.ts";

/** What a finished search says about whether its files are the right ones. */
export function evidenceOfSearch(search: Search, { kind, buildId, isNamed }: DsoRequest): SearchEvidence {
  const { runtime, symbols, dwarf, lines, attempts, isMismatch } = search;
  const files = [runtime, symbols, dwarf, lines].filter((found) => found !== undefined);
  if (files.length === 0) {
    const isRefused = isMismatch || attempts.some(({ outcome }) => outcome.startsWith("wrong-"));
    return { search: isRefused ? "refused" : "missing" };
  }
  const areSymbolsOfFile = runtime !== undefined &&
    ((symbols ?? runtime) === runtime || Boolean(runtime.elf?.buildId));
  return {
    search: "found",
    areFilesChecked: files.every(({ isVerified }) => isVerified),
    isLayoutInferred: kind === "user" && !runtime && !isNamed,
    followsFileAtPath: kind === "user" && buildId === undefined && areSymbolsOfFile,
  };
}
