import assert from "node:assert/strict";
import fc from "fast-check";
import { disassemble, memoryAccesses, openDecoder } from "objscope";
import { findLoops } from "../../lib/disasm/loops.ts";
import { arrowRows } from "../../lib/render/code/arrows.ts";

const bytes = (text) => Uint8Array.fromHex(text.replaceAll(" ", ""));
const brief = ({ mnemonic, operands }) => `${mnemonic} ${operands}`.trim();
const HIGH = 0xffffffff81000000n;

// The encodings are llvm-mc's for: a call 16 bytes on, a conditional branch 4 bytes back, and a return.
const FLOWS = [
  [{ machine: "x86_64" }, "e80b000000", "74fa", "c3"],
  [{ machine: "i686" }, "e80b000000", "74fa", "c3"],
  [{ machine: "aarch64" }, "04000094", "e0ffff54", "c0035fd6"],
  [{ machine: "armv7l" }, "020000eb", "fdffff0a", "1eff2fe1"],
  [{ machine: "armv7l", thumb: true }, "00f006f8", "fcd0", "7047"],
  [{ machine: "riscv64" }, "ef000001", "e30eb5fe", "8280"],
  [{ machine: "ppc64le" }, "11000048", "fcff8241", "2000804e"],
  [{ machine: "ppc" }, "48000011", "4182fffc", "4e800020"],
  [{ machine: "s390x" }, "c0e500000008", "a784fffe", "07fe"],
  [{ machine: "mips64" }, "04110003", "1085fffe", "03e00008"],
];

Deno.test("each CPU's calls, branches and returns are told apart, with unsigned targets at a kernel's address", () => {
  for (const [cpu, call, branch, back] of FLOWS) {
    const address = /64|390/.test(cpu.machine) ? HIGH : 0xc1000000n;
    const flow = (code) =>
      disassemble(bytes(code), { ...cpu, address }).map(({ kind, target }) => [kind, target]);
    assert.deepEqual(
      [...flow(call), ...flow(branch), ...flow(back)],
      [["call", address + 16n], ["branch", address - 4n], ["return", null]],
      cpu.machine,
    );
  }
});

Deno.test("PowerPC's branch that ignores its condition is not taken for one that counts down", () => {
  // objdump reads these as bcl 20,4*cr7+so,4; bclr 20,4*cr7+so; and bdnz 0.
  assert.deepEqual(
    disassemble(bytes("429f0005 4e9f0020 4200fff8"), { machine: "ppc" }).map(brief),
    ["bcl 20, 31, 0x4", "bclr 20, 31", "bdnz 0x0"],
  );
});

Deno.test("x86 is written as objdump writes it, in either syntax", () => {
  const code = bytes("f00fb10a 488b44cf08 41ff5638 c5fb93c1");
  assert.deepEqual(
    disassemble(code, { machine: "EM_X86_64" }).map(brief),
    ["lock cmpxchg %ecx,(%rdx)", "mov 0x8(%rdi,%rcx,8),%rax", "call *0x38(%r14)", "kmovd %k1,%eax"],
  );
  assert.equal(
    brief(disassemble(code, { machine: "x86_64", syntax: "intel" })[1]),
    "mov rax,qword ptr [rdi+rcx*8+0x8]",
  );
});

Deno.test("whatever the bytes, the records cover each of them once, also across batches", () => {
  const lengths = { minLength: 0, maxLength: 9000, size: "max" };
  fc.assert(
    fc.property(fc.constantFrom(...FLOWS), fc.uint8Array(lengths), ([cpu], code) => {
      let offset = 0;
      for (const { address, size, bytes, mnemonic } of disassemble(code, { ...cpu, address: 0x1000 })) {
        assert.ok(address === BigInt(0x1000 + offset) && mnemonic !== "" && bytes[0] === code[offset]);
        offset += size;
      }
      assert.equal(offset, code.length);
    }),
    { seed: 17, numRuns: 40 },
  );
});

Deno.test("bytes that do not decode are shown as bytes, and an open IT block does not reach other code", () => {
  assert.deepEqual(disassemble(bytes("06 c3 e800"), { machine: "x86_64" }).map(brief).slice(0, 3), [
    ".byte 0x06",
    "ret",
    ".byte 0xe8",
  ]);
  const thumb = { machine: "arm", thumb: true };
  disassemble(bytes("08bf"), thumb);
  assert.equal(disassemble(bytes("7047"), thumb)[0].mnemonic, "bx");
});

