import assert from "node:assert/strict";
import { bpfFixture } from "../../support/bpf.ts";

for (const name of ["kinds.bpf.o", "kinds-big.bpf.o"]) {
  Deno.test(`${name}: references are classified by what they point at`, () => {
    const object = bpfFixture(name);
    const references = (program) =>
      [
        ...new Set(
          object.program(program).relocations().map(({ kind, name, text }) => `${kind} ${text ?? name}`),
        ),
      ].sort();
    assert.deepEqual(references("tail"), ["global limits", "global table"]);
    assert.deepEqual(references("later"), ["callback expired", "map second", "map timers"]);
    assert.deepEqual(references("externs"), [
      "kconfig CONFIG_HZ",
      "kconfig LINUX_KERNEL_VERSION",
      "kfunc bpf_preempt_disable",
      "kfunc bpf_rcu_read_lock",
      "ksym bpf_link_fops",
      "ksym bpf_prog_active",
      "string literal\n",
      "undefined elsewhere",
    ]);
    assert.deepEqual(object.calls().map(({ caller, kind, callee }) => `${caller} ${kind} ${callee}`).sort(), [
      "deep callback each",
      "deep subprogram leaf",
      "deep subprogram middle",
      "each subprogram other",
      "later callback expired",
      "middle subprogram leaf",
    ]);
  });

  Deno.test(`${name}: linking appends each callee once, depth first, and points the calls at them`, () => {
    const program = bpfFixture(name).program("deep");
    const before = program.bytes();
    const linked = program.linked();
    assert.deepEqual(linked.functions().map(({ name }) => name), ["deep", "middle", "leaf", "each", "other"]);
    const starts = new Map(linked.functions().map(({ instruction, name }) => [instruction, name]));
    const uses = linked.instructions().filter(({ relocation }) => relocation);
    assert.deepEqual(uses.map(({ index, imm, src }) => [starts.get(index + 1 + imm), src]), [
      ["middle", 1],
      ["each", 4],
      ["leaf", 1],
      ["leaf", 1],
      ["other", 1],
    ]);
    assert.equal(linked.lineAt(linked.instructionCount - 1).text.trim(), "return n * 3;");
    assert.deepEqual(program.bytes(), before);
  });
}

Deno.test("a listing names what each instruction refers to, and marks both ends of a jump", () => {
  const program = bpfFixture("trace.bpf.o").program("on_exit");
  const listing = program.disassemble();
  for (
    const comment of [
      "map events",
      "global threshold",
      '____fmt "dropped %d\\n"',
      "CO-RE offset of struct task_struct.real_parent",
    ]
  ) {
    assert(listing.includes(comment), comment);
  }
  const { index, target } = program.instructions().find(({ kind }) => kind === "jump");
  assert.match(listing, new RegExp(`^ +${index}: .* ; -> ${target}$`, "m"));
  assert.match(listing, new RegExp(`^ +${target}: .*; <- ${index}$`, "m"));
  assert.equal(program.disassemble({ plain: true }), listing.replace(/ +;.*/g, ""));
});

Deno.test("source lines in a listing are those of the source file", () => {
  const object = bpfFixture("trace.bpf.o");
  const source = Deno.readTextFileSync(object.path.replace(/o$/, "c")).split("\n");
  const listing = object.program("on_enter").linked().disassemble({ source: true });
  const shown = [...listing.matchAll(/^; (.*) @ trace\.bpf\.c:(\d+)$/gm)];
  assert(shown.length >= 10);
  for (const [, text, line] of shown) assert.equal(text, source[line - 1].trim());
  assert.match(listing, /\n\nhash_name:\n; __u32 hash_name\(const char \*name\)\n/);
});
