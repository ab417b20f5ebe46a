import { useMemo, useState } from "preact/hooks";
import { type Branch, lineOf } from "../model/branches.ts";
import { binaryColumn, costColumns, FunctionName } from "./columns.tsx";
import type { PageProps } from "./page.ts";
import { type Column, Table } from "./table.tsx";

/** Until a person says otherwise, branches with at least this share are open. */
const OPEN_SHARE = 0.1;
const INDENT = 10;
/** Indenting starts again at this depth, so that deep rows still have room for a name. */
const INDENTED_LEVELS = 24;

export function CallTree({ page }: PageProps) {
  const { root, view, branch: selected, go } = page;
  // By path, so that the choices outlast a change of filter.
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  const keyOf = ({ path }: Branch) => `${view.isInverted} ${path}`;
  const [rows, open] = useMemo(() => {
    const [rows, open] = [[] as Branch[], new Set(selected?.parent ? lineOf(selected.parent) : [])];
    const isOpenAtFirst = ({ total }: Branch) =>
      !view.isInverted && total.weight >= OPEN_SHARE * root.total.weight;
    for (const pending = [...root.children].reverse(); pending.length > 0;) {
      const branch = pending.pop()!;
      rows.push(branch);
      if (choices[keyOf(branch)] ?? isOpenAtFirst(branch)) open.add(branch);
      for (let index = open.has(branch) ? branch.children.length : 0; index-- > 0;) {
        pending.push(branch.children[index]);
      }
    }
    return [rows, open];
  }, [root, choices, selected]);
  const select = ({ path }: Branch) => go({ selected: path }, "replace");
  const toggle = (branch: Branch) => {
    // The callers stay as they are seen, although they may be open only because of the selection.
    const callers = lineOf(branch).slice(1, -1).map((caller) => [keyOf(caller), true]);
    setChoices({ ...choices, ...Object.fromEntries(callers), [keyOf(branch)]: !open.has(branch) });
    select(branch);
  };
  const name = (branch: Branch) => (
    <>
      <span
        class="twisty"
        style={{ "--indent": `${(branch.depth - 1) % INDENTED_LEVELS * INDENT}px` }}
        onClick={() => toggle(branch)}
        onDblClick={(event) => event.stopPropagation()}
      />
      <FunctionName page={page} id={branch.functionId} />
    </>
  );
  const columns: Column<Branch>[] = [...costColumns(page, "total"), {
    title: "Function",
    kind: "name",
    cell: name,
  }, binaryColumn(page)];
  return (
    <Table
      label="Call tree"
      role="treegrid"
      columns={columns}
      rows={rows}
      selected={rows.indexOf(selected!)}
      attributesOf={(branch) => ({
        "aria-level": branch.depth,
        "aria-expanded": branch.children.length > 0 ? open.has(branch) : undefined,
      })}
      onSelect={select}
      onOpen={toggle}
      onSideways={(branch, isForward) => {
        if (branch.children.length > 0 && open.has(branch) !== isForward) toggle(branch);
        else select((isForward ? branch.children[0] : branch.depth > 1 && branch.parent) || branch);
      }}
    />
  );
}
