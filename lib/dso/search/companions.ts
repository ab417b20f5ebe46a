import { uncompressed } from "../../bytes/compress/compressed_file.ts";
import { addWarning, tolerate, unlessUnreachable } from "../../bytes/error.ts";
import { bytesToHex } from "../../bytes/text.ts";
import type { DwarfSections } from "../../dwarf/read/file.ts";
import type { SplitFinder } from "../../dwarf/read/split.ts";
import { Elf } from "../../elf/elf.ts";
import { cursorOver } from "../../elf/internals.ts";
import { baseName, directoryName, type Host } from "../../host/host.ts";
import type { Companion } from "../../index/format.ts";
import { debugSectionsOf } from "../debug_sections.ts";
import type { DsoType } from "./patterns.ts";
import { type Found, type Search, type Verdict, verdictOf } from "./search.ts";
import { buildIdFields, type SearchScope } from "./scope.ts";

type Place = readonly [host: Host, path: string];

/** How a debug file names its supplementary file, and the identity that this must have. */
interface SupplementaryLink {
  readonly path: string;
  readonly id: string;
}

const BY_BUILD_ID = ["{debugDir}/.build-id/{buildIdPath}.debug", "{debuginfod}/{buildId}/debuginfo"];

/** Finds the files that a debug file refers to. Each path tried joins the binary's own search. */
export class CompanionSearch implements SplitFinder {
  /** The files that were asked for and not found. */
  readonly missing: Companion[] = [];
  /** The binary and its debug file, as named and with their links followed. */
  readonly #own: Place[];
  readonly #listed = new Set<string>();
  #supplementary?: [DwarfSections | undefined];

