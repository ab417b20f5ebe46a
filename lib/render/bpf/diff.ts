import { printable } from "../../bytes/text.ts";
import type { BpfChange, BpfDiff, BpfDiffLine } from "../../open/bpf/diff.ts";

const SIGNS = { added: "+", removed: "-", changed: "~", same: " " };
const LONGEST_VALUE = 100;
/** What is told of a part that was added or removed. */
const MAIN_FIELDS = [
  "section",
  "instructions",
  "type",
  "key",
  "value",
  "max entries",
  "kind",
  "since",
  "optional",
];

/** A line or a few for each changed part, and then the instructions of each changed function. */
export function formatBpfDiff({ changes }: BpfDiff, withInstructions: boolean): string {
  const listings = changes.filter(({ hunks }) => withInstructions && hunks.length > 0).flatMap((
    { name, hunks },
  ) => [
    "",
    `${name}:`,
    ...hunks.flatMap((hunk, index) => [...index > 0 ? ["  ..."] : [], ...hunkLines(hunk)]),
  ]);
  return [...changes.flatMap(summaryLines), ...listings].map((line) => `${printable(line)}\n`).join("");
}

function summaryLines({ kind, name, change, fields, hunks }: BpfChange): string[] {
  const shown = (value: unknown) => {
    const text = String(value ?? "none");
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
  };
  const heading = `${SIGNS[change]} ${kind} ${name}`.trimEnd();
  if (change !== "changed") {
    const facts = fields.filter(({ name }) => MAIN_FIELDS.includes(name))
      .map(({ name, before, after }) =>
        (before ?? after) === true ? name : `${name} ${shown(before ?? after)}`
      );
    return [facts.length > 0 ? `${heading} (${facts.join(", ")})` : heading];
  }
  const count = (wanted: string) => hunks.flat().filter((line) => line.change === wanted).length;
  return [
    hunks.length > 0 ? `${heading} (+${count("added")} -${count("removed")})` : heading,
    ...fields.map(({ name, before, after }) => `    ${name}: ${shown(before)} -> ${shown(after)}`),
  ];
}

/** A changed instruction is headed by its source line. */
function hunkLines(hunk: readonly BpfDiffLine[]): string[] {
  let last = "";
  return hunk.flatMap(({ change, before, after, text, source }) => {
    const numbers = [before, after].map((index) => String(index ?? "").padStart(5)).join(" ");
    const line = `${SIGNS[change]} ${numbers}  ${text}`;
    const statement = source?.text.replaceAll("\t", " ").trim() ?? "";
    if (change === "same" || !source || (statement || `${source.line}`) === last) return [line];
    last = statement || `${source.line}`;
    return [`  ; ${statement} @ ${source.file.slice(source.file.lastIndexOf("/") + 1)}:${source.line}`, line];
  });
}
