import assert from "node:assert/strict";
import { registerSetOf } from "../../lib/arch/registers.ts";
import { LIMITS } from "../../lib/bytes/limits.ts";
import { memorySource, viewOf } from "../../lib/bytes/source.ts";
import { openCore } from "../../lib/mod.ts";
import { JitDump } from "../../lib/recording/jitdump.ts";
import { JitTables } from "../../lib/unwind/jit_tables.ts";
import { jitdumpBuilder } from "../recording/builders.ts";
import { stateOf } from "../../lib/space/space.ts";
import { unwinderFor } from "../../lib/unwind/unwind.ts";
import { fields } from "../support/elf_bytes.ts";
import { coreBytes, gdbStacks, ROOT_OF_CORES as root } from "../space/support.ts";

const words = (...values) => viewOf(fields(...values.map((value) => [8, value])));
const addressesOf = (unwinder, count) => [...unwinder.addresses.subarray(0, count)];

// The masks are those that `perf record --call-graph dwarf` asks for.
for (const [name, mask] of [["crash-x86_64.threads", 0xff0fffn], ["crash-arm64.threads", 0x1ffffffffn]]) {
  Deno.test(`a perf sample's registers and stack copy unwind as gdb does: ${name}`, () => {
    const core = openCore(coreBytes(name), { root });
    const [{ id, registers }] = core.threads();
    const expected = gdbStacks(Deno.readTextFileSync(`${root}/${name}.gdb`)).get(id).map((frame) =>
      parseInt(frame, 16)
    );
    const values = registerSetOf(core.machine).perfOrder.filter((_, bit) => mask >> BigInt(bit) & 1n);
    const stack = viewOf(core.readAddress(registers.rsp ?? registers.sp, 400));
    const unwinder = unwinderFor(core.machine);
    const walk = (size) => {
      unwinder.setPerfRegisters(mask, words(...values.map((register) => registers[register])), 0);
      return [
        addressesOf(unwinder, unwinder.unwindSnapshot(stateOf(core).code, stack, 0, size)),
        unwinder.stop,
      ];
    };
    assert.deepEqual(walk(400), [[...new Set(expected)], "end"]);
    assert.deepEqual(walk(8), [[...new Set(expected)].slice(0, 2), "no-memory"]);
  });
}

/** Code from 0x1000 to 0x2000 with the given rows, and nothing else. */
const codeWith = (rows = {}) => ({
  rowAt: (address) => rows[address],
  isExecutable: (address) => address >= 0x1000 && address < 0x2000,
  functionStart() {},
  read() {},
  biasAt: () => 0n,
  isFileMissing: () => false,
});
const saved = (register, value) => ({ register, kind: "saved", value });

function walk(machine, registers, code, stack) {
  const unwinder = unwinderFor(machine);
  unwinder.setRegisters(registers);
  return [addressesOf(unwinder, unwinder.unwindSnapshot(code, stack, 0, stack.byteLength)), unwinder.stop];
}

Deno.test("a frame pointer that loops, or leads to no code, ends the stack", () => {
  const start = { rip: 0x1001n, rsp: 0x8000n, rbp: 0x8000n };
  assert.deepEqual(walk("EM_X86_64", start, codeWith(), words(0x8000, 0x1002)), [
    [0x1001, 0x1002],
    "no-unwind-info",
  ]);
  assert.deepEqual(walk("EM_X86_64", start, codeWith(), words(0x8010, 0x5555)), [[0x1001], "no-unwind-info"]);
});

Deno.test("rules that never end meet the frame limit", () => {
  const endless = { cfaRegister: 7, cfaOffset: 8, rules: [], returnRegister: 16 };
  const code = { ...codeWith(), rowAt: () => endless };
  const [addresses, stop] = walk("EM_X86_64", { rip: 0x1001n, rsp: 0x8000n }, code, words());
  assert.deepEqual([addresses.length, stop], [LIMITS.stackFrames, "limit"]);
  // A thread may have far more frames than a sample, but not of this kind.
  const deep = unwinderFor("EM_X86_64", undefined, LIMITS.threadFrames);
  deep.setRegisters({ rip: 0x1001n, rsp: 0x8000n });
  assert.equal(deep.unwind(code, () => undefined), LIMITS.stackFrames);
  // Nor may a table say that the return address is saved where there is no stack.
  const astray = { ...endless, rules: [{ register: 16, kind: "saved", value: -0x4000 }] };
  deep.setRegisters({ rip: 0x1001n, rsp: 0x8000n });
  assert.equal(deep.unwind({ ...code, rowAt: () => astray }, () => undefined), LIMITS.stackFrames);
  endless.cfaOffset = 0;
  assert.deepEqual(walk("EM_X86_64", { rip: 0x1001n, rsp: 0x8000n }, code, words()), [[0x1001], "bad-frame"]);
});

