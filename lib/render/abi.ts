import type { Abi, AbiChange, AbiDiff } from "../abi/mod.ts";
import { printable } from "../bytes/text.ts";
import type { VersionNeed } from "../elf/mod.ts";
import { formatTable } from "./table.ts";

/** A type can have thousands of changes after one insertion, and a release thousands of new symbols. */
const MOST_LINES = 12;

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function formatAbi({ path, soname, exports, libraries, needs, glibc }: Abi): string {
  const rows = exports.map(({ name, version, isDefaultVersion, kind, size }) => [
    kind,
    size,
    version ? `${name}${isDefaultVersion ? "@@" : "@"}${version}` : name,
  ]);
  const needed = [...new Set([...libraries, ...needs.map(({ library }) => library)])].map((name) => [
    `  ${name}`,
    needs.filter(({ library }) => library === name).map(({ version }) => version).join(" "),
  ]);
  return [
    `${printable(soname ?? path)} exports ${counted(exports.length, "symbol")}\n`,
    rows.length > 0 ? formatTable(["KIND", "SIZE", "NAME"], rows) : "",
    `\nIt needs ${libraries.length === 1 ? "1 library" : `${libraries.length} libraries`}`,
    glibc ? `, and glibc ${glibc} or newer\n` : "\n",
    formatTable([], needed),
  ].join("");
}

/** Each version that is too new, with all the symbols behind it. */
export function formatNewerNeeds(needs: readonly VersionNeed[]): string {
  const cause = ({ version, symbols }: VersionNeed) =>
    symbols.join(", ") ||
    (version.endsWith("DT_RELR") ? "it was linked with -z pack-relative-relocs" : "the linker added it");
  return formatTable([], needs.map((need) => [need.version, need.library, cause(need)]));
}

export function formatAbiDiff({ changes, symbolsCompared, typesCompared, isComplete }: AbiDiff): string {
  const breaking = changes.filter(({ breaks }) => breaks);
  const harmless = changes.filter(({ breaks }) => !breaks);
  const added = harmless.filter(({ kind }) => kind === "symbol-added");
  const compared = `${counted(symbolsCompared, "export")} compared, ${
    typesCompared === 0 ? "by their symbols only" : `${typesCompared} with their types`
  }`;
  const verdict = breaking.length > 0
    ? counted(breaking.length, "breaking change")
    : isComplete
    ? "No breaking change"
    : "No verdict";
  return [
    ...groupLines("breaks", breaking),
    ...groupLines("ok", harmless.filter(({ kind }) => kind !== "symbol-added")),
    ...cut(added.map(({ name }) => `added   ${printable(name)}`)),
    `${changes.length > 0 ? "\n" : ""}${verdict}; ${counted(added.length, "symbol")} added; ${compared}`,
  ].map((line) => `${line}\n`).join("");
}

function cut(lines: string[]): string[] {
  const rest = lines.length - MOST_LINES;
  return rest > 1 ? [...lines.slice(0, MOST_LINES), `        and ${rest} more, which --json lists`] : lines;
}

/** The changes of one symbol or type stand together, followed by the way to it. */
function groupLines(mark: string, changes: readonly AbiChange[]): string[] {
  return [...Map.groupBy(changes, ({ name }) => name)].flatMap(([name, group]) => {
    const details = [...new Set(group.map(({ detail }) => `          ${printable(detail)}`))];
    const { path } = group[0];
    const way = path.length > 0 ? [`          reached by ${printable(path.join(" -> "))}`] : [];
    return [`${mark.padEnd(7)} ${printable(name)}`, ...cut(details), ...way];
  });
}