Deno.test("a wrong CPU, syntax or input is refused with the cause", () => {
  assert.throws(() => disassemble(bytes("00"), { machine: "sparc64" }), { code: "unsupported" });
  assert.throws(() => disassemble(bytes("00")), { code: "usage", message: /without a CPU/ });
  assert.throws(() => disassemble("c3", { machine: "x86_64" }), { code: "usage" });
  assert.throws(() => disassemble(bytes("c3"), { machine: "x86_64", syntax: "masm" }), { code: "usage" });
});

Deno.test("memory operands give their registers, displacement, direction and size", () => {
  const accesses = (machine, code) =>
    memoryAccesses(disassemble(bytes(code), { machine, address: 0x1000 })[0], machine)
      .map(({ access, size, base, index, scale, indexExtension, displacement, segment }) =>
        [access, size, base, index, scale, indexExtension, displacement, segment].map(String).join(" ")
      );
  const cases = [
    ["x86_64", "488b44cff8", "mov -8(%rdi,%rcx,8),%rax", ["read 8 rdi rcx 8 null -8 null"]],
    ["x86_64", "ff0510000000", "incl 16(%rip)", ["read-write 4 null null 1 null 4118 null"]],
    ["x86_64", "64488b042528000000", "mov %fs:40,%rax", ["read 8 null null 1 null 40 fs"]],
    ["x86_64", "55", "push %rbp", ["write 8 rsp null 1 null -8 null"]],
    ["x86_64", "f348ab", "rep stosq", ["write 8 rdi null 1 null 0 null"]],
    ["x86_64", "488d4708", "lea 8(%rdi),%rax", []],
    ["aarch64", "200840b9", "ldr w0, [x1, #8]", ["read 4 x1 null 1 null 8 null"]],
    ["aarch64", "fd7bbca9", "stp x29, x30, [sp, #-64]!", ["write 16 sp null 1 null -64 null"]],
    ["aarch64", "20d862f8", "ldr x0, [x1, w2, sxtw #3]", ["read 8 x1 w2 8 signed 0 null"]],
    ["aarch64", "20144038", "ldrb w0, [x1], #1", ["read 1 x1 null 1 null 0 null"]],
    ["aarch64", "200080b9", "ldrsw x0, [x1]", ["read 4 x1 null 1 null 0 null"]],
    ["aarch64", "417c00c8", "stxr w0, x1, [x2]", ["write 8 x2 null 1 null 0 null"]],
    ["aarch64", "410020b8", "ldadd w0, w1, [x2]", ["read-write 4 x2 null 1 null 0 null"]],
    ["aarch64", "00a0404c", "ld1 {v0.16b, v1.16b}, [x0]", ["read 32 x0 null 1 null 0 null"]],
    ["aarch64", "40000058", "ldr x0, .+8", ["read 8 null null 1 null 4104 null"]],
  ];
  for (const [machine, code, source, expected] of cases) {
    assert.deepEqual(accesses(machine, code), expected, source);
  }
});

Deno.test("a jump back from an unlikely path is no loop, and one through a jump table is", () => {
  const loops = (code) =>
    findLoops(disassemble(bytes(code), { machine: "x86_64" })).map((
      { head, body },
    ) => [head, [...body].sort()]);
  // je 2f; 1: nop; ret; 2: nop; jmp 1b
  assert.deepEqual(loops("7402 90 c3 90 ebfb"), []);
  // 1: nop; 2: nop; jne 2b; jne 1b; ret
  assert.deepEqual(loops("90 90 75fd 75fa c3"), [[0, [0, 1, 2, 3]], [1, [1, 2]]]);
  // nop; 1: jmp *%rax; nop; jmp 1b; ret
  assert.deepEqual(loops("90 ffe0 90 ebfb c3"), [[1, [1, 2, 3]]]);
});

Deno.test("arrows join each jump to its target, the shorter one further in", () => {
  const rows = arrowRows(disassemble(bytes("7403 90 75fd c3"), { machine: "x86_64" }));
  assert.deepEqual(rows.map(({ beside }) => beside), ["╭── ", "│╭▶ ", "│╰─ ", "╰─▶ "]);
});

