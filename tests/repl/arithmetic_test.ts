// The prompt's arithmetic against exact arithmetic, which is BigInt's.
import assert from "node:assert/strict";
import fc from "fast-check";
import { promptOperators } from "../../repl/evaluate/operators.ts";
import { Session } from "../../repl/evaluate/session.ts";
import { objscope, objscopeOutput, temporaryDirectory } from "../support/run.ts";

const valueOf = async (code) => (await new Session().evaluate(code))[0];

const EXACT = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "%": (a, b) => a % b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
  ">>>": (a, b) => a >> b,
};

/** An integer of up to 64 bits, as the prompt may meet it: a bigint or, if it fits one, a number. */
const operand = (bits) =>
  fc.tuple(fc.integer({ min: 1, max: bits }), fc.bigInt(-(2n ** 64n), 2n ** 64n), fc.boolean()).map(
    ([width, value, isNumber]) => {
      const cut = value % 2n ** BigInt(width);
      return isNumber && Number.isSafeInteger(Number(cut)) ? Number(cut) : cut;
    },
  );

function attempt(operator, a, b) {
  let hasWarned = false;
  try {
    return { value: promptOperators([], () => hasWarned = true)[operator](a, b, 0), hasWarned };
  } catch {
    return { hasFailed: true };
  }
}

Deno.test("every integer operation is exact, or it warns or fails for a stated reason", () => {
  for (const [operator, exact] of Object.entries(EXACT)) {
    const isShift = /[<>]/.test(operator);
    const check = (a, b) => {
      const { value, hasWarned, hasFailed } = attempt(operator, a, b);
      if (operator === "%" && b == 0) return assert.ok(hasFailed || Number.isNaN(value));
      const mustFail = isShift && b < 0 || operator === ">>>" && a < 0;
      assert.equal(hasFailed ?? false, mustFail);
      if (mustFail) return;
      const wanted = exact(BigInt(a), BigInt(b));
      // A product far past 64 bits is a floating-point quantity.
      if (typeof value === "number" && Math.abs(value) > 2 ** 65) return assert.equal(operator, "*");
      assert.equal(hasWarned, BigInt(value) !== wanted);
      if (hasWarned) assert.ok(typeof a === "number" && typeof b === "number" && /[-+*]/.test(operator));
    };
    fc.assert(fc.property(operand(64), operand(isShift ? 6 : 64), check), { seed: 1, numRuns: 1000 });
  }
});

Deno.test("a quotient is right to a double's precision, or it warns or fails", () => {
  const check = (a, b) => {
    const { value, hasWarned, hasFailed } = attempt("/", a, b);
    if (b == 0) return;
    const isWhole = BigInt(a) % BigInt(b) === 0n;
    if (hasWarned || hasFailed) return assert.ok(!isWhole);
    if (typeof value === "bigint") return assert.equal(value * BigInt(b), BigInt(a));
    const scaled = Number((BigInt(a) << 200n) / BigInt(b)) / 2 ** 200;
    assert.ok(Math.abs(value - scaled) <= Math.abs(scaled) * 2 ** -52);
  };
  fc.assert(fc.property(operand(64), operand(64), check), { seed: 1, numRuns: 3000 });
});

// The values are Python's, but for the two forms that ask for 32 bits, which are Node's.
const CASES = {
  "0x7ffe1e01ee68 & ~0xfff": 0x7ffe1e01e000,
  "0x7ffe1e01ee68 & ~0xffffffff": 0x7ffe00000000,
  "1 << 31": 2147483648,
  "1 << 63": 9223372036854775808n,
  "(0x1040n - 0x1000n) / 256 * 100": 25,
  "0xffffffff81000000 / 4096": 0xffffffff81000n,
  "const o = { a: 0x7ffe1e01ee68 }; o.a &= ~0xfff; o.a": 0x7ffe1e01e000,
  "const xs = [1n, 2n]; let i = 0; xs[i++] += 4; xs[0] * 10 + i": 51n,
  "const m = { 1: 1 }; m[0 + 1] <<= await 40; m[1]": 1099511627776,
  "0x180000001 | 0": -2147483647,
  "-1n >>> 0": 4294967295,
  "7 / 2 | 0": 3,
  '"0x7ffe1e01ee68" & ~0xfff': 0x7ffe1e01e000,
  '"0xffffffff81000123" - 8': 0xffffffff8100011bn,
  '"at " + { a: 1n } + String({ b: 2 }) + [{ c: 3 }, null, 4].join("|")': "at { a: 0x1 }{ b: 2 }{ c: 3 }||4",
  "String.raw`${{}}`": "[object Object]",
  "`${{ a: 1n }} ${[1, 2]} ${16n}`": "{ a: 0x1 } 1,2 16",
};

