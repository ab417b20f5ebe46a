import assert from "node:assert/strict";
import { Session } from "../../repl/evaluate/session.ts";
import { needsMore } from "../../repl/prompt.ts";
import { fixture } from "../support/run.ts";

/** Runs the inputs in one session, and returns the last one's value. */
async function valueOf(...inputs) {
  const session = new Session();
  let value;
  for (const input of inputs) [value] = await session.evaluate(input);
  return value;
}

Deno.test("TypeScript runs, whether its types can be stripped or must be compiled", async () => {
  assert.equal(
    await valueOf("interface P { x: number }", "const p = { x: 2 } as P; p.x satisfies number"),
    2,
  );
  assert.equal(await valueOf("enum Color { Red, Green }", "Color.Green"), 1);
  assert.equal(await valueOf("class A { constructor(readonly n: number) {} }", "new A(3).n"), 3);
  assert.deepEqual(await valueOf('new Set<string>(["a"])'), new Set(["a"]));
  assert.equal(await valueOf('import { sep } from "node:path"\nenum E { A }', "sep"), "/");
  assert.deepEqual(await valueOf("{ a: 1, b: 2 }"), { a: 1, b: 2 });
});

Deno.test("any name can be declared again, in any way, and earlier functions see the new value", async () => {
  const forms = [
    "const x = 1",
    "let x = 2",
    "function x() {}",
    "class x {}",
    "var x = 3",
    "const { x } = { x: 4 }",
  ];
  assert.equal(await valueOf("const get = () => x", ...forms, "get()"), 4);
  assert.equal(await valueOf("let x = 1", "let x", "typeof x"), "undefined");
  assert.equal(await valueOf("for (var i = 0; i < 3; i++) {}", "i"), 3);
  assert.equal(await valueOf("{ let inner = 1; }", "typeof inner"), "undefined");
  assert.equal(await valueOf("export const a = 1; export function f() { return a }", "f()"), 1);
  assert.equal(await valueOf("using held = { n: 5, [Symbol.dispose]() { this.n = 0 } }", "held.n"), 5);
});

Deno.test("variables do not replace the globals that the library uses", async () => {
  const before = process;
  assert.equal(
    await valueOf("const location = 1", "process = 2", "const Deno = 3", "location + process + Deno"),
    6,
  );
  assert.equal(process, before);
});

Deno.test("await, imports and _ work at the top", async () => {
  assert.equal(await valueOf("const n = await Promise.resolve(4)", "n * 2", "const m = 0", "_ + 1"), 9);
  assert.equal(
    await valueOf('import path, * as all from "node:path"', 'path.basename("a/b") + all.sep'),
    "b/",
  );
  assert.equal(await valueOf('import { Elf, hex as h } from "objscope"', "h(255)"), "0xff");
  const manifest = JSON.stringify(fixture("../package.json"));
  assert.equal(await valueOf(`import p from ${manifest} with { type: "json" }`, "p.name"), "objscope");
});

Deno.test("a long literal keeps its exact value, and addresses mix with numbers", async () => {
  const cases = {
    "0xffffffff81000123": 0xffffffff81000123n,
    "18446744071578845475": 0xffffffff81000123n,
    "0xFFFF_FFFF_8100_0123 + 0x10": 0xffffffff81000133n,
    "(0xffffffff81000123 & ~0xfff) >> 12": 0xffffffff81000n,
    "0xffffffff81000123 === 0xffffffff81000124": false,
    "0x1000n === 0x1000": true,
    "0x1000 !== 0x1000n": false,
    "0x1000n === 0x1001": false,
    '0x1000n === "0x1000"': true,
    '1 === "1"': false,
    "[0x10n, 0x20n].find((address) => address === 0x20)": 0x20n,
    "let at = 0x10n; at += 4; at": 0x14n,
    "1e21": 1e21,
    "7 / 2": 3.5,
    '"at " + 5n': "at 5",
    "`${1n + 1}`": "2",
    "null?.a.includes(1)": undefined,
  };
  for (const [code, expected] of Object.entries(cases)) assert.equal(await valueOf(code), expected, code);
  await assert.rejects(valueOf("1n + 2 ** 60"), /BigInt/);
});

Deno.test("a failed input leaves no half-made variable, and its error is one line", async () => {
  const session = new Session();
  const failure = (code) => session.evaluate(code).then(assert.fail, (error) => session.describe(error));
  assert.equal(
    await failure('const elf = openElf("/missing")'),
    "Error: /missing: no such file or directory",
  );
  assert.match(await failure("elf"), /^ReferenceError: elf is not defined/);
  assert.match(await failure("openElv()"), /did you mean "openElf"\?$/);
  assert.match(await failure("let x: = 1"), /^SyntaxError: .*\(1:8\)$/);
  assert.equal(await failure("throw { a: 1 }"), "Uncaught { a: 1 }");
});

Deno.test("an input goes on until it is whole, but not past a mistake", () => {
  for (
    const text of [
      "f(1,",
      "`a",
      "/* a",
      "const a: number =",
      "enum E {",
      "interface I {\na: 1",
      "{ a: 1,",
      "x.",
    ]
  ) {
    assert(needsMore(text, ""), text);
  }
  for (const text of ["f(1)", "f(1))", '"open', "let x: = 1", "a < b", "", ".save (x", "/[(]/", "// ("]) {
    assert(!needsMore(text, ""), text);
  }
  assert(needsMore("list", "  .map(f)") && needsMore("if (a) {}", "else {}") && !needsMore("list", ".exit"));
});
