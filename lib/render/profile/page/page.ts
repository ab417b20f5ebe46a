import { LIMITS } from "../../../bytes/limits.ts";
import type { Annotation } from "../../../profile/annotate/annotation.ts";
import type { ReportDiff } from "../../../profile/reports/diff.ts";
import { SCRIPT, STYLE } from "../../../viewer/mod.ts";
import {
  BASELINE,
  type PageComparison,
  type PageContext,
  type PageDoubt,
  type PageEvent,
  type PageFacts,
  type PageThread,
} from "../../../viewer/schema.ts";
import { FunctionStacks, type Identify, kindOf, labelsOf, OMITTED } from "../function_stacks.ts";
import { percentText } from "../report.ts";
import { eventSums, type Rows, threadKey } from "../rows.ts";
import { clockOf, doubtOfClock } from "./clock.ts";
import { pageCode } from "./code.ts";
import { encodePage, type Side } from "./encoding.ts";
import { addPruned } from "./pruning.ts";

/** All that goes into a page. */
export interface PageContent
  extends Pick<PageFacts, "title">, Partial<Pick<PageFacts, "about" | "operands" | "filters" | "doubts">> {
  readonly rows: Rows;
  readonly identify?: Identify;
  /** The time from which `--time +SECONDS` counts. */
  readonly startTime?: number | null;
  readonly baseline?: { readonly rows: Rows; readonly diff: ReportDiff };
  readonly annotation?: Annotation;
  readonly hasSource?: boolean;
  readonly mostNodes?: number;
}

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; worker-src blob:";

function comparisonOf(diff: ReportDiff, event: string, stacks: FunctionStacks): PageComparison | undefined {
  const total = diff.totals.find((each) => each.event === event);
  if (!total?.baselineEvent) return undefined;
  const functionNoise: Record<number, number> = {};
  for (const { event: own, name, symbol, dso, noise } of diff.rows) {
    const id = own === event && noise
      ? stacks.find({ ...OMITTED, name: name!, symbol, dso: dso! })
      : undefined;
    if (id !== undefined) functionNoise[id] = Math.round(noise!);
  }
  const { runs, baselineRuns, before, noise } = total;
  return {
    runs: runs.length,
    baselineRuns: baselineRuns.length,
    isAlike: before !== null,
    noise: noise ?? 0,
    functionNoise,
  };
}

/** Numbers the page's threads, states and contexts. */
class Contexts {
  readonly threads: PageThread[] = [];
  readonly states = ["running"];
  readonly all: PageContext[] = [];
  readonly #threadIds = new Map<string, number>();
  readonly #ids = new Map<string, number>();

  /** `events` has the table's name for each of the page's events. Returns the page's number for each context. */
  add(
    { contexts, contextIds, size }: Rows,
    events: readonly (string | null)[],
    isBaseline: boolean,
  ): number[] {
    const isUsed = new Uint8Array(contexts.length);
    for (let row = 0; row < size; row++) isUsed[contextIds[row]] = 1;
    return contexts.map(({ event: { name }, thread: names, state: ownState }, index) => {
      // Only `wall` has states to choose among.
      const stateName = name === "wall" ? ownState : "running";
      const event = events.indexOf(name);
      if (event < 0 || !isUsed[index]) return -1;
      if (!this.states.includes(stateName)) this.states.push(stateName);
      const state = this.states.indexOf(stateName);
      const thread = isBaseline
        ? BASELINE
        : this.#threadIds.getOrInsert(threadKey(names), this.threads.length);
      // A thread goes by the last name that it had.
      const id = (value: number | null) => value !== null && value >= 0 ? value : null;
      if (!isBaseline) {
        this.threads[thread] = {
          pid: id(names.pid),
          tid: id(names.tid),
          process: names.process,
          name: names.thread,
        };
      }
      return this.#ids.getOrInsertComputed(
        `${event} ${thread} ${state}`,
        () => this.all.push({ event, thread, state }) - 1,
      );
    });
  }
}

