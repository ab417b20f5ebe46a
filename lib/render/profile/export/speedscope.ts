// speedscope's own format, as its file-format-schema.json describes it.
import type { ByteWriter } from "../../../bytes/writer.ts";
import type { ProfileStack } from "../../../profile/model/stack.ts";
import { FunctionStacks } from "../function_stacks.ts";
import type { Rows } from "../rows.ts";
import { frameLabel } from "../stack_paths.ts";
import { exported, type ExportOptions } from "./export.ts";
import { type Track, type Tracks, tracksOf } from "./tracks.ts";

/** A sample comes a little late or early. Only a gap of this many periods shows that the thread did not run. */
const IDLE_PERIODS = 2;
/** A gap this long is shown even before a very long sample, such as a wait. */
const IDLE_NANOSECONDS = 20e6;

/** Yields stacks with their weights. The format has no times, so the gap before a sample's period is the empty stack, 0. */
function* spansOf(
  { weights, counts }: Rows,
  nodes: Int32Array,
  { event, rows, weight: total }: Track,
  timeOf: Tracks["timeOf"],
): Generator<[node: number, weight: number]> {
  let now = 0;
  for (const row of rows) {
    const weight = total > 0 ? weights[row] : counts[row];
    const gap = timeOf && event.unit === "nanoseconds" ? Math.round(timeOf(row) * 1e6) - weight - now : 0;
    if (gap > Math.min(IDLE_PERIODS * weight, IDLE_NANOSECONDS)) {
      yield [0, gap];
      now += gap;
    }
    yield [nodes[row], weight];
    now += weight;
  }
}

/** Writes a profile for each thread and event, and calls `afterSample` so that the caller can drain `output`. */
export function writeSpeedscope(
  rows: Rows,
  { title = "Profile" }: ExportOptions,
  output: ByteWriter,
  afterSample: () => void,
): void {
  const stacks = new FunctionStacks();
  const nodes = stacks.add(rows);
  const { tree, functions } = stacks;
  const { tracks, timeOf } = tracksOf(rows);
  const head = {
    $schema: "https://www.speedscope.app/file-format-schema.json",
    exporter: "objscope",
    name: title,
    activeProfileIndex: 0,
    shared: { frames: functions.map((frame) => ({ name: frameLabel(frame), file: frame.dso })) },
  };
  output.text(`${JSON.stringify(head).slice(0, -1)},"profiles":[`);
  const steps: number[] = [];
  tracks.forEach((track, index) => {
    output.text(`${index > 0 ? "," : ""}\n{"type":"sampled","samples":[`);
    const weights: number[] = [];
    let last = -1;
    for (const [leaf, weight] of spansOf(rows, nodes, track, timeOf)) {
      if (leaf === last) {
        weights[weights.length - 1] += weight;
        continue;
      }
      output.text(weights.push(weight) > 1 ? ",[" : "[");
      for (let node = last = leaf; node !== 0; node = tree.parentOf(node)) steps.push(tree.stepOf(node));
      while (steps.length > 0) {
        output.decimal(steps.pop()!);
        if (steps.length > 0) output.byte(0x2c);
      }
      output.byte(0x5d);
      afterSample();
    }
    const { tid, pid } = track.thread;
    const rest = {
      name: tid !== null && tid >= 0 ? `${track.name} ${pid}/${tid}` : track.name,
      unit: track.event.unit !== "count" && track.weight > 0 ? track.event.unit : "none",
      startValue: 0,
      endValue: weights.reduce((sum, weight) => sum + weight, 0),
      weights,
    };
    output.text(`],${JSON.stringify(rest).slice(1)}`);
  });
  output.text("]}\n");
}

/**
 * Encodes stacks as JSON for speedscope, with a profile for each thread and event. Stacks that have times, from
 * `perSample`, are in time order, with gaps where the thread did not run.
 *
 * @example
 * Deno.writeFileSync("cpu.speedscope.json", toSpeedscope(openProfile("perf.data").stacks({ perSample: true })))
 */
export function toSpeedscope(stacks: Iterable<ProfileStack>, options: ExportOptions = {}): Uint8Array {
  return exported(writeSpeedscope, stacks, options);
}
