import assert from "node:assert/strict";
import fc from "fast-check";
import { findLoops } from "../../../lib/bpf/code/loops.ts";
import { openBpf, openBpfCode } from "../../../lib/open/bpf/object.ts";
import { cfgToDot, cfgToSvg } from "../../../lib/render/bpf/cfg.ts";
import { bpfCode, bpfFixture, editedBpfFixture, encodeBpf } from "../../support/bpf.ts";

const EXIT = [0x95];
const ADD = [0x07, 1, 0, 0, 1];
const branch = (offset) => [0x15, 1, 0, offset];
const shape = ({ blocks }) =>
  blocks.map(({ start, successors }) => [start, ...successors.map(({ kind, block }) => `${kind} ${block}`)]);

Deno.test("nested loops have their headers, latches and depths", () => {
  const cfg = bpfCode(ADD, ADD, ADD, branch(-2), branch(-4), EXIT).cfg();
  assert.deepEqual(shape(cfg), [[0, "next 1"], [1, "next 2"], [2, "not-taken 3", "taken 2"], [
    4,
    "not-taken 4",
    "taken 1",
  ], [5]]);
  assert.deepEqual(cfg.loops, [
    { header: 1, blocks: [1, 2, 3], latches: [3], depth: 1, parent: null, isReducible: true },
    { header: 2, blocks: [2], latches: [2], depth: 2, parent: 0, isReducible: true },
  ]);
  assert.deepEqual(cfg.blocks.map(({ loopDepth }) => loopDepth), [0, 1, 2, 1, 0]);
});

Deno.test("a jump backward is no loop unless it closes a cycle", () => {
  assert.deepEqual(bpfCode(branch(1), EXIT, ADD, [0x05, 0, 0, -3]).cfg().loops, []);
});

Deno.test("a loop with two entries, dead code and a jump table are found", () => {
  const object = bpfFixture("by_hand.o");
  const { loops, blocks } = object.program("tangled").cfg();
  assert.deepEqual(loops.map(({ blocks, isReducible }) => [blocks, isReducible]), [[[1, 2, 3], false]]);
  assert.deepEqual(blocks.filter(({ isReachable }) => !isReachable).map(({ lines }) => lines), [[
    "   5: (b7) r0 = 1",
  ]]);
  assert.deepEqual(shape(object.program("switcher").cfg()), [[0, "table 1", "table 2"], [4], [6]]);
});

Deno.test("a jump out of the program, or into a 16-byte load, leads nowhere", () => {
  const code = bpfCode(branch(100), branch(-100), branch(1), [0x18], [0], EXIT);
  assert.deepEqual(shape(code.cfg()), [[0, "not-taken 1"], [1, "not-taken 2"], [2, "not-taken 3"], [3]]);
  assert.match(code.disassemble(), /-> 101, outside the program/);
});

Deno.test("a linked graph has the callee's loop, and an edge for the call", () => {
  const { blocks, loops } = bpfFixture("trace.bpf.o").program("on_enter").linked().cfg();
  assert.deepEqual(loops.map(({ header }) => blocks[header].function), ["hash_name"]);
  assert.deepEqual(blocks.flatMap(({ calls }) => calls), [
    blocks.findIndex((block) => block.function === "hash_name"),
  ]);
});

Deno.test("a block is in an outermost loop just when it can reach itself", () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(9), { maxLength: 2 }), { minLength: 10, maxLength: 10 });
  const property = fc.property(graphs, (successors) => {
    const predecessors = successors.map((_, to) =>
      [...successors.keys()].filter((from) => successors[from].includes(to))
    );
    const reached = successors.map((first) => {
      const seen = new Set(first);
      for (const node of seen) for (const next of successors[node]) seen.add(next);
      return seen;
    });
    const outermost = findLoops(successors, predecessors).filter(({ depth }) => depth === 1);
    for (const node of successors.keys()) {
      const cycle = [...successors.keys()].filter((other) =>
        reached[node].has(other) && reached[other].has(node)
      );
      assert.deepEqual(outermost.find(({ blocks }) => blocks.includes(node))?.blocks ?? [], cycle);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

Deno.test("a loop of 30,000 blocks needs no recursion, and is too large to draw", async () => {
  const rows = [...Array.from({ length: 30_000 }, () => branch(0)), [0x06, 0, 0, 0, -30_001]];
  const cfg = openBpfCode(encodeBpf(rows)).cfg();
  assert.equal(cfg.loops[0].blocks.length, 30_001);
  await assert.rejects(cfgToSvg(cfg), { code: "limit" });
});

Deno.test("a very long block is drawn without its middle", () => {
  const dot = cfgToDot(openBpfCode(encodeBpf([...Array(999).fill(ADD), EXIT])).cfg());
  assert.match(dot, /"99: .*\n.*"\.\.\. 800 more lines .*\n.*"900: /);
});

Deno.test("names stay text in DOT and SVG", async () => {
  const bytes = editedBpfFixture("by_hand.o", ({ bytes, offsetOf }) => {
    const at = offsetOf(".strtab") +
      new TextDecoder("latin1").decode(bytes.subarray(offsetOf(".strtab"))).indexOf("tangled");
    bytes.set(new TextEncoder().encode('"<b>\x1b&\\'), at);
  });
  const cfg = openBpf(bytes).programs()[3].cfg();
  assert(cfgToDot(cfg).includes('label="\\"<b>\\\\x1b&amp;\\\\";'));
  const svg = await cfgToSvg(cfg);
  assert(svg.includes(">&quot;&lt;b&gt;\\x1b&amp;\\</text>"));
  assert.equal(svg.match(/class="node"/g).length, 6);
  assert.equal(svg.match(/class="edge"/g).length, 7);
});