function doubtOfPruning(stacks: FunctionStacks, sides: readonly Side[]): PageDoubt[] {
  const omitted = stacks.find(OMITTED);
  if (omitted === undefined) return [];
  const { tree } = stacks;
  let [samples, cut] = [0, 0];
  for (const { rows, nodes } of sides) {
    nodes.forEach((node, row) => {
      samples += rows.counts[row];
      const parent = node && tree.parentOf(node);
      if (parent !== 0 && tree.stepOf(parent) === omitted) cut += rows.counts[row];
    });
  }
  const text =
    `To keep the page small, ${percentText(100 * cut / samples)} of the samples have their rarest ` +
    `callers replaced by ${OMITTED.name}. Self figures are exact, but totals may be too low`;
  return [{ group: "warning", text, fix: "Make a page of fewer samples, with --pid, --time or --focus." }];
}

function functionsOf(
  { functions }: FunctionStacks,
  { routines }: Rows,
): Pick<PageFacts, "functions" | "binaries"> {
  // The names of folded stacks and pprof profiles come from no file that could be verified.
  const hasFiles = routines?.some(({ binary }) => binary) ?? true;
  const binaries = new Map<string, number>();
  const labels = labelsOf(functions);
  return {
    functions: functions.map((frame, id) => ({
      name: frame.name,
      label: labels[id] === frame.name ? undefined : labels[id],
      binary: binaries.getOrInsert(frame.dso, binaries.size),
      kind: kindOf(frame),
      isUnverified:
        hasFiles && frame.symbol !== null && frame.trust === "unverified" && frame.dso !== "[unknown]" ||
        undefined,
    })),
    binaries: [...binaries.keys()],
  };
}

function rowCountOf({ rows, contexts }: Side): number {
  let count = 0;
  for (let row = 0; row < rows.size; row++) if (contexts[rows.contextIds[row]] >= 0) count++;
  return count;
}

/** The whole page as one HTML file, and how many lines of source it holds. The rows' stacks are used up. */
export function renderPage(content: PageContent): { html: string; sourceLines: number } {
  const { title, about = [], operands = [], filters = [], doubts = [], rows, baseline, annotation } = content;
  const stacks = new FunctionStacks(content.identify);
  const contexts = new Contexts();
  const events = [...eventSums(rows).values()].map(({ name, unit, period }): PageEvent => ({
    name,
    unit: period > 0 ? unit : "samples",
    coversTime: name === "wall" && unit === "nanoseconds",
  }));
  const mostNodes = (content.mostNodes ?? LIMITS.pageStackNodes) / (baseline ? 2 : 1);
  const sideOf = (own: Rows, names: (string | null)[]) => (
    { rows: own, nodes: addPruned(stacks, own, mostNodes), contexts: contexts.add(own, names, own !== rows) }
  );
  const partnerOf = ({ name }: PageEvent) =>
    baseline!.diff.totals.find(({ event }) => event === name)?.baselineEvent ?? null;
  const sides = [
    sideOf(rows, events.map(({ name }) => name)),
    ...baseline ? [sideOf(baseline.rows, events.map(partnerOf))] : [],
  ];
  for (const side of sides) side.rows.stacks.release();
  const code = annotation ? pageCode(annotation, events, stacks, content.hasSource ?? true) : [];
  const clock = clockOf(rows, events, content.startTime);
  const facts: PageFacts = {
    title,
    about,
    operands,
    filters,
    events: events.map((event) => ({
      ...event,
      comparison: baseline && comparisonOf(baseline.diff, event.name, stacks),
    })),
    threads: contexts.threads,
    states: contexts.states,
    contexts: contexts.all,
    ...functionsOf(stacks, rows),
    clock,
    code,
    doubts: [...doubtOfPruning(stacks, sides), ...doubtOfClock(clock), ...doubts],
    nodeCount: stacks.tree.size,
    rowCount: sides.reduce((sum, side) => sum + rowCountOf(side), 0),
  };
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>objscope</title>
<style>${STYLE}</style>
<div id="app"><p class="empty">Reading the profile. This page needs JavaScript.</p></div>
<script type="application/octet-stream" id="data">${encodePage(facts, stacks.tree, sides)}</script>
<script>${SCRIPT}</script>
</html>
`;
  return { html, sourceLines: code.flatMap(({ lines }) => lines).filter(({ text }) => text !== null).length };
}
