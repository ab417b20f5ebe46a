import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { Frame } from "../../dso/mod.ts";
import type {
  AnnotatedCost,
  AnnotatedFunction,
  AnnotatedInstruction,
  Annotation,
} from "../../profile/mod.ts";
import type { Paint } from "../show/layout.ts";
import { paintedInstruction, sourceLines, sourceText } from "./listing.ts";

export interface AnnotationStyle {
  readonly paint: Paint;
  /** Shows the stretches without samples too. */
  readonly isWhole?: boolean;
  /** Shows numbers of samples in place of shares. */
  readonly showsCounts?: boolean;
}

const HOTTEST_LINES = 5;
/** Instructions kept on each side of one that has samples, and the fewest that are worth folding. */
const CONTEXT = 3;
const SHORTEST_FOLD = 4;
/** A sampled loop of up to this many instructions is never cut. */
const SHORT_LOOP = 40;
const MOST_LOOP_BARS = 6;
const PERCENT = { hot: 10, warm: 1 };
const SKID =
  "A sample tends to land just after the slow instruction, so look at the one before a hot one too.";

const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const belowSamples = ({ costs }: AnnotatedCost) => costs.reduce((sum, cost) => sum + cost.belowSamples, 0);

/** The cost columns: one for each event, and one more for each if some call has samples below it. */
class Columns {
  readonly #titles: string[];
  readonly #hasBelow: boolean;

  constructor({ events }: Annotation, own: AnnotatedFunction, readonly style: AnnotationStyle) {
    const names = events.length === 1 ? ["SELF"] : events.map(({ name }) => printable(name));
    this.#hasBelow = [own, ...own.instructions].some(belowSamples);
    const below = events.length === 1 ? ["BELOW"] : names.map((name) => `below ${name}`);
    this.#titles = [...names, ...this.#hasBelow ? below : []].map((title) => title.padStart(7));
  }