Deno.test("an oops's Code: line is decoded for the CPU that its earlier lines show", () => {
  const trapOf = (...lines) => {
    const decoder = openDecoder();
    const code = lines.map((line) => (decoder.decode(line), decoder.decodeCode(line))).at(-1);
    return code && [code.machine, brief(code.instructions.find(({ address }) => address === code.trap))];
  };
  assert.deepEqual(trapOf("[ 1.5] Code: 89 e5 <48> 8B 47 08 5d c3\r\n"), ["EM_X86_64", "mov 0x8(%rdi),%rax"]);
  assert.deepEqual(trapOf("EIP: 0xc1000000", "Code: 55 <8b> 47 08"), ["EM_386", "mov 0x8(%edi),%eax"]);
  assert.deepEqual(trapOf("Code: ???????? 910003fd (b9400820) "), ["EM_AARCH64", "ldr w0, [x1, #8]"]);
  assert.deepEqual(trapOf("PC is at 0x8", "Code: e1a00000 (e5910008) "), ["EM_ARM", "ldr r0, [r1, #8]"]);
  assert.deepEqual(trapOf("PC is at 0x8", "Code: bf00 (6888) 4770"), ["EM_ARM", "ldr r0, [r1, #8]"]);
  assert.deepEqual(trapOf("epc : 0x8", "Code: 0001 (b503) 0085"), ["EM_RISCV", "ld a0, 8(a1)"]);
  assert.deepEqual(trapOf("NIP:  c000000000001000 LR", "Code: 60000000 <e8640008>"), [
    "EM_PPC64",
    "ld r3, 8(r4)",
  ]);
  assert.deepEqual(trapOf("epc   : 80001000 f", "Code: 00000000 <8c820008>"), ["EM_MIPS", "lw $v0, 8($a0)"]);
  // Lone lines, with as many units around the trap as each kernel's traps.c or process.c prints.
  const lone = (filler, before, trap, after) =>
    `${`${filler} `.repeat(before)}${trap}${` ${filler}`.repeat(after)} `;
  const [arm, mips, power] = [["EM_ARM", "ldr r0, [r1, #8]"], ["EM_MIPS", "lw $v0, 8($a0)"], [
    "EM_PPC64",
    "ld r3, 8(r4)",
  ]];
  assert.deepEqual(trapOf(`Code: ${lone("e1a00000", 4, "(e5910008)", 0)}`), arm);
  assert.deepEqual(trapOf(`Code: ${lone("bf00", 4, "(6888)", 1)}`), arm);
  assert.deepEqual(trapOf(`Code: ${lone("0001", 10, "(6588)", 1)}`)[0], "EM_RISCV");
  assert.deepEqual(trapOf(`Code: ${lone("00000000", 3, "<8c820008>", 5)}`), mips);
  assert.deepEqual(trapOf(`Code: ${lone("60000000", 12, "<e8640008>", 3)}`), power);
  assert.deepEqual(trapOf("Instruction dump:", `[ 2.5] ${lone("60000000", 4, "<e8640008>", 3)}`), power);
  assert.deepEqual(trapOf("epc   : 80001000 f", "Code: 00000000 <8c820008> (Bad address in epc)"), mips);
  assert.deepEqual(trapOf("PC is at 0x8", "Code: bf00 (6888) bad PC value"), arm);
  for (
    const other of ["Code: Unable to access opcode bytes at 0xffd6.", "Error Code: 20", "Code: bad PC value"]
  ) {
    assert.equal(trapOf(other), null);
  }
});

Deno.test("a Code: line that starts inside an instruction is decoded so as to reach the trap", () => {
  // Taken for a call, the first byte would swallow the trap.
  const { instructions } = openDecoder().decodeCode("Code: e8 55 90 <0f> 0b");
  assert.deepEqual(instructions.map(brief), ["push %rbp", "nop", "ud2"]);
});

Deno.test("a Code: line whose CPU nothing tells gives a warning", () => {
  const decoder = openDecoder();
  assert.equal(decoder.decodeCode("Code: 00000000 <8c820000> 00000000"), null);
  assert.match(decoder.warnings.join(), /nothing tells the CPU/);
  assert.equal(openDecoder({ arch: "mips" }).decodeCode("Code: 00000000 <8c820000> 00000000").trap, 4n);
});