  constructor(readonly scope: SearchScope, readonly search: Search, readonly debug: Found & { elf: Elf }) {
    const candidates = [debug.candidate, search.runtime?.candidate].filter((each) => each !== undefined);
    this.#own = candidates.filter(({ path }) => !/^[[<]/.test(path)).flatMap(({ host, path }): Place[] => [
      [host, unlessUnreachable(() => host.realPath(path)) ?? path],
      [host, path],
    ]);
  }

  findSupplementary(): DwarfSections | undefined {
    return (this.#supplementary ??= [this.#searchSupplementary()])[0];
  }

  /** The build id of the supplementary file, if the debug file names one that was not found. */
  missingSupplementaryId(): string | undefined {
    const link = unlessUnreachable(() => gnuLink(this.debug.elf));
    return link?.id && !this.findSupplementary() ? link.id : undefined;
  }

  /** Whether a file that was missing may now be at hand. */
  exists([name, directory]: Companion): boolean {
    if (name === undefined) return this.findSupplementary() !== undefined;
    let isFound = false;
    this.findPackage(() => isFound = true);
    if (!isFound) this.findObject(name, directory ?? "", () => isFound = true);
    return isFound;
  }

  findPackage(accept: (sections: DwarfSections) => boolean): void {
    const places = this.#own.map(([host, path]): Place => [host, `${path.replace(/\.debug$/, "")}.dwp`]);
    const loose = places.flatMap(([, path]) => this.#inDebugDirs(baseName(path)));
    const given = (this.scope.options.dwarfPackages ?? []).map((named): Place => {
      const { host, path } = this.scope.given("split-package", named);
      return [host, path];
    });
    // Only a file that is there is tried, since few servers give a package.
    const downloaded = [
      ...this.scope.candidates(["split-package", BY_BUILD_ID[1]], buildIdFields(this.search.buildId)),
    ]
      .filter(({ host, path }) =>
        unlessUnreachable(() => new Elf(host.open(path)).section(".debug_cu_index"))
      )
      .map(({ host, path }): Place => [host, path]);
    this.#first(
      "split-package",
      [...given, ...places, ...loose, ...downloaded],
      (elf) => this.#judgeSplit(elf, accept),
    );
  }

  findObject(name: string, directory: string, accept: (sections: DwarfSections) => boolean): void {
    const places: Place[] = [
      [this.scope.host, name.startsWith("/") || !directory ? name : `${directory}/${name}`],
      ...name.startsWith("/") ? [] : this.#beside(name),
      ...this.#beside(baseName(name)),
      ...this.#inDebugDirs(name),
      ...this.#inDebugDirs(baseName(name)),
    ];
    const found = this.#first("split-object", places, (elf) => this.#judgeSplit(elf, accept));
    if (!found) this.missing.push([name, directory]);
  }

  #judgeSplit(elf: Elf, accept: (sections: DwarfSections) => boolean): Verdict {
    if (accept(debugSectionsOf(elf, this.search.warnings))) return { outcome: "found" };
    return { outcome: "changed", detail: "it has no unit with the id that the binary asks for" };
  }

  #searchSupplementary(): DwarfSections | undefined {
    const { warnings } = this.search;
    const link = tolerate(warnings, () => gnuLink(this.debug.elf) ?? standardLink(this.debug.elf));
    if (!link?.path) return undefined;
    const { path, id } = link;
    const underDebugDir = path.replace(/^.*\/(?=\.dwz\/)/, "");
    const places: Place[] = [
      ...path.startsWith("/") ? [[this.scope.host, path] as const] : this.#beside(path),
      ...BY_BUILD_ID.flatMap((
        pattern,
      ) => [...this.scope.candidates(["supplementary", pattern], buildIdFields(id))])
        .map(({ host, path }): Place => [host, path]),
      ...this.#inDebugDirs(underDebugDir),
      ...this.#inDebugDirs(baseName(path)),
      ...this.#beside(baseName(path)),
    ];
    const found = this.#first("supplementary", places, (elf) => {
      const actual = standardLink(elf)?.id ?? elf.buildId;
      return actual === id ? { outcome: "found" } : { outcome: "wrong-build-id", expected: id, actual };
    });
    if (found) return debugSectionsOf(found, warnings);
    this.missing.push([]);
    const cause = `its supplementary file ${path} was not found, so names from DWARF may be missing`;
    addWarning(warnings, `${this.debug.path}: ${cause}`);
    return undefined;
  }

  #beside(name: string): Place[] {
    return this.#own.map(([host, path]) => [host, `${directoryName(path)}/${name}`]);
  }

  #inDebugDirs(name: string): Place[] {
    return (this.scope.options.debugDirs ?? []).map((directory) => {
      const { host, path } = this.scope.given("custom-debuginfo", directory);
      return [host, `${path}/${name}`];
    });
  }

  /** One file can hold several units, so a path may be tried again for another. It is listed once. */
  #first(rule: DsoType, places: Place[], judge: (elf: Elf) => Verdict): Elf | undefined {
    const tried = new Set<string>();
    for (const [host, path] of places) {
      const shown = host.display(path);
      if (tried.has(shown)) continue;
      tried.add(shown);
      let elf: Elf | undefined;
      const verdict = verdictOf(() => judge(elf = new Elf(uncompressed(host.open(path)))));
      if (!this.#listed.has(shown)) this.search.attempts.push({ rule, path: shown, ...verdict });
      this.#listed.add(shown);
      if (verdict.outcome === "found") return elf;
    }
    return undefined;
  }
}

export function hasSupplement(elf: Elf): boolean {
  return elf.section(".gnu_debugaltlink") !== undefined || elf.section(".debug_sup") !== undefined;
}

/** .gnu_debugaltlink: a path and a build id. */
function gnuLink(elf: Elf): SupplementaryLink | undefined {
  const section = elf.section(".gnu_debugaltlink");
  if (!section || section.type === "NOBITS") return undefined;
  const cursor = cursorOver(elf, elf.sectionData(section), section.name);
  return { path: cursor.string(), id: bytesToHex(cursor.bytes(Math.min(cursor.remaining, 256))) };
}

/** .debug_sup (DWARF 5, section 7.3.6), which both files have, with the same checksum. */
function standardLink(elf: Elf): SupplementaryLink | undefined {
  const section = elf.section(".debug_sup");
  if (!section || section.type === "NOBITS") return undefined;
  const cursor = cursorOver(elf, elf.sectionData(section), section.name).seek(3);
  return { path: cursor.string(), id: bytesToHex(cursor.bytes(Math.min(cursor.uleb(), 256), "checksum")) };
}
