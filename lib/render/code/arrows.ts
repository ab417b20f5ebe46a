import type { Instruction } from "../../disasm/mod.ts";

const MOST_LANES = 12;

/** What to draw left of one instruction, and left of any line that comes between it and the one before. */
export interface ArrowRow {
  readonly beside: string;
  readonly above: string;
}

type Jumping = Pick<Instruction, "address" | "kind" | "target" | "isIndirect">;

/** The jumps among `instructions` as arrows. Jumps to one place share a lane, and shorter ones lie further in. */
export function arrowRows(instructions: readonly Jumping[]): ArrowRow[] {
  const rowOf = new Map(instructions.map(({ address }, row) => [address, row]));
  const jumps = instructions.flatMap(({ kind, target, isIndirect }, from) => {
    const to = (kind === "jump" || kind === "branch") && !isIndirect ? rowOf.get(target!) : undefined;
    return to === undefined ? [] : [{ from, to }];
  });
  const arrows = [...Map.groupBy(jumps, ({ to }) => to)].map(([to, own]) => ({
    to,
    sources: own.map(({ from }) => from),
    top: Math.min(to, own[0].from),
    bottom: Math.max(to, own.at(-1)!.from),
  })).sort((a, b) => a.bottom - a.top - (b.bottom - b.top));
  // One cell for each row of each lane.
  const lanes: string[][] = [];
  const heads = new Array<string>(instructions.length).fill("");
  for (const { to, sources, top, bottom } of arrows) {
    heads[to] = "▶";
    let lane = lanes.find((cells) => isFree(cells, top, bottom));
    if (!lane && lanes.length < MOST_LANES) lanes.push(lane = new Array(instructions.length).fill(" "));
    if (!lane) {
      // With every lane taken, the jump shows only its direction.
      for (const from of sources) heads[from] ||= to < from ? "↑" : "↓";
      continue;
    }
    lane.fill("│", top, bottom + 1);
    for (const row of [to, ...sources]) lane[row] = row === top ? "╭" : row === bottom ? "╰" : "├";
  }
  lanes.reverse();
  return heads.map((head, row) => {
    let [beside, above, isJoined] = ["", "", false];
    for (const { [row]: cell } of lanes) {
      beside += isJoined ? CROSSED[cell] : cell;
      above += cell === " " || cell === "╭" ? " " : "│";
      isJoined ||= cell !== " " && cell !== "│";
    }
    return arrows.length === 0
      ? { beside, above }
      : { beside: `${beside}${head || (isJoined ? "─" : " ")} `, above: `${above}  ` };
  });
}

/** Each cell with a horizontal line through it. */
const CROSSED: Readonly<Record<string, string>> = { " ": "─", "│": "┼", "╭": "┬", "╰": "┴", "├": "┼" };

function isFree(cells: readonly string[], top: number, bottom: number): boolean {
  for (let row = top; row <= bottom; row++) if (cells[row] !== " ") return false;
  return true;
}
