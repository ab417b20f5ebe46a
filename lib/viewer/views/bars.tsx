// The bars around the views: what the page is of, what is chosen, and what was found.
import { useMemo, useRef } from "preact/hooks";
import { follow } from "../model/branches.ts";
import {
  commandFor,
  countText,
  filtersText,
  percentText,
  secondsText,
  sideText,
  weightText,
} from "../model/figures.ts";
import { labelOf } from "../model/profile.ts";
import { matchedWeight } from "../model/search.ts";
import { functionsIn } from "../model/selection.ts";
import type { View } from "../model/view.ts";
import { Growth } from "./columns.tsx";
import { CopyButton } from "./details.tsx";
import { sentence } from "./doubts.tsx";
import type { SearchResult } from "./hooks.ts";
import type { PageProps } from "./page.ts";
import { stateColor } from "./track.tsx";

/** Goes to the next matching function, from the heaviest to the lightest. */
function showNextMatch({ page: { selection, matches, functionId, reveal } }: PageProps): void {
  const { weights } = selection.functions.total;
  const found = functionsIn(selection).filter((id) => matches?.[id]).sort((a, b) => weights[b] - weights[a]);
  if (found.length > 0) reveal(found[(found.indexOf(functionId!) + 1) % found.length]);
}

export function Header({ page }: PageProps) {
  const { profile: { title, events, states, code }, view, go } = page;
  // One search is one step of the history, however many keys it took.
  const isTyping = useRef(false);
  const search = (text: string) => {
    go({ search: text }, isTyping.current && view.search !== "" ? "replace" : "push");
    isTyping.current = true;
  };
  return (
    <header>
      <h1 title={title}>{title}</h1>
      {events.length === 1 ? <span class="tag">{events[0].name}</span> : (
        // Without autocomplete="off", a browser that comes back to the page would restore an old choice by itself.
        <select
          aria-label="Event"
          autocomplete="off"
          value={view.event}
          onChange={({ currentTarget }) => go({ event: Number(currentTarget.value), state: [], zoom: [] })}
        >
          {events.map(({ name }, index) => <option key={index} value={index}>{name}</option>)}
        </select>
      )}
      {states.length > 1 && events[view.event].coversTime && (
        <span class="states" role="group" aria-label="State">
          {states.map((name, state) => (
            <button
              type="button"
              key={name}
              aria-pressed={view.state[0] === state}
              onClick={() => go({ state: view.state[0] === state ? [] : [state] })}
            >
              <i style={{ background: `var(${stateColor(name)})` }} />
              {name}
            </button>
          ))}
        </span>
      )}
      {code.some(({ lines }) => lines.some(({ text }) => text !== null)) && (
        <span class="tag" title="Whoever gets this file can read it. --no-source leaves it out.">
          Holds source code
        </span>
      )}
      <input
        id="search"
        type="search"
        aria-label="Search"
        placeholder="Search: text or regex ( / )"
        autocomplete="off"
        spellcheck={false}
        value={view.search}
        onInput={({ currentTarget }) => search(currentTarget.value)}
        onBlur={() => isTyping.current = false}
        onKeyDown={({ key }) => key === "Enter" && showNextMatch({ page })}
      />
    </header>
  );
}

export function Warnings({ page: { profile: { doubts }, go } }: PageProps) {
  const warnings = doubts.filter(({ group }) => group === "warning");
  if (warnings.length === 0) return null;
  return (
    <div class="warnings" role="note">
      <b>{countText(warnings.length, "warning")}</b>
      <span>{warnings.map(({ text }) => sentence(text)).join(" ")}</span>
      <button type="button" class="link" onClick={() => go({ tab: "doubts" })}>Details</button>
    </div>
  );
}

function Totals({ page: { selection } }: PageProps) {
  const { whole, isWhole, event: { comparison, unit } } = selection;
  const amount = unit === "samples"
    ? ""
    : `, ${weightText(whole.weight, selection)}${
      unit === "count" ? " events" : unit === "bytes" ? " bytes" : ""
    }`;
  if (!comparison?.isAlike) return <b class="totals">{countText(whole.samples, "sample")}{amount}</b>;
  const side = (weight: number, runs: number) =>
    sideText(weight, selection) + (runs > 1 ? ` (mean of ${runs} runs)` : "");
  return (
    <b class="totals">
      {side(whole.before, comparison.baselineRuns)} → {side(whole.weight, comparison.runs)}{" "}
      <Growth amount={whole} noise={isWhole ? comparison.noise : undefined} />
    </b>
  );
}

