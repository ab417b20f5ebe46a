// The expected values follow from testdata/frames/locals.c, in which g_seed is 7.
import assert from "node:assert/strict";
import { openCore } from "../../../lib/mod.ts";
import { refusal } from "../../support/errors.ts";
import { fixture, objscopeOutput } from "../../support/run.ts";

const root = fixture("frames");
const stackOf = (cpu) => openCore(`${root}/locals-${cpu}.core.gz`, { root }).threads()[0].stack();

for (const cpu of ["x86_64", "arm64"]) {
  Deno.test(`optimized frames have their variables: ${cpu}`, () => {
    const [crash, pieces, entered, sized] = stackOf(cpu);
    assert.equal(crash.variable("wide").toBigInt(), 0xfedcba9876543217n);
    assert.equal(crash.variable("half").toJs(), 0.5);
    assert.equal(crash.variable("pair").toBigInt(), 0n);
    assert.deepEqual(pieces.variable("mixed").toJsonValue(), { count: 7, ratio: 1.5, tag: -3, flags: 5 });
    assert.equal(pieces.variable("constant").toJs(), 6.25);
    assert.deepEqual(
      pieces.variables().filter(({ depth }) => depth === 0).map(({ name, kind }) => `${kind} ${name}`),
      ["argument pointer", "argument extra", "local inner", "local result"],
    );
    assert.equal(pieces.variable("inner").toNumber(), 28);
    assert.equal(pieces.variable("result").reason, "optimized out");
    // These are entry values, passed by the tail call in `jumped`, which has no frame.
    assert.deepEqual(["unused", "narrow", "doubled"].map((name) => entered.variable(name).toNumber()), [
      108,
      -9,
      216,
    ]);
    assert.equal(entered.variable("label").toText(), "label");
    assert.deepEqual(sized.variable("squares").toJsonValue(), [0, 1, 4, 9]);
    assert.deepEqual(["calls", "squares[3]", "g_seed"].map((path) => sized.evaluate(path).toNumber()), [
      41,
      9,
      7,
    ]);
  });
}

Deno.test("a float is read from its register, or says that the core lacks it", () => {
  assert.deepEqual(["scale", "scaled"].map((name) => stackOf("x86_64")[0].variable(name).toJs()), [2.5, 10]);
  assert.equal(stackOf("arm64")[0].variable("scale").reason, "not saved: it was in register v0");
});

Deno.test("a name means the innermost variable, and a miss lists the others", () => {
  const sized = stackOf("x86_64")[3];
  assert.equal(sized.variable("length").toNumber(), 1007);
  assert.deepEqual(
    sized.variables().filter(({ name }) => name === "length").map(({ value }) => value.toNumber()),
    [4, 1007],
  );
  assert.equal(sized.findVariable("nothing"), undefined);
  assert.throws(
    () => sized.variable("nothing"),
    refusal("not-found", /frame 3 has no variable named "nothing"; it has length, calls/),
  );
});

Deno.test("an outer frame has only the registers that calls preserve, and stays a plain record", () => {
  const [inner, outer] = stackOf("x86_64");
  assert.equal(inner.registers.rdi, 0n);
  assert.deepEqual(Object.keys(outer.registers), "rbx rbp rsp r12 r13 r14 r15 rip".split(" "));
  assert.deepEqual([outer.registers.rip, outer.registers.rsp], [outer.address, inner.registers.rsp + 8n]);
  assert.deepEqual(outer, { ...outer });
});

Deno.test("stack --locals prints each variable under its function, also in JSON", async () => {
  const command = ["stack", `${root}/locals-x86_64.core.gz`, "--root", root, "--locals"];
  const text = await objscopeOutput(command);
  assert.match(text, /^SIGSEGV reading pair->high \(offset 8\): pair is NULL$/m);
  assert.match(
    text,
    /through .*\(inlined\)\n(.* = .*\n)* +inner = 28\n +result = <optimized out>\n#1 .* pieces/,
  );
  const { cause, threads } = JSON.parse(await objscopeOutput([...command, "--json"]));
  assert.deepEqual([cause.kind, cause.field, cause.pointer], ["bad-access", "pair->high", "pair"]);
  assert.deepEqual(threads[0].stack[2].variables[1], {
    name: "narrow",
    kind: "argument",
    depth: 0,
    type: "int",
    value: -9,
  });
});
