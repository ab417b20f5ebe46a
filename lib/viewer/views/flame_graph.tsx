import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Branch } from "../model/branches.ts";
import { amountText } from "../model/figures.ts";
import { labelOf } from "../model/profile.ts";
import { type Box, drawRow, layOut, ROW } from "./flame_drawing.ts";
import { freshContext, useViewport } from "./hooks.ts";
import type { PageProps } from "./page.ts";

interface Props extends PageProps {
  readonly label: string;
  readonly zoomed: Branch;
  readonly selected: Branch | undefined;
  /** Whether the root is at the bottom. */
  readonly growsUp?: boolean;
  onSelect(branch: Branch): void;
  /** For a double click, and for Enter. */
  onOpen(branch: Branch): void;
}

const TOOLTIP_WIDTH = 380;

/** Where an arrow key leads. Siblings come first, so that frames too narrow to be drawn can be reached. */
function neighbourOf(
  branch: Branch,
  key: string,
  rows: readonly Box[][],
  growsUp: boolean,
): Branch | undefined {
  if (key === (growsUp ? "ArrowDown" : "ArrowUp")) return branch.parent;
  if (key === (growsUp ? "ArrowUp" : "ArrowDown")) return branch.children[0];
  const step = key === "ArrowLeft" ? -1 : 1;
  const beside = (list: readonly Branch[] = []) =>
    list.includes(branch) ? list[list.indexOf(branch) + step] : undefined;
  return beside(branch.parent?.children) ?? beside(rows[branch.depth]?.map((box) => box.branch));
}

function Tooltip(
  { page: { profile, selection }, branch, x, y }: PageProps & { branch: Branch; x: number; y: number },
) {
  const left = Math.max(4, Math.min(x + 14, innerWidth - TOOLTIP_WIDTH - 4));
  const vertical = y < innerHeight - 160 ? { top: `${y + 18}px` } : { bottom: `${innerHeight - y + 12}px` };
  return (
    <div class="tooltip" role="tooltip" style={{ left: `${left}px`, ...vertical }}>
      <div class="mono">{profile.functions[branch.functionId]?.name ?? "All"}</div>
      <dl>
        <dt>Total</dt>
        <dd>{amountText(branch.total, selection)}</dd>
        <dt>Self</dt>
        <dd>{amountText(branch.self, selection)}</dd>
      </dl>
    </div>
  );
}

export function FlameGraph({ page, label, zoomed, selected, growsUp = false, onSelect, onOpen }: Props) {
  const { ref, width, height, top, bringIntoSight } = useViewport();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointer, setPointer] = useState<MouseEvent>();
  const { view, selection, matches, profile } = page;
  const measure = view.showsBaseline && selection.event.comparison ? "before" : "weight";
  const rows = useMemo(() => layOut(zoomed, width, measure), [zoomed, width, measure]);
  const fullHeight = Math.max(height, rows.length * ROW);
  const topOf = (depth: number) => growsUp ? fullHeight - (depth + 1) * ROW : depth * ROW;
  const isInSight = (depth: number) => topOf(depth) + ROW > top && topOf(depth) < top + height;

  useLayoutEffect(() => {
    const context = freshContext(canvas.current!, width, height);
    rows.forEach((boxes, depth) =>
      isInSight(depth) && drawRow(context, page, boxes, topOf(depth) - top, selected)
    );
  }, [rows, top, height, matches, selected, page.functionId, page.isDark]);

  useLayoutEffect(() => {
    // After a zoom, a few callers stay in sight, and the rest of the room goes to the callees.
    ref.current!.scrollTop = growsUp ? fullHeight : (zoomed.depth - 3) * ROW;
  }, [`${zoomed.path} ${view.isInverted}`, growsUp && rows, width > 0]);

  useLayoutEffect(() => {
    if (selected) bringIntoSight(topOf(selected.depth), ROW);
  }, [selected, width > 0]);

  useLayoutEffect(() => {
    const found = matches ? rows.flat().filter(({ branch }) => matches[branch.functionId]) : [];
    const widest = found.reduce((best, box) => box.width > best.width ? box : best, found[0]);
    if (widest) bringIntoSight(topOf(widest.branch.depth), ROW);
  }, [matches, width > 0]);

  const branchAt = ({ offsetX: x, offsetY }: MouseEvent) => {
    const y = top + offsetY;
    const row = rows[Math.floor((growsUp ? fullHeight - y : y) / ROW)];
    return row?.find((box) => x >= box.left && x < box.left + Math.max(1, box.width))?.branch;
  };
  // The second click of a double click opens what the first one chose, even if the graph has moved since.
  const clicked = useRef<Branch | undefined>(undefined);
  const onClick = (event: MouseEvent) => {
    if (event.detail < 2 && (clicked.current = branchAt(event))) onSelect(clicked.current);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") onOpen(selected ?? zoomed);
    else if (event.key.startsWith("Arrow")) {
      onSelect(
        selected ? neighbourOf(selected, event.key, rows, growsUp) ?? selected : zoomed.children[0] ?? zoomed,
      );
    } else return;
    event.preventDefault();
  };
  const hovered = pointer && branchAt(pointer);
  return (
    <div class="flame" ref={ref} tabIndex={0} role="application" aria-label={label} onKeyDown={onKeyDown}>
      <div style={{ height: `${fullHeight}px` }}>
        <canvas
          ref={canvas}
          style={{ width: `${width}px`, height: `${height}px`, cursor: hovered ? "pointer" : "default" }}
          onClick={onClick}
          onDblClick={() =>
            clicked.current && onOpen(clicked.current)}
          onPointerMove={(event) =>
            setPointer(event.pointerType === "touch" ? undefined : event)}
          onPointerLeave={() =>
            setPointer(undefined)}
        />
      </div>
      {hovered && <Tooltip page={page} branch={hovered} x={pointer.clientX} y={pointer.clientY} />}
      <span class="spoken" aria-live="polite">
        {selected && `${labelOf(profile, selected.functionId)}, ${amountText(selected.total, selection)}`}
      </span>
    </div>
  );
}