  get heading(): string {
    return this.style.paint("dim", this.#titles.join(" "));
  }

  get blank(): string {
    return " ".repeat(this.#titles.join(" ").length);
  }

  of({ costs }: AnnotatedCost): string {
    const { paint, showsCounts } = this.style;
    const cells = [
      ...costs.map(({ samples, percent }) => [samples, percent]),
      ...this.#hasBelow ? costs.map(({ belowSamples, belowPercent }) => [belowSamples, belowPercent]) : [],
    ];
    return cells.map(([samples, percent], column) => {
      const text = (samples === 0 ? "" : showsCounts ? String(samples) : `${percent.toFixed(2)}%`)
        .padStart(this.#titles[column].length);
      return percent >= PERCENT.hot
        ? paint("red", text)
        : percent >= PERCENT.warm
        ? paint("green", text)
        : text;
    }).join(" ");
  }
}

/** The lines of an annotation, without line ends. */
export function annotationLines(annotation: Annotation, style: AnnotationStyle): string[] {
  const lines = annotation.functions.flatMap((own) => {
    const columns = new Columns(annotation, own, style);
    return [
      ...heading(annotation, own, style.paint),
      ...hottestLines(own, columns),
      ...listing(own, columns),
      "",
    ];
  });
  const hasCode = annotation.functions.some(({ problem }) => problem === null);
  return hasCode ? [...lines, style.paint("dim", SKID)] : lines.slice(0, -1);
}

function heading({ events }: Annotation, own: AnnotatedFunction, paint: Paint): string[] {
  const doubt = own.trust === "verified" ? "" : `, ${own.trust}`;
  const shares = own.costs.map(({ samples, percent, belowSamples, belowPercent }, event) =>
    `  ${plural(samples, "sample")}, ${percent.toFixed(2)}% of ${printable(events[event].name)}` +
    (belowSamples > 0 ? `; ${belowPercent.toFixed(2)}% more in what it calls` : "")
  );
  const problem = own.problem === null
    ? []
    : [paint("yellow", `  No instructions: ${printable(own.problem)}`)];
  return [`${paint("bold", printable(own.symbol))}  (${printable(own.dso)}${doubt})`, ...shares, ...problem];
}

function hottestLines(own: AnnotatedFunction, columns: Columns): string[] {
  const { paint } = columns.style;
  // A line ranks by its share of all that the function costs, with its calls.
  const heat = ({ costs }: AnnotatedCost) =>
    Math.max(
      ...costs.map(({ samples, belowSamples }, event) =>
        (samples + belowSamples) / (own.costs[event].samples + own.costs[event].belowSamples) || 0
      ),
    );
  const hottest = own.lines.filter(heat).sort((a, b) => heat(b) - heat(a)).slice(0, HOTTEST_LINES);
  if (hottest.length === 0) return [];
  const rows = hottest.map((line) => `${columns.of(line)}  ${sourceText(line, line, paint)}`);
  return ["", `${columns.heading}  ${paint("dim", "Hottest lines")}`, ...rows];
}

function listing(own: AnnotatedFunction, columns: Columns): string[] {
  const { instructions, loops } = own;
  if (instructions.length === 0) return [];
  const { paint, isWhole } = columns.style;
  const isShown = isWhole ? instructions.map(() => true) : shownRows(own);
  const loopAt = new Map(loops.map((loop) => [loop.address, loop]));
  const width = instructions.reduce((most, { address }) => Math.max(most, address.toString(16).length), 0);
  const barCount = Math.min(MOST_LOOP_BARS, loops.reduce((most, { depth }) => Math.max(most, depth), 0));
  const lines = ["", `${columns.heading}  ${paint("dim", "Instructions")}`];
  let frames: readonly Frame[] = [];
  for (let row = 0; row < instructions.length; row++) {
    const instruction = instructions[row];
    const bars = paint(
      "yellow",
      "│".repeat(Math.min(barCount, instruction.loopDepth)).padEnd(barCount && barCount + 1),
    );
    const margin = `${columns.blank}  ${" ".repeat(width + 2)}`;
    if (!isShown[row]) {
      const next = isShown.indexOf(true, row);
      const count = (next < 0 ? instructions.length : next) - row;
      lines.push(margin + paint("dim", `... ${plural(count, "instruction")} without samples`));
      row += count - 1;
      frames = [];
      continue;
    }
    if (instruction.offset === 0 && row > 0) {
      lines.push(margin + paint("bold", `${printable(instruction.symbol!)}:`));
    }
    const loop = loopAt.get(instruction.address);
    if (loop) {
      const share = `${loop.costs[0].percent.toFixed(2)}% of the function`;
      const text = `loop at ${hex(loop.address)}: ${plural(loop.instructionCount, "instruction")}, ${share}`;
      lines.push(margin + bars + paint("yellow", `; ${text}`));
    }
    for (const line of sourceLines(instruction, frames, paint)) {
      lines.push(`${margin}${bars}${paint("dim", ";")} ${line}`);
    }
    if (instruction.source) frames = instruction.frames!;
    const address = paint("dim", `${instruction.address.toString(16).padStart(width)}:`);
    const field = instruction.field ? paint("dim", `  ; ${printable(instruction.field)}`) : "";
    lines.push(
      `${columns.of(instruction)}  ${address} ${bars}${paintedInstruction(instruction, paint)}${field}`,
    );
  }
  return lines;
}

/** Which instructions are near a sample, or in a short loop that has one. */
function shownRows({ instructions, loops }: AnnotatedFunction): boolean[] {
  const isShown = instructions.map(() => false);
  const isHot = (cost: AnnotatedCost) => cost.samples > 0 || belowSamples(cost) > 0;
  const heads = new Map(loops.filter(isHot).map((loop) => [loop.address, loop]));
  instructions.forEach((instruction, row) => {
    if (isHot(instruction)) isShown.fill(true, Math.max(0, row - CONTEXT), row + CONTEXT + 1);
    const loop = heads.get(instruction.address);
    if (loop) {
      isShown.fill(
        true,
        ...loop.instructionCount <= SHORT_LOOP ? runAround(instructions, row) : [row, row + 1],
      );
    }
  });
  for (let row = 0; (row = isShown.indexOf(false, row)) >= 0;) {
    const end = isShown.indexOf(true, row) >>> 0;
    if (Math.min(end, isShown.length) - row < SHORTEST_FOLD) isShown.fill(true, row, end);
    row = end;
  }
  return isShown;
}

/** The rows around a loop's head that are at least as deep in loops. */
function runAround(instructions: readonly AnnotatedInstruction[], head: number): [number, number] {
  const isInside = (row: number) => instructions[row]?.loopDepth >= instructions[head].loopDepth;
  let [start, end] = [head, head + 1];
  while (isInside(start - 1)) start--;
  while (isInside(end)) end++;
  return [start, end];
}
