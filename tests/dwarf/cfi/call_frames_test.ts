// The bytes follow DWARF 5, section 6.4, and the LSB's chapter on .eh_frame.
import assert from "node:assert/strict";
import { Cursor } from "../../../lib/bytes/cursor.ts";
import { concatBytes } from "../../../lib/bytes/source.ts";
import { callFramesOf } from "../../../lib/dso/tables/call_frames.ts";
import { CallFrames } from "../../../lib/dwarf/cfi/call_frames.ts";
import { evaluate } from "../../../lib/dwarf/expr/expression.ts";
import { openElf } from "../../../lib/open/elf.ts";
import { fields } from "../../support/elf_bytes.ts";
import { refusal } from "../../support/errors.ts";
import { fixture } from "../../support/run.ts";

/** A version 4 .debug_frame with functions of `[start, size, instructions]`. The CFA starts as r7 + 8. */
function debugFrame(functions, { isWide = false, warnings = [] } = {}) {
  const word = isWide ? 8 : 4;
  const entry = (...parts) => {
    const body = concatBytes(parts.map((part) => Uint8Array.from(part)));
    return concatBytes([fields(...isWide ? [[4, -1]] : [], [word, body.length]), body]);
  };
  const data = concatBytes([
    entry(fields([word, -1]), [4, 0, 8, 0, 1, 0x78, 16], [0x0c, 7, 8, 0x90, 1]),
    ...functions.map(([start, size, program = []]) =>
      entry(fields([word, 0], [8, start], [8, size]), program)
    ),
  ]);
  const section = {
    name: ".debug_frame",
    data,
    address: 0n,
    byteOrder: "little",
    addressBytes: 8,
    path: "test",
  };
  return new CallFrames(section, warnings);
}

const text = ({ cfaRegister, cfaOffset, rules }) =>
  [
    `r${cfaRegister}+${cfaOffset}`,
    ...rules.map(({ register, kind, value }) => `r${register} ${kind} ${value}`),
  ].join(", ");

Deno.test("rows follow advances, restores and remembered state, in 32- and 64-bit DWARF", () => {
  const program = [
    [0x41, 0x0e, 16, 0x86, 2], // +1: CFA offset 16; r6 at CFA-16
    [0x02, 9, 0x0a, 0x12, 6, 0x7c, 0xc6, 0x09, 16, 3], // +10: remember; CFA r6+32; restore r6; r16 in r3
    [0x03, 0, 1, 0x0b, 0x15, 3, 0x7f, 0x07, 16], // +266: restore state; r3 is CFA+8; r16 undefined
  ].flat();
  for (const isWide of [false, true]) {
    const frames = debugFrame([[0x1000, 0x200, program]], { isWide });
    assert.deepEqual([0, 1, 9, 10, 265, 266].map((at) => text(frames.rowAt(BigInt(0x1000 + at)))), [
      "r7+8, r16 saved -8",
      "r7+16, r6 saved -16, r16 saved -8",
      "r7+16, r6 saved -16, r16 saved -8",
      "r6+32, r16 register 3",
      "r6+32, r16 register 3",
      "r7+16, r3 offset 8, r6 saved -16, r16 undefined 0",
    ]);
    assert.deepEqual([frames.rowAt(0xfffn), frames.rowAt(0x1200n)], [undefined, undefined]);
  }
});

Deno.test("the entry of a function that the linker dropped covers nothing", () => {
  const frames = debugFrame([[0x2000, 8], [0, 0x9000], [0x2000, 0], [0xffffffff81000000n, 3]]);
  assert.deepEqual([0x100n, 0x2000n, 0xffffffff81000002n].map((address) => frames.functionAt(address)), [
    undefined,
    { start: 0x2000n, end: 0x2008n },
    { start: 0xffffffff81000000n, end: 0xffffffff81000003n },
  ]);
});

Deno.test("a damaged entry is a warning, and the others still answer", () => {
  const warnings = [];
  const programs = [[0x0b], Array(100_000).fill(0x0a), [0x3f], []];
  const frames = debugFrame(programs.map((program, index) => [index + 1, 1, program]), { warnings });
  assert.deepEqual([1n, 2n, 3n, 4n].map((address) => frames.rowAt(address)?.cfaOffset), [
    undefined,
    undefined,
    undefined,
    8,
  ]);
  assert.match(warnings.join("\n"), /not remembered.*\n.*depth limit.*\n.*instruction 0x3f/);
});

Deno.test(".eh_frame is found without section headers", () => {
  const bytes = Deno.readFileSync(fixture("space/bin/crash-x86_64"));
  // e_shoff and e_shnum; nm gives the bounds of last_call.
  const frames = callFramesOf(openElf(bytes.fill(0, 40, 48).fill(0, 60, 64)), ".eh_frame", []);
  assert.deepEqual(frames.functionAt(0x154bn), { start: 0x1540n, end: 0x154cn });
});

function run(program, registers = {}) {
  const memory = (address, bytes) =>
    address === 0x40n ? BigInt.asUintN(8 * bytes, 0x1122334455667788n) : undefined;
  const context = { addressBytes: 8, bias: 0n, register: (number) => registers[number], memory };
  return evaluate(new Cursor(Uint8Array.from(program), "little"), context);
}

Deno.test("expressions give the values that the standard defines", () => {
  // GNU ld's rule for a PLT: rsp + 8, and 8 more from the 11th byte of each entry on.
  const plt = [0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22];
  assert.deepEqual([0x102an, 0x102bn].map((address) => run(plt, { 7: 0x100n, 16: address })), [
    0x108n,
    0x110n,
  ]);
  const cases = [
    [[0x08, 0x40, 0x06], 0x1122334455667788n], // deref
    [[0x08, 0x40, 0x94, 2], 0x7788n], // deref_size
    [[0x31, 0x32, 0x33, 0x17, 0x1c, 0x1c], 4n], // rot leaves 3 1 2, and 3 - (1 - 2)
    [[0x31, 0x35, 0x16, 0x1c], 4n], // swap
    [[0x09, 0xf9, 0x32, 0x1b, 0x19], 3n], // |-7 / 2|
    [[0x09, 0xff, 0x08, 60, 0x25], 15n], // shr is logical
    [[0x09, 0xff, 0x30, 0x2d], 1n], // lt is signed
    [[0x10, ...Array(9).fill(0xff), 1, 0x23, 2], 1n], // 64-bit constants are exact, and wrap
    [[0x37, 0x31, 0x28, 1, 0, 0x38], 7n], // bra
    [[0x31, 0x06], undefined],
    [[0x73, 0], undefined],
  ];
  for (const [program, value] of cases) assert.equal(run(program), value, String(program));
});

Deno.test("an expression that loops, divides by zero or runs dry is refused", () => {
  assert.throws(() => run([0x2f, 0xfd, 0xff]), refusal("limit", /expressionSteps/));
  assert.throws(() => run([0x31, 0x30, 0x1b]), refusal("malformed", /divides by 0/));
  assert.throws(() => run([0x22]), refusal("malformed", /runs out/));
});
