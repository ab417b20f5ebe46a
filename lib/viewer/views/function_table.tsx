import { useMemo, useState } from "preact/hooks";
import { functionsIn } from "../model/selection.ts";
import { binaryColumn, costColumns, type CostRow, FunctionName } from "./columns.tsx";
import type { PageProps } from "./page.ts";
import { type Column, Table } from "./table.tsx";

export function FunctionTable({ page }: PageProps) {
  const { selection, matches } = page;
  const [order, setOrder] = useState(selection.event.comparison ? "Growth" : "Self");
  const columns: Column<CostRow>[] = [
    ...costColumns(page, "self"),
    {
      title: "Function",
      kind: "name",
      cell: ({ functionId }) => <FunctionName page={page} id={functionId} />,
    },
    binaryColumn(page),
  ];
  const sorted = columns.find(({ title }) => title === order) ?? columns[0];
  const rows = useMemo(() => {
    const { self, total } = selection.functions;
    return functionsIn(selection).filter((id) => matches?.[id] ?? true)
      .map((id) => ({ functionId: id, self: self.at(id), total: total.at(id) }))
      .sort((a, b) => sorted.rank!(b) - sorted.rank!(a) || b.total.weight - a.total.weight);
  }, [selection, matches, sorted.title]);
  return (
    <Table
      label="Functions"
      columns={columns}
      rows={rows}
      selected={rows.findIndex(({ functionId }) => functionId === page.functionId)}
      order={sorted.title}
      onSort={setOrder}
      onSelect={({ functionId }) => page.reveal(functionId, "replace")}
      onOpen={() => page.go({ tab: "calls" })}
    />
  );
}
