import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect } from "preact/hooks";
import { useViewport } from "./hooks.ts";

const ROW = 24;

export interface Column<Row> {
  readonly title: string;
  /** `figure` is a number, and `name` takes the remaining width. A narrow page has no `extra` columns. */
  readonly kind: string;
  cell(row: Row): ComponentChildren;
  /** What to sort by, with the highest first. */
  rank?(row: Row): number;
}

interface Props<Row> {
  readonly label: string;
  readonly role?: "grid" | "treegrid";
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  /** The index of the selected row, or -1. */
  readonly selected: number;
  /** The title of the column that the rows are sorted by. */
  readonly order?: string;
  attributesOf?(row: Row): Record<string, unknown>;
  onSelect(row: Row, index: number): void;
  /** For a double click, and for Enter. */
  onOpen?(row: Row): void;
  onSideways?(row: Row, isForward: boolean): void;
  onSort?(title: string): void;
}

/** A table of any length. Only the rows in sight are in the document. */
export function Table<Row>(props: Props<Row>) {
  const {
    label,
    role = "grid",
    columns,
    rows,
    selected,
    order,
    attributesOf,
    onSelect,
    onOpen,
    onSideways,
    onSort,
  } = props;
  const { ref, top, height, bringIntoSight } = useViewport();
  const id = useId();
  useLayoutEffect(() => {
    if (selected >= 0) bringIntoSight(selected * ROW, ROW, ROW);
  }, [selected]);
  const onKeyDown = (event: KeyboardEvent) => {
    const { key } = event;
    if (event.target !== ref.current || rows.length === 0 || event.altKey || event.metaKey) return;
    const screenful = Math.floor(height / ROW) - 1;
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screenful,
      PageUp: -screenful,
      Home: -Infinity,
      End: Infinity,
    }[key];
    const index = Math.max(0, Math.min(rows.length - 1, selected + (step ?? 0)));
    if (step !== undefined) onSelect(rows[index], index);
    else if (key === "Enter" && onOpen) onOpen(rows[index]);
    else if (key.startsWith("Arrow") && onSideways) onSideways(rows[index], key === "ArrowRight");
    else return;
    event.preventDefault();
  };
  const first = Math.floor(top / ROW);
  return (
    <div
      class="table"
      ref={ref}
      tabIndex={0}
      role={role}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={selected >= 0 ? `${id}-${selected}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div class="row heading" role="row">
        {columns.map(({ title, kind, rank }) => (
          <span
            key={title}
            class={kind}
            role="columnheader"
            aria-sort={title === order ? "descending" : undefined}
          >
            {rank && onSort ? <button type="button" onClick={() => onSort(title)}>{title}</button> : title}
          </span>
        ))}
      </div>
      <div
        class="rows"
        role="rowgroup"
        style={{ height: `${rows.length * ROW}px`, paddingTop: `${first * ROW}px` }}
      >
        {rows.slice(first, first + Math.ceil(height / ROW) + 1).map((row, offset) => {
          const index = first + offset;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              class="row"
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === selected}
              onClick={() => onSelect(row, index)}
              onDblClick={() => onOpen?.(row)}
              {...attributesOf?.(row)}
            >
              {columns.map(({ title, kind, cell }) => (
                <span key={title} class={kind} role="gridcell">{cell(row)}</span>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}
