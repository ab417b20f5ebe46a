import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { listSymbols, openBpf } from "../../lib/mod.ts";
import { fixture } from "../support/run.ts";

const object = openBpf(fixture("bpf/trace.bpf.o"));
const program = object.program("on_enter");
const listing = listSymbols(fixture("examples/bin/weak"));

/** The text that `write` gives to a sink that, like a full pipe, takes only a few bytes at a time. */
function written(write, onWrite = () => {}) {
  const pieces = [];
  write({
    writeSync(bytes) {
      onWrite();
      pieces.push(bytes.slice(0, 100));
      return pieces.at(-1).length;
    },
  });
  return Buffer.concat(pieces).toString();
}

Deno.test("write() gives a sink the same text that the handle returns as a string", () => {
  assert.equal(written((sink) => listing.write(sink)), listing.text());
  assert.equal(written((sink) => object.btf.write(sink, "c")), object.btf.format("c"));
  assert.equal(
    written((sink) => program.write(sink, { source: true })),
    program.disassemble({ source: true }),
  );
});

Deno.test("a sink may itself call write()", () => {
  const nested = () => assert.equal(written((sink) => program.write(sink)), program.disassemble());
  assert.equal(written((sink) => listing.write(sink), nested), listing.text());
});

Deno.test("write() refuses what is no sink or takes nothing, and a failure leaves no text behind", () => {
  assert.throws(() => listing.write("symbols.txt"), { code: "usage" });
  assert.throws(() => listing.write({ writeSync: () => 0 }), { code: "io" });
  assert.throws(() => listing.write({ writeSync() {} }), { code: "io" });
  assert.equal(written((sink) => program.write(sink)), program.disassemble());
});
