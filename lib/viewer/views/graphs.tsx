// The two tabs that are made of flame graphs.
import { useMemo, useState } from "preact/hooks";
import { changeColor, functionColor, KIND_NAMES } from "../colors.ts";
import { type Branch, calleeTree, callerTree, follow } from "../model/branches.ts";
import { labelOf } from "../model/profile.ts";
import type { FunctionKind } from "../schema.ts";
import { FlameGraph } from "./flame_graph.tsx";
import type { PageProps } from "./page.ts";

function Legend({ page: { profile, selection, isDark } }: PageProps) {
  const kinds = useMemo(() => new Set(profile.functions.map(({ kind }) => kind)), []);
  const entries = selection.event.comparison
    ? [["Shrank", changeColor(-1, isDark)], ["Same", changeColor(0, isDark)], [
      "Grew",
      changeColor(1, isDark),
    ]]
    : (Object.keys(KIND_NAMES) as FunctionKind[]).filter((kind) => kinds.has(kind))
      .map((kind) => [KIND_NAMES[kind], functionColor(kind, "", isDark)]);
  return (
    <div class="legend">
      {entries.map(([name, background]) => (
        <span key={name}>
          <i style={{ background }} />
          {name}
        </span>
      ))}
      <span class="hint">
        Click or use the arrow keys to select. Double-click or Enter zooms in, and Esc out.
      </span>
    </div>
  );
}

export function FlameTab({ page }: PageProps) {
  const { root, view, branch, go } = page;
  return (
    <>
      <FlameGraph
        page={page}
        label="Flame graph"
        zoomed={follow(root, view.zoom)}
        selected={branch}
        onSelect={({ path }) => {
          const leavesZoom = path.some((id, depth) => id !== (view.zoom[depth] ?? id));
          go({ selected: path, zoom: leavesZoom ? path : view.zoom }, "replace");
        }}
        onOpen={({ path }) => go({ zoom: path, selected: path })}
      />
      <Legend page={page} />
    </>
  );
}

function MergedGraph({ page, root, side }: PageProps & { root: Branch; side: "Callers" | "Callees" }) {
  const [selected, setSelected] = useState<Branch>();
  return (
    <>
      <h2 class="band">
        {side} of <span class="mono">{labelOf(page.profile, root.functionId)}</span>
      </h2>
      <FlameGraph
        page={page}
        label={side}
        zoomed={root}
        selected={selected?.walk === root.walk ? selected : undefined}
        growsUp={side === "Callers"}
        onSelect={setSelected}
        onOpen={({ functionId }) => page.reveal(functionId)}
      />
    </>
  );
}

/** One function with all the ways to it above, and all the ways from it below. */
export function CallsTab({ page }: PageProps) {
  const { profile, selection, functionId } = page;
  const roots = useMemo(
    () =>
      functionId === undefined
        ? []
        : [callerTree, calleeTree].map((tree) => tree(profile, selection, functionId)),
    [selection, functionId],
  );
  if (roots.length === 0) {
    return <p class="empty">Select a function to see all its callers and callees merged.</p>;
  }
  return (
    <>
      <MergedGraph page={page} root={roots[0]} side="Callers" />
      <MergedGraph page={page} root={roots[1]} side="Callees" />
    </>
  );
}
