import { useMemo, useState } from "preact/hooks";
import { KIND_NAMES } from "../colors.ts";
import { type Neighbour, neighboursOf } from "../model/branches.ts";
import { amountText, countText } from "../model/figures.ts";
import { functionsIn, noiseOf } from "../model/selection.ts";
import { FunctionName, Growth, Share } from "./columns.tsx";
import type { PageProps } from "./page.ts";

const LISTED_AT_FIRST = 12;
const HOTTEST_LISTED = 30;

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState<string>();
  // A page served over plain HTTP gets no clipboard. The text can still be selected.
  if (!navigator.clipboard) return null;
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <button type="button" aria-label={label} onClick={copy}>{copied === text ? "Copied" : "Copy"}</button>
  );
}

function FunctionList(
  { page, title, entries, isOwnCost = false }: PageProps & {
    title: string;
    entries: readonly Neighbour[];
    isOwnCost?: boolean;
  },
) {
  const [listed, setListed] = useState(isOwnCost ? HOTTEST_LISTED : LISTED_AT_FIRST);
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {entries.length === 0 && <p class="quiet">None</p>}
      {entries.slice(0, listed).map(({ functionId, total }) => (
        <button
          type="button"
          class="entry"
          key={functionId}
          onClick={() => page.reveal(functionId)}
        >
          <Share part={total.weight} whole={page.selection.whole.weight} />
          <FunctionName page={page} id={functionId} />
          {page.selection.event.comparison && (
            <Growth amount={total} noise={isOwnCost ? noiseOf(page.selection, functionId) : undefined} />
          )}
        </button>
      ))}
      {entries.length > listed && (
        <button type="button" class="link" onClick={() => setListed(listed * 10)}>
          {countText(entries.length - listed)} more
        </button>
      )}
    </section>
  );
}

function Hottest({ page }: PageProps) {
  const { selection } = page;
  const entries = useMemo(
    () =>
      functionsIn(selection).map((functionId) => ({
        functionId,
        total: selection.functions.self.at(functionId),
      }))
        .filter(({ total }) => total.weight > 0).sort((a, b) => b.total.weight - a.total.weight),
    [selection],
  );
  return <FunctionList page={page} title="Hottest by their own cost" entries={entries} isOwnCost />;
}

function SelectedFunction({ page, id }: PageProps & { id: number }) {
  const { profile, selection, view, branch, go } = page;
  const { name, binary, kind, isUnverified } = profile.functions[id];
  const [callers, callees] = useMemo(
    () => (["callers", "callees"] as const).map((side) => neighboursOf(profile, selection, id, side)),
    [selection, id],
  );
  const figures = [
    ["Self", selection.functions.self.at(id)],
    ["Total", selection.functions.total.at(id)],
    ...branch && (view.tab === "flame" || view.tab === "tree") ? [["This frame", branch.total] as const] : [],
  ] as const;
  return (
    <>
      <div class="title">
        <h2 class="mono">{name}</h2>
        <button
          type="button"
          class="link"
          aria-label="Clear the selection"
          onClick={() => go({ selected: [] })}
        >
          ✕
        </button>
      </div>
      <p class="quiet">
        {[KIND_NAMES[kind], profile.binaries[binary], isUnverified && "not verified as the file that ran"]
          .filter(Boolean).join(" · ")}
      </p>
      <dl>
        {figures.map(([label, amount]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{amountText(amount, selection)}</dd>
          </div>
        ))}
      </dl>
      <div class="actions">
        <CopyButton text={name} label="Copy the name" />
        <button
          type="button"
          title="Count only the stacks that have this function"
          onClick={() => go({ focus: [id] })}
        >
          Focus
        </button>
        <button
          type="button"
          title="Leave out the stacks that have this function"
          onClick={() => go({ ignore: [...new Set([...view.ignore, id])], selected: [], zoom: [] })}
        >
          Ignore
        </button>
        {profile.code.some((code) => code.function === id) && (
          <button
            type="button"
            onClick={() => go({ tab: "code" })}
          >
            Show code
          </button>
        )}
      </div>
      <FunctionList page={page} title="Called by" entries={callers} />
      <FunctionList page={page} title="Calls" entries={callees} />
    </>
  );
}

/** It is always there, at one size, so that selecting a frame moves nothing. */
export function Details({ page }: PageProps) {
  const id = page.functionId;
  return (
    <aside aria-label="Details">
      {id === undefined ? <Hottest page={page} /> : <SelectedFunction key={id} page={page} id={id} />}
    </aside>
  );
}