Deno.test("the rules hold for each form of expression", async () => {
  for (const [code, expected] of Object.entries(CASES)) assert.equal(await valueOf(code), expected, code);
  await assert.rejects(valueOf("0xffffffff81000123 / 4096"), /remainder/);
  await assert.rejects(valueOf("1 & 2 ** 63"), /rounded/);
});

Deno.test("what JavaScript gets wrong in silence has a warning", async () => {
  const doubtful = [
    'parseInt("ffffffff81000123", 16)',
    'Number("0xffffffff81000123")',
    "Number(0xffffffff81000123).toString(16)",
    '+"0xffffffff81000123"',
    'parseFloat("18446744071578845475")',
    '["0xffffffff81000123"].map(Number)',
    "JSON.parse('{ \"key\": 18446744071578845475 }')",
    "let count = 2 ** 53; count++",
    "new Set([0x1040n]).delete(0x1040)",
    "[0x10n, 0x9n].sort()",
    "({}).misspelled & 0xfff",
    "0x7ffe1e01ee68 / 2 | 0",
    '"0x1000" + 8',
    '"0x" + 0x1000n',
  ];
  const sound = [
    'parseInt("7ffe1e01ee68", 16)',
    "Number(1n << 60n)",
    "JSON.parse('[\"18446744071578845475\", 0.1234567890123456789]')",
    "for (let at = 1n << 63n, n = +'1'; n--; at++);",
    "['1', '2'].map(Number)",
    '["b", "a"].sort()',
    '"0x" + "ff"',
    "null?.a.join()",
  ];
  const input = [...doubtful, ...sound].map((code) => `console.error("next")\n${code}`).join("\n");
  const { stderr } = await objscope([], { input });
  assert.deepEqual(
    stderr.split("next\n").slice(1).map((text) => text && text.includes("warning")),
    [...doubtful.map(() => true), ...sound.map(() => "")],
  );
});

Deno.test("a product that is exact past 2^53 prints every digit", async () => {
  assert.equal(await objscopeOutput(["eval", "0x7ffe1e01ee68 * 4096"]), `${0x7ffe1e01ee68n * 4096n}\n`);
});

Deno.test("a batch of locations can be indexed like a list", async () => {
  const code =
    'const all = openDso("testdata/examples/bin/weak").symbolizeMany([0x401058]); [all[0], all[1]]';
  const [first, second] = await valueOf(code);
  assert.deepEqual([first.symbol.name, second], ["main", undefined]);
});

Deno.test("a saved script computes what the prompt did, also in a helper that met several kinds of value", async () => {
  using folder = temporaryDirectory();
  const input = [
    ...Object.keys(CASES).map((code) =>
      `(${
        code.includes(";") ? `await (async () => { ${code.replace(/; ([^;]*)$/, "; return $1")} })()` : code
      })`
    ),
    "const sum = (xs) => xs.reduce((a, b) => a + b, 0), same = (a, b) => a === b, calculate = 1",
    "[sum([1, 2]), sum([0x10n, 4]), sum([0.5, 1])]",
    '[same(1n, 1), same("1", 1)]',
    "null.x",
    "_error.name",
    ".save s.ts",
  ].join("\n");
  const { stdout } = await objscope([], { input, cwd: folder.path });
  assert.ok(stdout.endsWith("[3, 0x14, 1.5]\n[true, false]\nTypeError\n"), stdout);
  assert.equal(stdout.split("\n").length, Object.keys(CASES).length + 4);
  assert.equal(await objscopeOutput(["run", "s.ts"], { cwd: folder.path }), stdout);
});
