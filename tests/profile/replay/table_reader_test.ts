import assert from "node:assert/strict";
import { sampleTableOf } from "../../../lib/profile/profile.ts";
import { perfAnswers, recorded, WORK } from "../support.ts";

const rowsOf = (table) => Array.from({ length: table.size }, (_, row) => row);
const inWork = (frames) => frames.filter(({ dso }) => dso === WORK.path).map(({ symbol }) => symbol);

Deno.test("a table with times has each sample that perf script prints", () => {
  const table = sampleTableOf(recorded("frames"), { times: true, threads: "thread", frames: "address" });
  const ours = rowsOf(table).map((row) => {
    const { thread: { pid, tid }, event } = table.contextOf(row);
    const frames = table.stepsOf(row).map((step) => table.frames[step]);
    return [table.times[row].toFixed(9), pid, tid, event.name, inWork(frames)];
  });
  const perf = perfAnswers("frames");
  assert.deepEqual(
    ours,
    perf.map(({ time, pid, tid, event, stack }) => [time, pid, tid, event, inWork(stack)]),
  );
});

Deno.test("a table of addresses keeps the instructions of one function apart", () => {
  const table = sampleTableOf(recorded("frames"), { frames: "address" });
  const sampled = rowsOf(table).map((row) => table.frames[table.stepsOf(row)[0]]);
  const addresses = new Set(sampled.filter(({ name }) => name === "checksum").map(({ address }) => address));
  assert(addresses.size > 1);
  for (const address of addresses) assert(address >= WORK.checksum && address < WORK.parse);
});
