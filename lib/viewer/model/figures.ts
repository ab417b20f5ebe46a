// Figures as text, rounded as the command line rounds them.
import type { PageClock } from "../schema.ts";
import type { Profile } from "./profile.ts";
import type { Amount, Selection } from "./selection.ts";
import type { Filter } from "./view.ts";

export function percentText(part: number, whole: number): string {
  return `${(100 * (part / whole || 0)).toFixed(2)}%`;
}

export function countText(count: number, noun?: string): string {
  const digits = Math.round(count).toLocaleString("en-US");
  return noun ? `${digits} ${noun}${count === 1 ? "" : "s"}` : digits;
}

/** All the weights of a selection have one unit, so that a column can be read at a glance. */
export function weightText(weight: number, { event, whole }: Selection): string {
  if (event.unit !== "nanoseconds") return countText(weight);
  return Math.max(whole.weight, whole.before) >= 1e10
    ? `${(weight / 1e9).toFixed(3)} s`
    : `${(weight / 1e6).toFixed(1)} ms`;
}

/** Such as `+12.5%`. A change that is within the noise starts with `~`. */
export function growthText({ before, weight }: Amount, noise = -1): string {
  if (before === 0 && weight === 0) return "";
  const text = before === 0
    ? "new"
    : `${weight > before ? "+" : ""}${(100 * (weight - before) / before).toFixed(1)}%`;
  return Math.abs(weight - before) <= noise ? `~${text}` : text;
}

/** One side of a comparison: a weight, or a share if the baseline's event measures another thing. */
export function sideText(weight: number, selection: Selection): string {
  return selection.event.comparison!.isAlike
    ? weightText(weight, selection)
    : percentText(weight, selection.whole.weight);
}

/** Such as `12.50% · 31.0 ms`, and in a comparison also a line such as `was 20.0 ms, +55.0%`. */
export function amountText(amount: Amount, selection: Selection): string {
  const text = `${percentText(amount.weight, selection.whole.weight)} · ${
    weightText(amount.weight, selection)
  }`;
  if (!selection.event.comparison || amount.before + amount.weight === 0) return text;
  return `${text}\nwas ${sideText(amount.before, selection)}, ${growthText(amount)}`;
}

export function secondsText(ticks: number, { ticksPerSecond }: PageClock): string {
  return String(Number((ticks / ticksPerSecond).toFixed(6)));
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The arguments that the page was made with, as a shell takes them. */
export function filtersText(filters: Profile["filters"]): string {
  return filters.flat().flatMap((word) => word ? quoted(word) : []).join(" ");
}

/** The command that prints the figures of a selection, or undefined if there is none. */
export function commandFor(
  { operands, filters, events, threads, states, functions, clock }: Profile,
  filter: Filter,
): string | undefined {
  const tids = filter.threads.map((thread) => threads[thread].tid);
  // A second --focus would add stacks rather than narrow them.
  const focusesTwice = filter.focus.length > 0 && filters.some(([flag]) => flag === "--focus");
  if (operands.length === 0 || tids.includes(null) || focusesTwice) return undefined;
  const timeText = (ticks: number) =>
    clock!.isRelative
      ? `+${secondsText(ticks, clock!)}`
      : (clock!.origin + ticks / clock!.ticksPerSecond).toFixed(6);
  const patternOf = (id: number) => `^${functions[id].name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
  const narrowing = Object.entries({
    "--event": events.length > 1 ? events[filter.event].name : "",
    "--tid": tids.join(),
    // To --state, "blocked" includes the waits that have a state of their own.
    "--state": states[filter.state[0]]?.replace(/^blocked$/, "other") ?? "",
    "--time": filter.range.map(timeText).join(),
    "--focus": filter.focus.map(patternOf).join(),
  }).filter(([, value]) => value !== "");
  const kept = filters.filter(([flag]) => !narrowing.some(([other]) => other === flag));
  const ignored = filter.ignore.map((id) => ["--ignore", patternOf(id)] as const);
  return `objscope report ${operands.map(quoted).join(" ")} ${
    filtersText([...kept, ...narrowing, ...ignored])
  }`.trim();
}
