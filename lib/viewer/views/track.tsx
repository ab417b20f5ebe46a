import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { percentText } from "../model/figures.ts";
import { type Activity, activityOf, type Columns, peakOf, type Track, type Tracks } from "../model/tracks.ts";
import { freshContext } from "./hooks.ts";
import type { PageProps } from "./page.ts";

export const TRACK_HEIGHT = 24;
const BAR_HEIGHT = 20;

/** The CSS variable with a state's colour. */
export function stateColor(state: string): string {
  return `--${state}`;
}

/** `full` is the weight that fills a column. The states are stacked, with running at the bottom. */
function drawActivity(
  canvas: HTMLCanvasElement,
  width: number,
  { states, marked }: Activity,
  names: readonly string[],
  full: number,
): void {
  const context = freshContext(canvas, width, BAR_HEIGHT);
  const style = getComputedStyle(canvas);
  const columnWidth = width / marked.length;
  const drawLayer = (weights: Float64Array, color: string, floors: Float64Array) => {
    context.fillStyle = style.getPropertyValue(color) || style.getPropertyValue("--unknown");
    context.beginPath();
    weights.forEach((weight, column) => {
      if (weight === 0) return;
      // A single sample stays visible, however long the recording.
      const height = Math.max(1.5, Math.min(1, weight / full) * BAR_HEIGHT);
      context.rect(column * columnWidth, BAR_HEIGHT - (floors[column] += height), columnWidth, height);
    });
    context.fill();
  };
  const floors = new Float64Array(marked.length);
  states.forEach((weights, state) => drawLayer(weights, stateColor(names[state]), floors));
  drawLayer(marked, "--marked", floors.fill(0));
}

interface Props extends PageProps {
  readonly tracks: Tracks;
  readonly track: Track;
  /** Undefined if the samples have no times. */
  readonly columns: Columns | undefined;
  readonly width: number;
  readonly fullWeight: number;
  /** Of all the tracks, in the selected range. */
  readonly allWeight: number;
}

export function TrackRow({ page, tracks, track, columns, width, fullWeight, allWeight }: Props) {
  const { profile, view, selection, isDark } = page;
  const canvas = useRef<HTMLCanvasElement>(null);
  const activity = useMemo(() => columns && activityOf(profile, tracks, track, columns), [track, columns]);
  useLayoutEffect(() => {
    if (!activity) return;
    // A process can keep several CPUs busy.
    const full = track.kind === "process" ? Math.max(fullWeight, peakOf(activity)) : fullWeight;
    drawActivity(canvas.current!, width, activity, profile.states, full);
  }, [activity, isDark]);
  const chosen = new Set(view.threads);
  const chosenCount = track.threads.filter((thread) => chosen.has(thread)).length;
  const isChosen = chosenCount === track.threads.length;
  const toggle = () => {
    for (const thread of track.threads) chosen[isChosen ? "delete" : "add"](thread);
    page.go({ threads: [...chosen].sort((a, b) => a - b) });
  };
  const share = percentText(
    track.threads.reduce((sum, thread) => sum + selection.threadWeights[thread], 0),
    allWeight,
  );
  const label = `${track.kind === "process" ? "Process" : "Thread"} ${track.name} ${track.id ?? ""}`.trim();
  return (
    <div class={`track ${track.kind}${chosen.size > 0 && chosenCount === 0 ? " unchosen" : ""}`}>
      <label title={label}>
        <input
          type="checkbox"
          aria-label={label}
          checked={isChosen}
          indeterminate={chosenCount > 0 && !isChosen}
          onChange={toggle}
        />
        <span class="thread-name">{track.name}</span>
        <small class="extra">{track.id}</small>
        <span class="thread-share">{share}</span>
      </label>
      {columns ? <canvas ref={canvas} style={{ width: `${width}px` }} /> : (
        <div class="bar">
          <i style={{ width: share }} />
        </div>
      )}
    </div>
  );
}
