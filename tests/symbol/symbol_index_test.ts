import assert from "node:assert/strict";
import fc from "fast-check";
import { SymbolIndex } from "../../lib/symbol/symbol_index.ts";
import { SymbolList } from "../../lib/symbol/symbol_list.ts";
import { isRestricted, parseJitMap, parseKallsyms } from "../../lib/symbol/text_tables.ts";

const bytes = (text) => new TextEncoder().encode(text);
const named = (...names) =>
  new SymbolIndex(
    new SymbolList().addNamed(names.map((name, at) => ({ name, address: BigInt(at), size: 1 }))),
  );

for (const laterWins of [false, true]) {
  Deno.test(`the index agrees with a linear scan in which the ${laterWins ? "later" : "innermost"} symbol wins`, () => {
    const ranges = fc.array(fc.tuple(fc.nat(60), fc.integer({ min: 1, max: 30 })), { maxLength: 25 });
    const bases = fc.constantFrom(0n, 0xffffffe0n, 0x7fffffe0n, 0xffffffff81000000n, 0xffffffffffffffc0n);
    fc.assert(
      fc.property(ranges, bases, (pairs, base) => {
        const symbols = pairs.map(([start, size], at) => ({
          name: `s${at}`,
          address: base + BigInt(start),
          size,
        }));
        const index = new SymbolIndex(new SymbolList().addNamed(symbols), { laterWins });
        for (let address = base; address < base + 100n && address < 1n << 64n; address++) {
          const covering = symbols.filter((each) =>
            address >= each.address && address - each.address < each.size
          );
          if (!laterWins) covering.sort((a, b) => Number(a.address - b.address) || b.size - a.size);
          const [expected, actual] = [covering.at(-1), index.symbolAt(address)];
          assert.deepEqual([actual?.address, actual?.size], [expected?.address, expected?.size]);
          if (laterWins) assert.equal(actual?.name, expected?.name);
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });
}

Deno.test("a name is found in either spelling, whole or as people type it", () => {
  const index = named(
    "_ZN2ns3Foo3barEPKc",
    "_ZN2ns3Foo3barEi",
    "_Z3maxIiET_S0_S0_",
    "_ZNKSs4sizeEv",
    "bar",
    "_ZN2ns3FooixEi",
  );
  const found = (pattern) => index.find(pattern).map(({ address }) => Number(address));
  assert.deepEqual(found("_ZN2ns3Foo3barEi"), [1]);
  assert.deepEqual(found("ns::Foo::bar(char const *)"), [0]);
  assert.deepEqual(found("ns::Foo::bar"), [0, 1]);
  assert.deepEqual(found("max<int>"), [2]);
  assert.deepEqual(found("max"), [2]);
  assert.deepEqual(found("std::string::size"), [3]);
  assert.deepEqual(found("ns::Foo::operator[]"), [5]);
  assert.deepEqual(found("bar"), [4]);
  assert.deepEqual(found("*bar*"), [0, 1, 4]);
  assert.deepEqual(found("[a-c]a?"), [4]);
  assert.deepEqual(found(/^ns::/g), [0, 1, 5]);
  assert.deepEqual(found("ba"), []);
});

const KALLSYMS = `ffffffff81000000 T _stext
ffffffff81000000 T startup_64
ffffffff81000040 t helper
ffffffff81000100 T _etext
ffffffff82000000 D jiffies
ffffffffc0000000 t demo_read\t[demo]
`;

Deno.test("kallsyms symbols reach the next one, but not past an end mark or their owner's last page", () => {
  const index = new SymbolIndex(parseKallsyms(bytes(KALLSYMS), "kallsyms", []));
  const at = (address) => index.symbolAt(address)?.name;
  assert.deepEqual([0xffffffff8100003fn, 0xffffffff810000ffn, 0xffffffff81000100n].map(at), [
    "startup_64",
    "helper",
    undefined,
  ]);
  assert.deepEqual([0xffffffff82000fffn, 0xffffffff82001000n].map(at), ["jiffies", undefined]);
  assert.equal(index.symbolAt(0xffffffffc0000010n).module, "demo");
  assert.equal(index.find("_etext")[0].address, 0xffffffff81000100n);
  assert.ok(isRestricted(parseKallsyms(bytes(KALLSYMS.replace(/^\w+/gm, "0".repeat(16))), "kallsyms", [])));
});

for (
  const [parse, clean] of [[parseKallsyms, KALLSYMS], [parseJitMap, "1a00 20 JS:*f a.js:1\n0x1b00 0xf g\n"]]
) {
  Deno.test(`${parse.name} reads text as people save it, and names a bad line`, () => {
    const read = (text, warnings = []) => new SymbolIndex(parse(bytes(text), "table", warnings)).find("*");
    const saved = `\ufeff${
      clean.replace(/^\w+/gm, (digits) => digits.toUpperCase()).replaceAll("\n", " \r\n\r\n")
    }`.trimEnd();
    const warnings = [];
    assert.ok(read(clean).length >= 2);
    assert.deepEqual(read(saved, warnings), read(clean));
    assert.deepEqual(read(clean.replaceAll("\n", "\r"), warnings), read(clean));
    assert.deepEqual(read(clean.replace("\n", "\nnonsense\n"), warnings), read(clean));
    assert.deepEqual(warnings, ["table: line 2 is not a symbol"]);
  });
}
