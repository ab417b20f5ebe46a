import { useMemo, useState } from "preact/hooks";
import { secondsText } from "../model/figures.ts";
import { stacksWith } from "../model/profile.ts";
import { keptStacks } from "../model/selection.ts";
import { fullColumn, tracksOf } from "../model/tracks.ts";
import type { Range } from "../model/view.ts";
import type { PageClock } from "../schema.ts";
import { useViewport } from "./hooks.ts";
import type { PageProps } from "./page.ts";
import { TRACK_HEIGHT, TrackRow } from "./track.tsx";

const COLUMN_WIDTH = 2;
const PIXELS_PER_MARK = 90;
/** A shorter drag is a click, which clears the range. */
const SHORTEST_DRAG = 4;

/** Round times along the axis, in ticks. The last leaves room for its label. */
function marksOf(from: number, to: number, width: number): number[] {
  const least = Math.max(1, (to - from) * PIXELS_PER_MARK / Math.max(1, width));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least)!;
  const first = Math.ceil(from / step);
  return Array.from(
    { length: Math.ceil((to - least / 3) / step) - first },
    (_, index) => (first + index) * step,
  );
}

/** The range as numbers, for the keyboard and for exact choices. */
function RangeFields(
  { page: { view, go }, clock, extent }: PageProps & { clock: PageClock; extent: readonly number[] },
) {
  const ends = view.range.length > 0 ? view.range : extent;
  const field = (end: number) => (
    <input
      key={`${end}`}
      inputMode="decimal"
      autocomplete="off"
      aria-label={end === 0 ? "From second" : "To second"}
      value={secondsText(ends[end], clock)}
      onChange={({ currentTarget: input }) => {
        const typed = input.value.trim() === ""
          ? extent[end]
          : Math.round(Number(input.value.replace(",", ".")) * clock.ticksPerSecond);
        const [from, to] = end === 0 ? [typed, ends[1]] : [ends[0], typed];
        if (from >= 0 && from < to && Number.isSafeInteger(to)) go({ range: [from, to] });
        else input.value = secondsText(ends[end], clock);
      }}
    />
  );
  return (
    <>
      {field(0)}–{field(1)}
      <span class="extra">s</span>
    </>
  );
}

export function Timeline({ page }: PageProps) {
  const { profile, view, selection, matches, functionId, go } = page;
  const { clock } = profile;
  const { ref, width: fullWidth, height, top } = useViewport();
  const [drag, setDrag] = useState<readonly [number, number]>();
  const tracks = useMemo(() => tracksOf(profile, view.event), [view.event]);
  const labelWidth = fullWidth < 700 ? 160 : 270;
  const width = Math.max(1, fullWidth - labelWidth - 8);
  const [from, to] = view.span.length === 2 ? view.span : tracks.extent;
  const columns = useMemo(() => {
    if (!clock || fullWidth === 0) return undefined;
    const wanted = matches ??
      (functionId !== undefined && Uint8Array.from(profile.functions, (_, id) => Number(id === functionId)));
    const isMarked = wanted ? stacksWith(profile.stacks, wanted) : undefined;
    return { from, to, count: Math.ceil(width / COLUMN_WIDTH), isKept: keptStacks(profile, view), isMarked };
  }, [from, to, fullWidth, matches, functionId, `${view.focus} ${view.ignore}`]);

  const fullWeight = useMemo(() => columns ? fullColumn(profile, tracks, columns) : 0, [
    tracks,
    from,
    to,
    fullWidth,
    columns?.isKept,
  ]);

  const clamped = (x: number) => Math.max(0, Math.min(width, x));
  const xOf = (ticks: number) => clamped((ticks - from) / (to - from) * width);
  const pointerX = ({ clientX }: PointerEvent) =>
    clientX - ref.current!.getBoundingClientRect().left - labelWidth;
  const onPointerDown = (event: PointerEvent) => {
    const x = pointerX(event);
    if (!clock || event.button !== 0 || x < 0 || x > width) return;
    ref.current!.setPointerCapture(event.pointerId);
    setDrag([x, x]);
  };
  const onPointerUp = (event: PointerEvent) => {
    if (!drag) return;
    const [left, right] = [drag[0], clamped(pointerX(event))].sort((a, b) => a - b);
    const ticksAt = (x: number) => from + x / width * (to - from);
    const range: Range = right - left < SHORTEST_DRAG
      ? []
      : [Math.floor(ticksAt(left)), Math.ceil(ticksAt(right))];
    setDrag(undefined);
    go({ range });
  };
  const [left, right] = drag ? [...drag].sort((a, b) => a - b) : view.range.map(xOf);
  const first = Math.max(0, Math.floor(top / TRACK_HEIGHT) - 1);
  const allWeight = selection.threadWeights.reduce((sum, weight) => sum + weight, 0);
  return (
    <div
      class="timeline"
      ref={ref}
      role="group"
      aria-label="Timeline"
      style={{ "--label": `${labelWidth}px` }}
      onPointerDown={onPointerDown}
      onPointerMove={(event) => drag && setDrag([drag[0], clamped(pointerX(event))])}
      onPointerUp={onPointerUp}
      onPointerCancel={() => setDrag(undefined)}
    >
      {clock && (
        <div class="axis">
          <div class="range-fields">
            <RangeFields page={page} clock={clock} extent={tracks.extent} />
          </div>
          {marksOf(from, to, width).map((ticks) => (
            <span class="mark" key={ticks} style={{ left: `${labelWidth + xOf(ticks)}px` }}>
              {secondsText(ticks, clock)} s
            </span>
          ))}
        </div>
      )}
      <div
        class="tracks"
        style={{
          height: `${tracks.tracks.length * TRACK_HEIGHT}px`,
          paddingTop: `${first * TRACK_HEIGHT}px`,
        }}
      >
        {tracks.tracks.slice(first, first + Math.ceil(height / TRACK_HEIGHT) + 3).map((track, offset) => (
          <TrackRow
            key={first + offset}
            {...{ page, tracks, track, columns, width, fullWeight, allWeight }}
          />
        ))}
        {left !== undefined && (
          <div
            class="range"
            style={{ width: `${width}px`, borderWidth: `0 ${width - right}px 0 ${left}px` }}
          />
        )}
      </div>
    </div>
  );
}
