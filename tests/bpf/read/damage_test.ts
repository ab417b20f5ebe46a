import assert from "node:assert/strict";
import { openBpf } from "../../../lib/open/bpf/object.ts";
import { formatBpfObject } from "../../../lib/render/bpf/object.ts";
import { bpfCode, bpfFixture, editedBpfFixture } from "../../support/bpf.ts";

// Fields of an Elf64_Shdr and of an Elf64_Sym.
const [SECTION_SIZE, SYMBOL_VALUE, SYMBOL_SIZE] = [32, 8, 16];

function warningsOf(name, edit) {
  const object = openBpf(editedBpfFixture(name, edit));
  formatBpfObject(object);
  for (const program of object.programs()) program.linked().disassemble({ source: true });
  return object.warnings.join("\n");
}

Deno.test("a section that is not whole instructions is corrupt, by name", () => {
  const bytes = editedBpfFixture(
    "by_hand.o",
    ({ view, headerOf }) => view.setUint32(headerOf("mystery") + SECTION_SIZE, 61, true),
  );
  assert.throws(() => openBpf(bytes), {
    code: "malformed",
    section: "mystery",
    message: /corrupt section: 61 bytes/,
  });
});

Deno.test("maps defined by BTF cannot be read without it, but the code still names them", () => {
  const object = bpfFixture("trace-no-btf.bpf.o");
  assert.deepEqual(object.maps(), []);
  assert.match(object.warnings[0], /no readable \.BTF section \(compile with -g\)/);
  assert.match(object.program("on_enter").disassemble(), /; unknown counts/);
  assert.match(object.program("on_exit").disassemble(), /"dropped %d\\n"/);
});

Deno.test("local damage is a warning with its cause, and the rest is listed", () => {
  const cases = [
    ["trace.bpf.o", ({ bytes, offsetOf }) => bytes[offsetOf(".BTF")] = 0, /\.BTF: /],
    [
      "trace.bpf.o",
      ({ bytes, offsetOf }) => bytes[offsetOf(".maps") + 8] = 1,
      /map counts: its fields have initial values/,
    ],
    [
      "trace.bpf.o",
      ({ bytes, offsetOf }) => bytes[offsetOf(".relkretprobe/do_exit")] += 3,
      /not at the start of an instruction/,
    ],
    [
      "trace.bpf.o",
      ({ bytes, offsetOf }) => bytes[offsetOf(".relkretprobe/do_exit") + 15] = 1,
      /symbol \d+, which does not exist/,
    ],
    [
      "trace.bpf.o",
      ({ bytes, symbolOf }) => bytes[symbolOf("only_pid") + SYMBOL_SIZE + 5] = 1,
      /only_pid reaches past the end/,
    ],
    [
      "trace.bpf.o",
      ({ bytes, symbolOf }) => bytes[symbolOf("on_exit") + SYMBOL_SIZE] += 4,
      /on_exit does not cover whole/,
    ],
    [
      "legacy.bpf.o",
      ({ bytes, symbolOf }) => bytes[symbolOf("plain") + SYMBOL_SIZE] = 12,
      /map plain: no definition fits in 12 bytes/,
    ],
    [
      "legacy.bpf.o",
      ({ bytes, symbolOf }) => bytes[symbolOf("plain") + SYMBOL_SIZE] = 24,
      /map plain: unknown field at byte 20/,
    ],
    [
      "legacy.bpf.o",
      ({ bytes, symbolOf }) => bytes[symbolOf("twice") + SYMBOL_VALUE + 2] = 1,
      /no function to call/,
    ],
  ];
  for (const [name, edit, cause] of cases) assert.match(warningsOf(name, edit), cause);
});

Deno.test("a .bss of a terabyte is listed without being made", () => {
  const object = openBpf(editedBpfFixture("trace.bpf.o", ({ bytes, headerOf, symbolOf }) => {
    bytes[headerOf(".bss") + SECTION_SIZE + 5] = bytes[symbolOf("dropped") + SYMBOL_SIZE + 5] = 1;
  }));
  const { size, value } = object.globals().find(({ name }) => name === "dropped");
  assert.deepEqual([size, value], [2 ** 40 + 8, null]);
});

Deno.test("loops nested past the depth limit are refused", () => {
  const count = 600;
  const latches = Array.from({ length: count }, (_, depth) => [0x15, 1, 0, -2 * depth - 2]);
  const code = bpfCode(...Array(count).fill([0x07, 1]), ...latches, [0x95]);
  assert.throws(() => code.cfg(), { code: "limit" });
});

Deno.test("control characters in names, strings and source lines do not reach the terminal", () => {
  const bytes = editedBpfFixture("trace.bpf.o", ({ bytes }) => {
    const text = new TextDecoder("latin1").decode(bytes);
    for (const { index } of text.matchAll(/(?<=drop|cou|hash_|do_e)[pnx]/g)) bytes[index] = 0x1b;
  });
  const object = openBpf(bytes);
  const shown = formatBpfObject(object) +
    object.entryPoints().map((each) => each.linked().disassemble({ source: true }));
  assert(shown.includes("map cou\\x1bts") && shown.includes("hash_\\x1bame:"));
  assert(!shown.includes("\x1b"));
});