Deno.test("a register that an epilogue has popped keeps its value", () => {
  const code = codeWith({
    0x1001: { cfaRegister: 7, cfaOffset: 8, rules: [saved(6, -16), saved(16, -8)], returnRegister: 16 },
    0x1010: { cfaRegister: 6, cfaOffset: 16, rules: [saved(16, -8)], returnRegister: 16 },
  });
  const [addresses] = walk(
    "EM_X86_64",
    { rip: 0x1001n, rsp: 0x8000n, rbp: 0x8008n },
    code,
    words(0x1011, 0, 0x1021),
  );
  assert.deepEqual(addresses, [0x1001, 0x1011, 0x1021]);
});

Deno.test("on arm64 a table takes over again after a frame that has only a frame record", () => {
  // Both functions have 32 bytes of frame, with the record at the bottom.
  const code = codeWith({
    0x1013: { cfaRegister: 31, cfaOffset: 32, rules: [saved(29, -32), saved(30, -24)], returnRegister: 30 },
  });
  const stack = words(0x8020, 0x1014, 7, 7, 0, 0x1024, 7, 7);
  assert.deepEqual(walk("EM_AARCH64", { pc: 0x1004n, sp: 0x8000n, x29: 0x8000n }, code, stack), [[
    0x1004,
    0x1014,
    0x1024,
  ], "guessed"]);
});

Deno.test("a step by the frame pointer counts as whole only if the function has set that pointer", () => {
  const outermost = {
    cfaRegister: 7,
    cfaOffset: 8,
    rules: [{ register: 16, kind: "undefined" }],
    returnRegister: 16,
  };
  const through = (prologue, more) => {
    const bytes = Uint8Array.fromHex(prologue.padEnd(96, "90"));
    const read = (address, length) => bytes.subarray(address - 0x1000, address - 0x1000 + length);
    const code = { ...codeWith({ 0x1800: outermost }), functionStart: () => 0x1000, read, ...more };
    return walk("EM_X86_64", { rip: 0x1020n, rsp: 0x8000n, rbp: 0x8008n }, code, words(7, 0, 0x1801));
  };
  // push %rbp; mov %rsp, %rbp, against sub $8, %rsp.
  assert.deepEqual(through("554889e5"), [[0x1020, 0x1801], "end"]);
  assert.deepEqual(through("4883ec08"), [[0x1020, 0x1801], "guessed"]);
  assert.deepEqual(through("", { isFileMissing: () => true }), [[0x1020], "no-unwind-info"]);
});

Deno.test("a jitdump's unwind table gives the rows of the function that is loaded after it", () => {
  const dump = jitdumpBuilder();
  const cie = "14000000 00000000 01 7a5200 01 78 10 01 1b 0c0708 9001 0000";
  // 11 bytes of code, 0x30 before the field. From byte 4 the CFA is rsp+16, and from byte 10 rsp+8 again.
  const fde = "14000000 1c000000 d0ffffff 0b000000 00 440e10 460e08 00";
  const table = Uint8Array.fromHex((cie + fde).replaceAll(" ", ""));
  const records = [
    dump.unwinding(1, table),
    dump.load(1, 1, "first", 0x7000, 11),
    dump.load(2, 2, "second", 0x7100, 11),
  ];
  const read = new JitDump(memorySource(dump.file(records)), []);
  const tables = new JitTables(read);
  const frameSizes = (code) => [0, 4, 9, 10, 11].map((offset) => tables.rowAt(code, offset)?.cfaOffset);
  assert.deepEqual(read.code.map(frameSizes), [[8, 16, 16, 8, undefined], new Array(5).fill(undefined)]);
});
