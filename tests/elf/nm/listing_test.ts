import assert from "node:assert/strict";
import fc from "fast-check";
import { concatBytes } from "../../../lib/bytes/source.ts";
import { listSymbols } from "../../../lib/open/symbols.ts";
import { elfBytes, fields } from "../../support/elf_bytes.ts";
import { refusal } from "../../support/errors.ts";
import { fixture, objscope, objscopeOutput, temporaryDirectory } from "../../support/run.ts";
import { optionsOfFlags, recordedRuns } from "./nm.ts";

const RUNS = recordedRuns(Deno.readTextFileSync(fixture("symbols/expected.txt")));

/** Global absolute symbols, each `[name offset, value]`. */
function fileOf(strings, symbols) {
  const entries = [[0, 0], ...symbols].map(([name, value]) =>
    fields([4, name], [2, 0x10], [2, 0xfff1], [8, value], [8, 0])
  );
  return elfBytes({
    sections: [
      { name: ".symtab", type: 2, link: 2, data: concatBytes(entries) },
      { name: ".strtab", type: 3, data: new TextEncoder().encode(strings) },
    ],
  });
}

Deno.test("listings equal nm's on six CPUs, in each order", () => {
  assert.ok(RUNS.length > 25);
  for (const { file, flags, expected } of RUNS) {
    assert.equal(listSymbols(fixture(file), optionsOfFlags(flags)).text(), expected, `${flags} ${file}`);
  }
});

Deno.test("the command takes nm's flags", async () => {
  for (const { file, flags, expected } of RUNS.filter(({ file }) => /thumb|hello/.test(file))) {
    assert.equal(await objscopeOutput(["symbols", ...flags, fixture(file)]), expected, `${flags}`);
  }
});

Deno.test("any names and values sort as a plain comparison sorts them", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "aaaa", "B", "_"), maxLength: 4 });
  const value = fc.constantFrom(0n, 1n, 0x80000000n, 1n << 32n, 1n << 63n, (1n << 64n) - 1n);
  const compare = (a, b) => a < b ? -1 : a > b ? 1 : 0;
  const symbols = fc.array(fc.tuple(name, value), { maxLength: 200, size: "max" });
  const property = fc.property(
    symbols,
    fc.constantFrom("name", "address"),
    fc.boolean(),
    (list, sort, reverse) => {
      let strings = "";
      const bytes = fileOf(
        list.map(([name]) => `${name}\0`).join(""),
        list.map(([name, value]) => {
          const offset = strings.length;
          strings += `${name}\0`;
          return [offset, value];
        }),
      );
      const expected = [...list.keys()].sort((a, b) =>
        (reverse ? -1 : 1) *
        ((sort === "address" && compare(list[a][1], list[b][1])) || compare(list[a][0], list[b][0]))
      );
      assert.deepEqual(
        listSymbols(bytes, { sort, reverse }).records().map(({ index }) => index - 1),
        expected,
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

Deno.test("names stay text, whatever their length and bytes", () => {
  const long = "x".repeat(70_000);
  const bytes = fileOf(`\0a\x1b[2J\n\0_Z3b\x07cv\0größe\x7f\0${long}`, [[1, 0], [8, 0], [16, 0], [25, 0], [
    0x7fffffff,
    0,
  ]]);
  const names = listSymbols(bytes, { sort: "none", demangle: true }).text().split("\n").map((line) =>
    line.slice(19)
  );
  assert.deepEqual(names, ["a\\x1b[2J\\x0a", "b\\x07c()", "größe\\x7f", long, "", ""]);
});

Deno.test("many symbols that share one huge name are refused", () => {
  const bytes = fileOf(`${"x".repeat(500_000)}\0`, Array.from({ length: 1000 }, (_, index) => [index, 0]));
  assert.throws(() => listSymbols(bytes), refusal("limit", /nameReuse/));
});

Deno.test("a file without section headers still lists its dynamic symbols", () => {
  const { expected } = RUNS.find(({ file, flags }) => file === "elf/hello" && flags[0] === "-D");
  assert.equal(listSymbols(fixture("elf/hello-no-sections"), { dynamic: true }).text(), expected);
});

Deno.test("--json has nm's letter and value beside the table's fields", async () => {
  const { symbols } = JSON.parse(
    await objscopeOutput(["symbols", "-C", "--json", fixture("symbols/kinds-thumbv7.o")]),
  );
  const named = (wanted) => symbols.find(({ name }) => name === wanted);
  assert.partialDeepStrictEqual(named("common_big"), {
    letter: "C",
    address: "0x1000",
    size: 4096,
    demangled: null,
  });
  assert.partialDeepStrictEqual(named("undefined"), { letter: "U", address: null });
  assert.equal(named("_ZN5shape4areaERKSs").demangled, "shape::area(std::string const&)");
});

Deno.test("no symbols is a note; a bad file is one line and exit 1, and the next file is still listed", async () => {
  using directory = temporaryDirectory();
  const stripped = await objscope(["symbols", fixture("elf/hello-no-sections")]);
  assert.deepEqual([stripped.code, stripped.stdout], [0, ""]);
  assert.match(stripped.stderr, /no symbols.*-D/);
  const whole = Deno.readFileSync(fixture("elf/hello"));
  const contents = { empty: whole.subarray(0, 0), cut: whole.subarray(0, 900), text: whole.subarray(1) };
  for (const [name, bytes] of Object.entries(contents)) {
    Deno.writeFileSync(`${directory.path}/${name}`, bytes);
  }
  const bad = ["missing", ".", ...Object.keys(contents)];
  const { code, stdout, stderr } = await objscope(["symbols", "-u", ...bad, fixture("elf/hello")], {
    cwd: directory.path,
  });
  assert.equal(code, 1);
  assert.deepEqual(stderr.trim().split("\n").map((line) => line.split(": ")[1]), bad);
  assert.match(stdout, /^\n.*hello:\n.* U /s);
});
