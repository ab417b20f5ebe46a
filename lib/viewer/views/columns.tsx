// The cells that the call tree, the table of functions and the details have in common.
import { functionColor } from "../colors.ts";
import { baseName, countText, growthText, percentText, sideText, weightText } from "../model/figures.ts";
import { labelOf } from "../model/profile.ts";
import { type Amount, noiseOf } from "../model/selection.ts";
import type { Page, PageProps } from "./page.ts";
import type { Column } from "./table.tsx";

export interface CostRow {
  readonly functionId: number;
  readonly self: Amount;
  readonly total: Amount;
}

export function Share({ part, whole }: { part: number; whole: number }) {
  const text = percentText(part, whole);
  return <span class={part > 0 ? "share" : "share quiet"} style={{ "--share": text }}>{text}</span>;
}

export function FunctionName({ page: { profile, matches, isDark }, id }: PageProps & { id: number }) {
  const { name, kind, isUnverified } = profile.functions[id];
  const label = labelOf(profile, id);
  return (
    <span class="function" title={name}>
      <i style={{ background: functionColor(kind, name, isDark) }} />
      <span class="mono">{matches?.[id] ? <mark>{label}</mark> : label}</span>
      {kind === "inlined" && <small>inlined</small>}
      {isUnverified && <small>unverified</small>}
    </span>
  );
}

export function Growth({ amount, noise }: { amount: Amount; noise?: number }) {
  const text = growthText(amount, noise);
  const isSlight = text.startsWith("~") || amount.weight === amount.before;
  return <span class={isSlight ? "quiet" : amount.weight > amount.before ? "grew" : "shrank"}>{text}</span>;
}

/** The figures of a row. `main` says which of its costs gets times and samples besides its share. */
export function costColumns({ selection }: Page, main: "self" | "total"): Column<CostRow>[] {
  const { event: { comparison, unit }, whole } = selection;
  const share = (title: string, cost: "self" | "total"): Column<CostRow> => ({
    title,
    kind: cost === main || !comparison ? "figure" : "figure extra",
    cell: (row) => <Share part={row[cost].weight} whole={whole.weight} />,
    rank: (row) => row[cost].weight,
  });
  const figure = (
    title: string,
    value: (amount: Amount) => number,
    text: (value: number) => string,
  ): Column<CostRow> => (
    { title, kind: "figure extra", cell: (row) => text(value(row[main])), rank: (row) => value(row[main]) }
  );
  const shares = [share("Self", "self"), share("Total", "total")];
  if (main === "total") shares.reverse();
  if (!comparison) {
    const period = figure(
      unit === "nanoseconds" ? "Time" : unit === "bytes" ? "Bytes" : "Events",
      ({ weight }) => weight,
      (weight) => weightText(weight, selection),
    );
    return [
      ...shares,
      ...unit === "samples" ? [] : [period],
      figure("Samples", ({ samples }) => samples, countText),
    ];
  }
  return [
    ...shares,
    figure("Before", ({ before }) => before, (weight) => sideText(weight, selection)),
    figure("After", ({ weight }) => weight, (weight) => sideText(weight, selection)),
    {
      title: "Growth",
      kind: "figure",
      cell: (row) => (
        <Growth amount={row[main]} noise={main === "self" ? noiseOf(selection, row.functionId) : undefined} />
      ),
      rank: (row) => Math.abs(row[main].weight - row[main].before),
    },
  ];
}

export function binaryColumn({ profile: { binaries, functions } }: Page): Column<CostRow> {
  const cell = ({ functionId }: CostRow) => {
    const path = binaries[functions[functionId].binary];
    return <span title={path}>{baseName(path)}</span>;
  };
  return { title: "Binary", kind: "binary extra", cell };
}
