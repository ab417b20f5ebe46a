import assert from "node:assert/strict";
import fc from "fast-check";
import { openBpfCode } from "../../../lib/open/bpf/object.ts";
import { bpfCode, bpfFixture } from "../../support/bpf.ts";
import { CORPUS, testWith } from "../../support/needs.ts";
import { objscopeOutput, temporaryDirectory } from "../../support/run.ts";

const texts = (code) => code.instructions().map(({ text }) => text);

testWith(
  [`${CORPUS}/bpf/instructions.tsv`],
  "disasm --raw prints the kernel's text for each row of the corpus",
  async () => {
    const rows = Deno.readTextFileSync(`${CORPUS}/bpf/instructions.tsv`).trim().split("\n").slice(1);
    assert.equal(rows.length, 1495);
    const bytes = [];
    const expected = rows.map((row) => {
      const [hex, text] = row.split("\t");
      const line = `${bytes.length / 8}: ${text}`;
      bytes.push(...hex.split(" ").map((byte) => parseInt(byte, 16)));
      return line;
    });
    using directory = temporaryDirectory();
    Deno.writeFileSync(`${directory.path}/rows.bin`, new Uint8Array(bytes));
    const printed = await objscopeOutput(["bpf", "disasm", "--raw", `${directory.path}/rows.bin`]);
    assert.deepEqual(printed.trimEnd().split("\n"), expected);
  },
);

Deno.test("each class of instruction prints in the verifier's syntax", () => {
  const rows = [
    [[0x3f, 6, 10, 1], "(3f) r6 s/= r10"],
    [[0xbc, 9, 0, 8], "(bc) w9 = (s8)w0"],
    [[0xdc, 8, 0, 0, 16], "(dc) r8 = be16 r8"],
    [[0xbf, 9, 5, 1, 0x10000], "(bf) r9 = addr_space_cast(r5, 1, 0)"],
    [[0x66, 7, 0, -8, -1], "(66) if w7 s> 0xffffffff goto pc-8"],
    [[0x06, 0, 0, 0, -24], "(06) gotol pc-24"],
    [[0xe5, 0, 0, 92], "(e5) may_goto pc+92"],
    [[0x89, 2, 5], "(89) r2 = *(s16 *)(r5 +0)"],
    [[0x48, 0, 7], "(48) r0 = *(u16 *)skb[r7 + 0]"],
    [[0xdb, 5, 4, 0, 0x51], "(db) r4 = atomic64_fetch_and((u64 *)(r5 +0), r4)"],
    [[0xc3, 5, 9, 0, 0xf1], "(c3) r0 = atomic_cmpxchg((u32 *)(r5 +0), r0, r9)"],
    [[0xd3, 6, 4, 0, 0x100], "(d3) r6 = load_acquire((u8 *)(r4 +0))"],
    [[0xcb, 1, 6, -1, 0x110], "(cb) store_release((u16 *)(r1 -1), r6)"],
    [[0x85, 0, 0, 0, 211], "(85) call bpf_cgrp_storage_delete#211"],
    [[0x85, 0, 0, 0, 212], "(85) call unknown#212"],
  ];
  assert.deepEqual(texts(bpfCode(...rows.map(([row]) => row))), rows.map(([, text]) => text));
});

Deno.test("the listing goes on after an instruction that is not one", () => {
  assert.deepEqual(texts(bpfCode([0xff], [0x8f], [0xdb, 1, 2, 0, 0x77], [0x95], [0x18])), [
    "(ff) unknown opcode",
    "(8f) unknown opcode",
    "(db) unknown atomic operation 0x77",
    "(95) exit",
    "(18) truncated 16-byte load",
  ]);
});

Deno.test("instructions are records, and the 16-byte load is one with two numbers", () => {
  const code = bpfCode([0x18, 3, 0, 0, -1], [0, 0, 0, 0, 7], [0x15, 3, 0, 1, 2], [0x85, 0, 0, 0, 5], [0x95]);
  const [load, jump, call] = code.instructions();
  assert.equal(code.instructionCount, 5);
  assert.deepEqual([load.index, load.kind, load.dst, load.imm64, load.bytes.length], [
    0,
    "load",
    3,
    0x7ffffffffn,
    16,
  ]);
  assert.deepEqual([jump.index, jump.kind, jump.target, jump.imm, jump.imm64], [2, "jump", 4, 2, null]);
  assert.equal(call.helper, "bpf_ktime_get_ns");
});

Deno.test("a big-endian instruction reads as its little-endian twin", () => {
  const slots = fc.array(fc.uint8Array({ minLength: 8, maxLength: 8 }), { minLength: 1 });
  const property = fc.property(slots, (little) => {
    const big = little.flatMap((b) => [b[0], b[1] << 4 | b[1] >> 4, b[3], b[2], b[7], b[6], b[5], b[4]]);
    assert.deepEqual(
      texts(openBpfCode(new Uint8Array(big), { byteOrder: "big" })),
      texts(openBpfCode(new Uint8Array(little.flatMap((each) => [...each])))),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

Deno.test("clang's -mcpu=v4, may_goto, arena and -O0 code has no unknown opcode", () => {
  const all = (name) => bpfFixture(name).programs().flatMap(texts).join("\n");
  for (
    const part of [
      "s/=",
      "s%=",
      "bswap64",
      "(s16)",
      "*(s8 *)",
      "atomic64_cmpxchg",
      "may_goto",
      "addr_space_cast",
    ]
  ) {
    assert(all("v4.bpf.o").includes(part), part);
  }
  assert.match(all("trace-O0.bpf.o"), /\(8d\) callx r1/);
  assert.doesNotMatch(all("v4.bpf.o") + all("trace-O0.bpf.o"), /unknown/);
});
