import { printable } from "../../bytes/text.ts";
import type { BpfCheck, BpfProblem, BpfTargetCheck } from "../../open/bpf/check.ts";
import { formatTable } from "../table.ts";

/** With more kernels than this, they are the rows of the matrix, if there are fewer programs. */
const MOST_COLUMNS = 5;
const SHORT_PATH = 24;
const WHOLE_OBJECT = "(object)";

/** The matrix of programs against kernels, and then each problem once, with the kernels that have it. */
export function formatBpfCheck({ targets }: BpfCheck, withRelocations: boolean): string {
  const labels = shortLabels(targets.map(({ btf }) => btf));
  const sections = [
    ...withRelocations ? targets.map((target, index) => relocationTable(target, labels[index])) : [],
    matrix(targets, labels),
    ...problemTexts(targets, labels),
    targets.flatMap(({ notes }, index) =>
      notes.map((note) => `${printable(`note: ${labels[index]}: ${note}`)}\n`)
    ).join(""),
  ];
  return sections.filter(Boolean).join("\n");
}

/** As few of each long path's last parts as keep the paths apart. */
function shortLabels(paths: readonly string[]): string[] {
  const distinct = new Set(paths).size;
  for (let parts = 1;; parts++) {
    const labels = paths.map((path) =>
      path.length <= SHORT_PATH ? path : path.split("/").slice(-parts).join("/")
    );
    if (new Set(labels).size === distinct) return labels;
  }
}

function matrix(targets: readonly BpfTargetCheck[], labels: readonly string[]): string {
  const word = (verdict: string, isBinding = true) => verdict === "fails" && isBinding ? "FAILS" : verdict;
  const rows = targets[0].programs.map(({ name, isOptional }, index) => [
    isOptional ? `${name} (optional)` : name,
    ...targets.map(({ programs }) => word(programs[index].verdict, !isOptional)),
  ]);
  const whole = targets.map(({ problems }) =>
    problems.filter(({ program }) => program === null).map(({ verdict }) => verdict)
  );
  if (rows.length === 0 || whole.some((verdicts) => verdicts.length > 0)) {
    rows.push([
      WHOLE_OBJECT,
      ...whole.map((verdicts) => word(verdicts.includes("fails") ? "fails" : verdicts[0] ?? "ok")),
    ]);
  }
  if (labels.length <= Math.max(MOST_COLUMNS, rows.length)) return formatTable(["PROGRAM", ...labels], rows);
  return formatTable(
    ["KERNEL", ...rows.map(([name]) => name)],
    labels.map((label, index) => [label, ...rows.map((row) => row[index + 1])]),
  );
}

function problemTexts(targets: readonly BpfTargetCheck[], labels: readonly string[]): string[] {
  const all = targets.flatMap(({ problems }, index) =>
    problems.map((problem) => ({ problem, label: labels[index] }))
  );
  // Unrolled loops and inlined functions repeat one line's problem many times.
  const keyOf = ({ program, verdict, cause, source }: BpfProblem) =>
    JSON.stringify([program, verdict, cause, source]);
  return [...Map.groupBy(all, ({ problem }) => keyOf(problem)).values()].map((group) => {
    const { program, verdict, cause, source, instruction } = group[0].problem;
    const kernels = [...new Set(group.map(({ label }) => label))].join(", ");
    const more = new Set(group.map(({ problem }) => problem.instruction)).size - 1;
    const at = instruction === null || program === null
      ? ""
      : `, instruction ${instruction}${more > 0 ? ` and ${more} more` : ""}`;
    return [
      `${program ?? "the object"} ${verdict === "fails" ? "fails" : "may fail"} on ${kernels}${at}:`,
      `  ${cause}`,
      ...source?.line ? [`  ${source.file}:${source.line}: ${source.text.replaceAll("\t", " ").trim()}`] : [],
    ].map((line) => `${printable(line.trimEnd())}\n`).join("");
  });
}

function relocationTable({ relocations }: BpfTargetCheck, label: string): string {
  const rows = relocations.map((
    { program, instruction, kind, access, value, outcome },
  ) => [program, instruction, kind, access, value, outcome]);
  return `${printable(label)}:\n${
    formatTable(["PROGRAM", "INSTRUCTION", "KIND", "ACCESS", "VALUE", "OUTCOME"], rows)
  }`;
}
