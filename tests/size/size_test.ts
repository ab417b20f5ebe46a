import assert from "node:assert/strict";
import { shortened } from "../../lib/demangle/short_names.ts";
import fc from "fast-check";
import { measureSize } from "../../lib/mod.ts";
import { withoutOverlaps } from "../../lib/size/ranges.ts";
import { APP_ID } from "../dso/tree.ts";
import { testWith } from "../support/needs.ts";
import { fixture, objscope, output, temporaryDirectory } from "../support/run.ts";

const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
const named = (rows, name) => rows.find((row) => row.name === name);

function assertAddsUp({ rows, size, memorySize }) {
  if (rows.length > 0) assert.deepEqual([sum(rows, "size"), sum(rows, "memorySize")], [size, memorySize]);
  rows.forEach(assertAddsUp);
}

Deno.test("overlapping claims are cut so that each position has the one that starts last", () => {
  const claim = fc.tuple(fc.nat(20), fc.nat(8)).map(([start, size]) => ({ start, end: start + size }));
  const check = (ranges) => {
    const claims = ranges.map((range, name) => ({ ...range, name }));
    const pieces = withoutOverlaps(claims);
    for (let position = 0; position < 30; position++) {
      const holding = (list) => list.filter(({ start, end }) => start <= position && position < end);
      const wanted = holding(claims).sort((a, b) => b.start - a.start || a.end - b.end).slice(0, 1);
      assert.deepEqual(holding(pieces).map(({ name }) => name), wanted.map(({ name }) => name));
    }
  };
  fc.assert(fc.property(fc.array(claim, { maxLength: 6 }), check), { seed: 1, numRuns: 500 });
});

Deno.test("the rows add up to the file at every level, for any CPU and kind of file", () => {
  const names = [
    "hello",
    "hello-zlib",
    "hello-no-sections",
    "library-arm.so",
    "library-s390x.so",
    "library-mips64el.o",
  ];
  for (const path of [...names.map((name) => fixture(`elf/${name}`)), fixture("dso/demo-fs.ko")]) {
    const { rows, total, memoryTotal } = measureSize(path, { by: ["unit", "section", "symbol"] });
    assert.equal(total, Deno.statSync(path).size, path);
    assertAddsUp({ rows, size: total, memorySize: memoryTotal });
  }
});

testWith(
  ["g++", "nm", "readelf", "ar"],
  "sizes are those of nm and readelf, with aliases counted once",
  async () => {
    using folder = temporaryDirectory();
    const options = { cwd: folder.path };
    const script = `g++ -g -O1 -c "$0" -o t.o; g++ t.o -o program; echo text >notes; ar rc lib.a t.o notes
    objcopy --only-keep-debug program program.debug; objcopy -S --add-gnu-debuglink=program.debug program stripped`;
    await output(["sh", "-ec", script, fixture("abi/templates.cc")], options);
    const symbols = (await output(["nm", "-S", "program"], options)).split("\n").map((line) =>
      line.split(" ")
    );
    const bytesOf = (pattern) =>
      symbols.filter(([, , , name]) => pattern.test(name)).reduce(
        (all, [, size]) => all + parseInt(size, 16),
        0,
      );
    assert.equal(bytesOf(/C1E/), bytesOf(/C2E/));
    for (const file of ["program", "stripped", "t.o", "lib.a"]) {
      const path = `${folder.path}/${file}`;
      const { rows, total, warnings } = measureSize(path, { by: "template" });
      assert.deepEqual([sum(rows, "size"), total, warnings], [Deno.statSync(path).size, total, []], file);
      const brief = (name) => [named(rows, name).size, named(rows, name).memorySize, named(rows, name).count];
      assert.deepEqual(brief("Stream<…>::Stream"), [bytesOf(/C1E/), bytesOf(/C1E/), 2], file);
      assert.deepEqual(brief("operator<< <…>"), [bytesOf(/^_Zls/), bytesOf(/^_Zls/), 2], file);
      assert.deepEqual([brief("zeros"), brief("own")], [[0, 100000, 1], [8, 8, 1]], file);
      const unit = measureSize(path, { by: ["unit", "symbol"] }).rows.find(({ name }) =>
        name.endsWith("templates.cc")
      );
      assert.deepEqual([named(unit.rows, "zeros").memorySize, named(unit.rows, "main").size], [
        100000,
        bytesOf(/^main$/),
      ], file);
    }
    const { rows, memoryTotal } = measureSize(`${folder.path}/program`);
    const listing = await output(["readelf", "-SlW", "program"], options);
    const sections = [...listing.matchAll(/\] (\.\S+) +(\w+) +\w+ \w+ (\w+)/g)];
    assert.ok(sections.length > 20);
    for (const [, name, type, size] of sections) {
      assert.equal(named(rows, name)[type === "NOBITS" ? "memorySize" : "size"], parseInt(size, 16), name);
    }
    assert.equal(
      memoryTotal,
      [...listing.matchAll(/LOAD +\w+ \w+ \w+ \w+ (\w+)/g)].reduce((all, [, size]) => all + Number(size), 0),
    );
  },
);

Deno.test("size --diff shows what grew, and --fail-over gates on it", async () => {
  // By the fixtures' source, `table` has 64 bytes in one build and 1,088 in the other, which alone has `extra`.
  const size = (...args) =>
    objscope(["size", "weak", "--by", "symbol", ...args], { cwd: fixture("examples/bin") });
  const diff = JSON.parse((await size("--diff", "hardened", "--json")).stdout);
  assert.deepEqual([named(diff.rows, "table").change, named(diff.rows, "extra").oldSize], [1024, 0]);
  assert.equal(
    sum(diff.rows, "change"),
    Deno.statSync(fixture("examples/bin/weak")).size - Deno.statSync(fixture("examples/bin/hardened")).size,
  );
  const over = await size("--diff", "hardened", "--fail-over", "10");
  assert.deepEqual([over.code, /grew by \d+ bytes/.test(over.stderr)], [1, true]);
  assert.match(over.stdout, /^ *\+1,024 +\+1600\.0% .* table$/m);
  assert.equal((await size("--diff", "hardened", "--fail-over", "1M")).code, 0);
  assert.equal((await size("--diff", "weak", "--fail-over", "0%")).code, 0);
  assert.equal((await size("--fail-over", "1%")).code, 2);
});

Deno.test("a comparison inside a template's name is no bracket", () => {
  // As c++filt writes them.
  const names = ["decltype ((cmp<((1)>(2))>)()) e<1>()", "std::enable_if<(1)<(2), int>::type e<1>()"];
  assert.deepEqual(names.map((name) => shortened(name, false)), ["e<…>", "e<…>"]);
});

Deno.test("a debug file is measured itself, also when its binary is in the build-id cache", () => {
  using cache = temporaryDirectory();
  const folder = `${cache.path}/.build-id/${APP_ID.slice(0, 2)}/${APP_ID.slice(2)}`;
  Deno.mkdirSync(folder, { recursive: true });
  Deno.copyFileSync(fixture("dso/app"), `${folder}/elf`);
  const { total, warnings } = measureSize(fixture("dso/app.debug"), { buildIdCache: cache.path });
  assert.deepEqual([total, warnings], [Deno.statSync(fixture("dso/app.debug")).size, []]);
});
