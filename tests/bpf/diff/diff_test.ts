import assert from "node:assert/strict";
import fc from "fast-check";
import { align } from "../../../lib/bpf/diff/align.ts";
import { diffBpf } from "../../../lib/mod.ts";
import { bareBpfObject } from "../../support/bpf.ts";
import { fixture, objscope } from "../../support/run.ts";

const [OLD, NEW] = ["review", "review-new"].map((name) => fixture(`bpf/${name}.bpf.o`));
const changedLines = ({ hunks }) =>
  hunks.flat().filter(({ change }) => change !== "same").map(({ change, text }) => `${change} ${text}`);

Deno.test("the changes are those of the source, and what only moved is none", () => {
  const { changes } = diffBpf(OLD, NEW);
  assert.deepEqual(changes.map(({ change, kind, name }) => `${change} ${kind} ${name}`).sort(), [
    "added global pushes_data_along",
    "added map events",
    "added need helper bpf_get_prandom_u32",
    "added need helper bpf_ringbuf_query",
    "added need map-type ringbuf",
    "added program added",
    "added subprogram pushes_code_along",
    "changed map totals",
    "changed program costlier",
    "changed program longer",
    "removed program removed",
  ]);
  const named = (wanted) => changes.find(({ name }) => name === wanted);
  assert.deepEqual(named("totals").fields.map(Object.values), [
    ["value size", 8, 16],
    ["max entries", 20, 40],
    ["value.packets", "__u64 at 0", "__u64 at 8"],
    ["value.bytes", null, "__u64 at 0"],
  ]);
  // The jump over the new call is longer now, but lands on the same instruction.
  assert.deepEqual(changedLines(named("longer")), ["added call bpf_get_prandom_u32#7"]);
});

Deno.test("a jump that lands elsewhere is a change, though its text is otherwise the same", () => {
  const program = (distance) => bareBpfObject([[0x15, 1, 0, distance], [0xb7, 0, 0, 0, 1], [0xb7], [0x95]]);
  assert.deepEqual(diffBpf(program(1), program(2)).changes.flatMap(changedLines), [
    "removed if r1 == 0x0 goto 2",
    "added if r1 == 0x0 goto 3",
  ]);
});

Deno.test("the alignment is a longest common subsequence", () => {
  const longest = (a, b) =>
    a.reduce((above, item) => {
      const row = [0];
      b.forEach((other, at) => row.push(item === other ? above[at] + 1 : Math.max(row[at], above[at + 1])));
      return row;
    }, Array(b.length + 1).fill(0)).at(-1);
  const list = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 14 });
  const property = fc.property(list, list, (before, after) => {
    const pairs = [...align(before, after).entries()].filter(([, partner]) => partner >= 0);
    assert.equal(pairs.length, longest(before, after));
    pairs.forEach(([index, partner], position) => {
      assert.equal(before[index], after[partner]);
      assert(position === 0 || partner > pairs[position - 1][1]);
    });
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

Deno.test("objscope bpf diff heads a change with its source line, and --exit-code tells if there is one", async () => {
  const differing = await objscope(["bpf", "diff", "--exit-code", OLD, NEW]);
  assert.match(
    differing.stdout,
    /; bpf_get_prandom_u32\(\); \/\/ inserted @ review.bpf.c:\d+\n\+ +4 {2}call /,
  );
  const same = await objscope(["bpf", "diff", "--exit-code", OLD, OLD]);
  assert.deepEqual([differing.code, same.code, same.stdout], [1, 0, ""]);
});