function Found({ page, search }: PageProps & { search: SearchResult }) {
  const { profile, selection, view, root, matches } = page;
  const zoomed = view.tab === "flame" ? follow(root, view.zoom) : root;
  const text = useMemo(() => {
    if (!matches) return undefined;
    const count = functionsIn(selection).filter((id) => matches[id]).length;
    if (count === 0) return undefined;
    const [ofAll, ofZoomed] = [...new Set([root, zoomed])].map((branch) =>
      percentText(matchedWeight(profile, selection, matches, branch, view.isInverted), branch.total.weight)
    );
    // The samples of a wait differ widely in length, so a share of them would be another figure.
    const noun = selection.event.coversTime ? "time" : "samples";
    const shares = `${ofAll} of ${selection.isWhole ? "all" : "the selected"} ${noun}${
      ofZoomed ? `, ${ofZoomed} of the zoomed frame` : ""
    }`;
    return `${countText(count, "function")} in ${shares}`;
  }, [matches, zoomed]);
  if (view.search === "") return null;
  return (
    <span class="found">
      <span role="status">
        {search.query !== view.search ? "Searching…" : search.refusal ?? text ?? "No function matches"}
      </span>
      {text && (
        <button
          type="button"
          title="Enter in the search box does the same"
          onClick={() => showNextMatch({ page })}
        >
          Go to next
        </button>
      )}
    </span>
  );
}

/** What is counted, with a button to undo each choice. */
export function SelectionBar({ page, search }: PageProps & { search: SearchResult }) {
  const { profile, view, selection, go } = page;
  const { threads, range, span, focus, ignore, zoom } = view;
  const rangeText = range.map((ticks) => secondsText(ticks, profile.clock!)).join(" – ");
  const choices: [isMade: boolean, text: string, undo: Partial<View>][] = [
    [threads.length > 0, countText(threads.length, "thread"), { threads: [] }],
    [range.length > 0, `${rangeText} s`, { range: [] }],
    [span.length > 0, "Timeline zoomed", { span: [] }],
    ...focus.map((id): typeof choices[number] => [true, `Focus: ${labelOf(profile, id)}`, { focus: [] }]),
    ...ignore.map((
      id,
    ): typeof choices[number] => [true, `Ignore: ${labelOf(profile, id)}`, {
      ignore: ignore.filter((other) => other !== id),
    }]),
    [
      zoom.length > 0 && view.tab === "flame",
      `Zoom: ${labelOf(profile, follow(page.root, zoom).functionId)}`,
      { zoom: [] },
    ],
  ];
  return (
    <div class="selection">
      <Totals page={page} />
      {profile.filters.length > 0 && (
        <span class="tag" title="The page was made with these flags">{filtersText(profile.filters)}</span>
      )}
      {choices.filter(([isMade]) => isMade).map(([, text, undo]) => (
        <button
          type="button"
          class="chip"
          key={text}
          title="Undo this choice"
          onClick={() => go(undo)}
        >
          <span>{text}</span>
        </button>
      ))}
      {range.length > 0 && `${range}` !== `${span}` && (
        <button
          type="button"
          class="link"
          onClick={() => go({ span: range })}
        >
          Zoom the timeline
        </button>
      )}
      {selection.event.comparison && threads.length + range.length > 0 && (
        <span class="quiet">Threads and times do not filter the baseline.</span>
      )}
      <Found page={page} search={search} />
    </div>
  );
}

export function Footer({ page: { profile, view, selection } }: PageProps) {
  const isTree = view.tab === "tree" && !selection.event.comparison;
  const command = commandFor(profile, view)?.concat(
    !isTree ? "" : view.isInverted ? " --bottom-up" : " --tree",
  );
  return (
    <footer>
      {command && (
        <>
          <span class="extra">The same figures:</span>
          <code>{command}</code>
          <CopyButton text={command} label="Copy the command" />
        </>
      )}
    </footer>
  );
}
