import { changeColor, fadedColor, functionColor, inkColor, matchColor } from "../colors.ts";
import { fitted } from "../labels.ts";
import { type Branch, lineOf } from "../model/branches.ts";
import { labelOf, NO_FUNCTION } from "../model/profile.ts";
import type { Page } from "./page.ts";

export const ROW = 20;
const NARROWEST = 0.5;
const FONT = "11.5px ui-monospace, SFMono-Regular, Menlo, Consolas, monospace";

export interface Box {
  readonly branch: Branch;
  readonly left: number;
  readonly width: number;
}

/** The frames that are wide enough to see, row by row from the root. The zoomed one and its callers fill the width. */
export function layOut(zoomed: Branch, width: number, measure: "weight" | "before"): Box[][] {
  const rows = lineOf(zoomed).map((branch) => [{ branch, left: 0, width }]);
  const scale = width / zoomed.total[measure];
  while (true) {
    const row: Box[] = [];
    for (let { branch: parent, left } of rows.at(-1)!) {
      const totals = parent.fork.totals[measure];
      for (let index = 0; index < totals.length; index++) {
        const own = totals[index] * scale;
        if (own >= NARROWEST) row.push({ branch: parent.childAt(index), left, width: own });
        left += own;
      }
    }
    if (row.length === 0) return rows;
    rows.push(row);
  }
}

function colorOf({ profile, selection, matches, isDark }: Page, { functionId, total }: Branch): string {
  if (matches?.[functionId]) return matchColor(isDark);
  if (matches) return fadedColor(isDark);
  if (selection.event.comparison) {
    return changeColor((total.weight - total.before) / Math.max(total.weight, total.before), isDark);
  }
  if (functionId === NO_FUNCTION) return fadedColor(isDark);
  return functionColor(profile.functions[functionId].kind, profile.functions[functionId].name, isDark);
}

/** Draws one row of frames. `selected` gets a heavy outline, and the other frames of its function a light one. */
export function drawRow(
  context: CanvasRenderingContext2D,
  page: Page,
  boxes: readonly Box[],
  top: number,
  selected: Branch | undefined,
): void {
  context.font = FONT;
  context.strokeStyle = inkColor(page.isDark);
  const characterWidth = context.measureText("m").width;
  for (const { branch, left, width } of boxes) {
    context.fillStyle = colorOf(page, branch);
    if (width < 6) context.fillRect(left, top, Math.max(NARROWEST, width - NARROWEST), ROW - 1);
    else {
      context.beginPath();
      context.roundRect(left, top, width - 1, ROW - 1, 2.5);
      context.fill();
    }
    if (branch === selected || branch.functionId === page.functionId) {
      const line = context.lineWidth = branch === selected ? 2 : 1;
      context.strokeRect(left + line / 2, top + line / 2, Math.max(0, width - 1 - line), ROW - 1 - line);
    }
    context.fillStyle = inkColor(page.isDark);
    const label = fitted(labelOf(page.profile, branch.functionId), Math.floor((width - 7) / characterWidth));
    if (label) context.fillText(label, left + 4, top + 13.5);
  }
}
