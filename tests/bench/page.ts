// The benchmark's results as rows of docs/performance.md.
const UNITS = { cpu: "ms CPU", wall: "ms wall" };

const pair = (
  ours,
  peer,
  unit,
) => [`${ours.toFixed(0)} / ${peer.toFixed(0)} ${unit}`, (ours / peer).toFixed(2)];
const cellsOf = (line) => line.split(/(?<!\\)\|/).slice(1, -1).map((cell) => cell.trim());
const plain = (name) => name.replaceAll("`", "").toLowerCase();

export const HEADINGS = [
  "Work",
  "Peer",
  "Time: objscope / peer",
  "Ratio",
  "Memory: objscope / peer",
  "Ratio",
];

export function rowText(cells) {
  return `| ${cells.join(" | ")} |`;
}

/** A row for each kind of time that `targets` names. Memory is shown if it has a target, even a null one. */
export function rowsOf({ name, peerName, targets }, us, them) {
  const hasMemory = "memory" in targets || "megabytes" in targets;
  const memory = hasMemory ? pair(us.memory, them.memory, "MB") : ["", ""];
  const kinds = Object.keys(targets).filter((kind) => kind in UNITS);
  return (kinds.length > 0 ? kinds : ["cpu"]).map((kind) => [
    name,
    peerName,
    ...pair(us[kind], them[kind], UNITS[kind]),
    ...memory,
  ]);
}

/**
 * Puts the figures of `rows` in the page's rows of the same work, peer and unit. Returns the new page, the rows
 * that it has no place for, and the work that it lists and `rows` lack.
 */
export function withFigures(page, rows) {
  const unplaced = new Set(rows);
  const stale = [];
  const lines = page.split("\n").map((line) => {
    const cells = line.startsWith("|") ? cellsOf(line) : [];
    const unit = /\d ms (CPU|wall)$/.exec(cells[2] ?? "")?.[1];
    if (!unit) return line;
    const alike = rows.filter((row) => plain(row[0]) === plain(cells[0]) && row[2].endsWith(unit));
    const row = alike.length > 1 ? alike.find((each) => plain(each[1]) === plain(cells[1])) : alike[0];
    if (!row) return stale.push(cells[0]), line;
    unplaced.delete(row);
    return rowText(cells.map((cell, column) => column >= 2 && column < row.length ? row[column] : cell));
  });
  return { page: lines.join("\n"), unplaced: [...unplaced], stale };
}
