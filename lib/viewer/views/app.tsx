import type { FunctionComponent } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { calleeTree, callerTree, follow, heaviestPath } from "../model/branches.ts";
import type { Profile } from "../model/profile.ts";
import { select } from "../model/selection.ts";
import { type Tab, TABS, type View } from "../model/view.ts";
import { Footer, Header, SelectionBar, Warnings } from "./bars.tsx";
import { CallTree } from "./call_tree.tsx";
import { CodeTab } from "./code.tsx";
import { Details } from "./details.tsx";
import { DoubtsTab } from "./doubts.tsx";
import { FunctionTable } from "./function_table.tsx";
import { CallsTab, FlameTab } from "./graphs.tsx";
import { useAddress, useDarkTheme, useSearch } from "./hooks.ts";
import type { Page, PageProps } from "./page.ts";
import { Timeline } from "./timeline.tsx";

const PANELS: Record<Tab, [title: string, panel: FunctionComponent<PageProps>]> = {
  flame: ["Flame graph", FlameTab],
  tree: ["Call tree", CallTree],
  functions: ["Functions", FunctionTable],
  calls: ["Callers and callees", CallsTab],
  code: ["Code", CodeTab],
  doubts: ["What to doubt", DoubtsTab],
};

/** A frame with less of the graph's width than this is zoomed in on when it is to be shown. */
const LEAST_SHOWN_SHARE = 0.02;

/** The changes that select a function's heaviest frame and make it wide enough to see. */
function revealing({ profile, selection, root, view }: Page, functionId: number): Partial<View> {
  const isSampled = selection.functions.self.has(functionId);
  // A function that only calls others is in no one place of the inverted graph.
  const path = view.isInverted ? [] : heaviestPath(profile, selection, functionId);
  if (path.length === 0 && !isSampled) return { selected: [functionId] };
  const selected = path.length > 0 ? path : [functionId];
  if (view.tab !== "flame") return { selected, zoom: [] };
  const frame = follow(root, selected);
  const isInZoom = view.zoom.every((id, depth) => id === (selected[depth] ?? id));
  let zoomed = isInZoom ? follow(root, view.zoom) : root;
  while (frame.total.weight < LEAST_SHOWN_SHARE * zoomed.total.weight && zoomed !== frame) {
    zoomed = follow(zoomed, [selected[zoomed.depth]]);
  }
  return { selected, zoom: zoomed.path };
}

function TabBar({ page, tabs }: PageProps & { tabs: readonly Tab[] }) {
  const { view, selection, functionId, go } = page;
  const invert = (isInverted: boolean) => {
    const path = functionId === undefined || isInverted
      ? []
      : heaviestPath(page.profile, selection, functionId);
    go({ isInverted, zoom: [], selected: path.length > 0 ? path : view.selected.slice(-1) });
  };
  return (
    <nav>
      <div role="tablist">
        {tabs.map((tab, index) => (
          <button
            type="button"
            role="tab"
            key={tab}
            aria-selected={tab === view.tab}
            title={`Key ${index + 1}`}
            onClick={() => go({ tab })}
          >
            {PANELS[tab][0]}
          </button>
        ))}
      </div>
      {selection.event.comparison && view.tab === "flame" && (
        <label>
          <input
            type="checkbox"
            autocomplete="off"
            checked={view.showsBaseline}
            onChange={() => go({ showsBaseline: !view.showsBaseline })}
          />Widths as before
        </label>
      )}
      {(view.tab === "flame" || view.tab === "tree") && (
        <label>
          <input
            type="checkbox"
            autocomplete="off"
            checked={view.isInverted}
            onChange={() => invert(!view.isInverted)}
          />Invert
        </label>
      )}
    </nav>
  );
}

function useShortcuts({ view, go }: Page, tabs: readonly Tab[]): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const { key, target, altKey, ctrlKey, metaKey } = event;
      if (altKey || ctrlKey || metaKey || (target as Element).matches("select, input:not([type=checkbox])")) {
        return;
      }
      if (key === "/") document.getElementById("search")!.focus();
      else if (key === "Escape") {
        go(
          view.zoom.length > 0 ? { zoom: [] } : view.selected.length > 0 ? { selected: [] } : { search: "" },
        );
      } else if (tabs[Number(key) - 1]) go({ tab: tabs[Number(key) - 1] });
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}

export function App({ profile }: { profile: Profile }) {
  const [view, go] = useAddress(profile);
  const search = useSearch(profile, view.search);
  const filterKey = [view.event, view.threads, view.state, view.range, view.focus, view.ignore].join(" ");
  const selection = useMemo(() => select(profile, view), [filterKey]);
  const root = useMemo(() => (view.isInverted ? callerTree : calleeTree)(profile, selection), [
    selection,
    view.isInverted,
  ]);
  const reached = follow(root, view.selected);
  const page: Page = {
    profile,
    view,
    selection,
    root,
    functionId: view.selected.at(-1),
    branch: reached !== root && reached.depth === view.selected.length ? reached : undefined,
    matches: search.matches,
    isDark: useDarkTheme(),
    go,
    reveal: (functionId, history) => go(revealing(page, functionId), history),
  };
  // A page of bare stacks has no code, and knows of nothing to doubt.
  const tabs = TABS.filter((tab) =>
    tab === "code"
      ? profile.code.length > 0
      : tab !== "doubts" || profile.about.length + profile.doubts.length > 0
  );
  useShortcuts(page, tabs);
  const [title, Panel] = PANELS[tabs.includes(view.tab) ? view.tab : "flame"];
  const isEmpty = !selection.nodes.total.has(0) && view.tab !== "doubts";
  return (
    <>
      <Header page={page} />
      <Warnings page={page} />
      {(profile.clock || profile.threads.length > 1) && <Timeline page={page} />}
      <SelectionBar page={page} search={search} />
      <main>
        <div class="panel" role="tabpanel" aria-label={title}>
          <TabBar page={page} tabs={tabs} />
          {isEmpty ? <p class="empty">No samples are in this selection.</p> : <Panel page={page} />}
        </div>
        <Details page={page} />
      </main>
      <Footer page={page} />
    </>
  );
}
