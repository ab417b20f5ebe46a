import { ObjscopeError } from "../bytes/error.ts";
import type { VersionNeed } from "../elf/mod.ts";

/** Versions that stand for a feature of the loader, with the first release of glibc that defines each. */
const FEATURE_RELEASES = new Map([
  ["GLIBC_ABI_DT_RELR", "2.36"],
  // Stable branches of older releases got these three later.
  ["GLIBC_ABI_GNU_TLS", "2.43"],
  ["GLIBC_ABI_GNU2_TLS", "2.43"],
  ["GLIBC_ABI_DT_X86_64_PLT", "2.43"],
]);

function releaseOf({ version }: VersionNeed): string | undefined {
  return /^GLIBC_(\d+(?:\.\d+)+)$/.exec(version)?.[1] ?? FEATURE_RELEASES.get(version);
}

function compareReleases(a: string, b: string): number {
  const [left, right] = [a, b].map((release) => release.split(".").map(Number));
  return [0, 1, 2].map((index) => (left[index] ?? 0) - (right[index] ?? 0)).find(Boolean) ?? 0;
}

export function oldestGlibcFor(needs: readonly VersionNeed[]): string | null {
  return needs.flatMap((need) => !need.isWeak && releaseOf(need) || []).sort(compareReleases).at(-1) ?? null;
}

/**
 * The needs that a release of glibc, such as `2.28`, cannot meet. `GLIBC_PRIVATE`, and any other version of
 * glibc that names no known release, is among them, since no release is sure to have it.
 *
 * @example
 * needsNewerThan(openElf("/bin/ls").versionNeeds(), "2.28")
 */
export function needsNewerThan(needs: readonly VersionNeed[], glibc: string): VersionNeed[] {
  const release = /^(?:GLIBC_)?(\d+\.\d+(?:\.\d+)?)$/i.exec(typeof glibc === "string" ? glibc.trim() : "")
    ?.[1];
  if (!release) {
    throw new ObjscopeError(
      "usage",
      `Cannot use "${glibc}" as a release of glibc: expected text such as "2.28"`,
    );
  }
  return needs.filter((need) => {
    const needed = releaseOf(need);
    return need.version.startsWith("GLIBC_") && !need.isWeak &&
      (!needed || compareReleases(needed, release) > 0);
  });
}
