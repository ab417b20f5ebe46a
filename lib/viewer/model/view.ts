import type { Profile } from "./profile.ts";

export const TABS = ["flame", "tree", "functions", "calls", "code", "doubts"] as const;

export type Tab = typeof TABS[number];
/** From a first tick up to, but not including, a second. Empty for the whole recording. */
export type Range = readonly [] | readonly [from: number, to: number];

/** Which samples are counted. Numbers are indexes into the profile's lists, and an empty list filters nothing. */
export interface Filter {
  readonly event: number;
  readonly threads: readonly number[];
  readonly state: readonly number[];
  readonly range: Range;
  /** Only the stacks that have this function. */
  readonly focus: readonly number[];
  readonly ignore: readonly number[];
}

/** All that a person has chosen. The address holds it, so Back, reloading and links all work. */
export interface View extends Filter {
  readonly tab: Tab;
  readonly search: string;
  readonly isInverted: boolean;
  /** In a comparison, whether the flame graph has the baseline's widths. */
  readonly showsBaseline: boolean;
  /** The part of the recording that the timeline shows. */
  readonly span: Range;
  /** The functions from the root of the graph to the frame that fills its width. */
  readonly zoom: readonly number[];
  /** The selected function, alone or at the end of the path to one of its frames. */
  readonly selected: readonly number[];
}

export const FIRST_VIEW: View = {
  tab: "flame",
  event: 0,
  threads: [],
  state: [],
  range: [],
  focus: [],
  ignore: [],
  search: "",
  isInverted: false,
  showsBaseline: false,
  span: [],
  zoom: [],
  selected: [],
};

export function viewToHash(view: View): string {
  const textOf = (value: View[keyof View]) => Array.isArray(value) ? value.join(".") : String(value);
  const changed = (Object.keys(FIRST_VIEW) as (keyof View)[]).filter((key) =>
    textOf(view[key]) !== textOf(FIRST_VIEW[key])
  );
  return `#${new URLSearchParams(changed.map((key) => [key, textOf(view[key])]))}`;
}

/** What does not fit this profile is dropped, since an address can be edited, or be of an earlier page. */
export function viewFromHash(hash: string, { events, threads, states, functions, clock }: Profile): View {
  const fields = new URLSearchParams(hash.slice(1));
  const numbers = (key: keyof View, bound: number) => {
    const list = fields.get(key)?.split(".").map((text) => /^\d+$/.test(text) ? Number(text) : NaN) ?? [];
    return list.every((value) => value < bound) ? list : [];
  };
  const range = (key: keyof View): Range => {
    const [from, to] = numbers(key, Number.MAX_SAFE_INTEGER);
    return clock && from < to ? [from, to] : [];
  };
  return {
    tab: TABS.find((tab) => tab === fields.get("tab")) ?? FIRST_VIEW.tab,
    event: numbers("event", events.length)[0] ?? 0,
    threads: numbers("threads", threads.length),
    state: numbers("state", states.length).slice(0, 1),
    range: range("range"),
    focus: numbers("focus", functions.length).slice(0, 1),
    ignore: numbers("ignore", functions.length),
    search: fields.get("search") ?? "",
    isInverted: fields.get("isInverted") === "true",
    showsBaseline: fields.get("showsBaseline") === "true",
    span: range("span"),
    zoom: numbers("zoom", functions.length),
    selected: numbers("selected", functions.length),
  };
}
