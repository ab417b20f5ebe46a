import { useState } from "preact/hooks";
import { codeOwnerOf, heaviestPath } from "../model/branches.ts";
import { baseName } from "../model/figures.ts";
import { labelOf } from "../model/profile.ts";
import type { CodeInstruction, CodeLine, CodeShares, PageCode } from "../schema.ts";
import type { PageProps } from "./page.ts";
import { type Column, Table } from "./table.tsx";

type Costed = { readonly shares: CodeShares };

function Listing({ code: { lines, instructions }, event }: { code: PageCode; event: number }) {
  const heatOf = ({ shares }: Costed) => shares[event][0];
  /** The index of the hottest of the rows that are wanted, or -1. */
  const hottest = <Row extends Costed>(rows: readonly Row[], isWanted: (row: Row) => boolean) =>
    rows.reduce(
      (best, row, index) => isWanted(row) && (best < 0 || heatOf(row) > heatOf(rows[best])) ? index : best,
      -1,
    );
  const atLine = (line: number) => ({
    line,
    instruction: hottest(instructions, (each) => line < 0 || each.line === line),
  });
  const [chosen, choose] = useState(() => atLine(hottest(lines, () => true)));
  const shares = ["Self", "Below"].map((title, side): Column<Costed> => ({
    title,
    kind: side === 0 ? "figure" : "figure extra",
    cell({ shares }) {
      const text = `${shares[event][side].toFixed(2)}%`;
      return shares[event][side] > 0 && <span class="share" style={{ "--share": text }}>{text}</span>;
    },
  }));
  const placeOf = (line?: CodeLine) =>
    line && <span title={line.file}>{baseName(line.file)}:{line.line}</span>;
  const ofLines: Column<CodeLine>[] = [
    ...shares,
    { title: "Line", kind: "place", cell: placeOf },
    { title: "Source", kind: "text", cell: ({ text }) => text },
  ];
  const ofInstructions: Column<CodeInstruction>[] = [
    ...shares,
    { title: "Address", kind: "place", cell: ({ address }) => address },
    {
      title: "Instruction",
      kind: "text",
      cell: ({ text, loopDepth }) => (
        <>
          <span class="loops">{"│".repeat(loopDepth)}</span>
          {text}
        </>
      ),
    },
    ...lines.length > 0
      ? [{ title: "Line", kind: "binary extra", cell: ({ line }: CodeInstruction) => placeOf(lines[line]) }]
      : [],
  ];
  const heat = (row: Costed) => ({ style: { "--heat": `${Math.min(34, 4 * Math.sqrt(heatOf(row)))}%` } });
  return (
    <>
      {lines.length > 0 && (
        <Table
          label="Source"
          columns={ofLines}
          rows={lines}
          selected={chosen.line}
          attributesOf={heat}
          onSelect={(_, line) => choose(atLine(line))}
        />
      )}
      {instructions.length > 0 && (
        <Table
          label="Instructions"
          columns={ofInstructions}
          rows={instructions}
          selected={chosen.instruction}
          attributesOf={(row) => ({
            ...heat(row),
            "data-related": row.line >= 0 && row.line === chosen.line || undefined,
          })}
          onSelect={({ line }, instruction) => choose({ line, instruction })}
        />
      )}
    </>
  );
}

/** The source and instructions of the selected function or, with none selected, of the hottest. */
export function CodeTab({ page }: PageProps) {
  const { profile, view, selection } = page;
  const path = page.functionId === undefined
    ? []
    : view.isInverted || view.selected.length === 1
    ? heaviestPath(profile, selection, page.functionId)
    : view.selected;
  const functionId = codeOwnerOf(profile, path) ?? page.functionId ?? profile.code[0].function;
  const code = profile.code.find((each) => each.function === functionId);
  const notes = code
    ? [
      ...code.notes,
      ...selection.isWhole ? [] : ["These shares are of all the page's samples, not of those selected."],
    ]
    : [`The page has the code of only the hottest functions. "objscope annotate" shows any other.`];
  return (
    <>
      <div class="band">
        <select
          class="mono"
          aria-label="Function"
          value={functionId}
          onChange={(event) => page.reveal(Number(event.currentTarget.value))}
        >
          {[...new Set([...profile.code.map((each) => each.function), functionId])].map((id) => (
            <option key={id} value={id}>{labelOf(profile, id)}</option>
          ))}
        </select>
        <span class="hint">
          Shares of this function. A sample tends to land just after the slow instruction.
        </span>
      </div>
      {notes.length > 0 && <div class="notes">{notes.map((note) => <p key={note}>{note}</p>)}</div>}
      {code && <Listing key={`${functionId} ${view.event}`} code={code} event={view.event} />}
    </>
  );
}
