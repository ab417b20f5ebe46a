import assert from "node:assert/strict";
import { openDso, openElf } from "objscope";
import { concatBytes } from "../../lib/bytes/source.ts";
import { elfBytes, fields } from "../support/elf_bytes.ts";
import { built, framesLikeLlvm, recordedFrames } from "./expected.ts";

/** A fixture with bytes of one section overwritten. Its first unit is main.c, and its second other.c. */
function damaged(name, section, offset, bytes) {
  const copy = Deno.readFileSync(built(name));
  copy.set(bytes, Number(openElf(copy).section(section).fileOffset) + offset);
  return openDso(copy, { demangle: false });
}

const junk = (length) => Array(length).fill(0xee);
const DAMAGE = {
  "a unit's size": [".debug_info", 0, junk(4)],
  "a unit's size, by a little": [".debug_info", 0, [0x40, 0]],
  "a unit's version": [".debug_info", 4, [99]],
  "a unit's entries": [".debug_info", 0x30, junk(0x60)],
  "a table of abbreviations": [".debug_abbrev", 2, junk(0x30)],
  "a line table's header": [".debug_line", 0, junk(16)],
};

for (const [what, change] of Object.entries(DAMAGE)) {
  Deno.test(`damage to ${what} costs only that unit's answers, with a warning`, () => {
    // gcc lists its units in .debug_aranges, and clang does not.
    for (const name of ["gcc-5", "clang-5"]) {
      const dso = damaged(name, ...change);
      const expected = recordedFrames(name);
      const locations = dso.symbolizeMany(expected.map(({ address }) => address));
      const intact = [...expected.entries()].filter(([, { frames }]) => frames.at(-1).function === "other");
      assert.ok(intact.length > 20);
      for (const [index, { frames }] of intact) assert.deepEqual(framesLikeLlvm(locations.at(index)), frames);
      assert.match(dso.warnings.join(), /\.debug_(info|abbrev|line): /, name);
    }
  });
}

Deno.test("damaged or incomplete .debug_aranges costs no answer", () => {
  for (const [offset, bytes] of [[0, junk(8)], [16, Array(16).fill(0)], [6, [3]]]) {
    const dso = damaged("gcc-5", ".debug_aranges", offset, bytes);
    for (const { address, frames } of recordedFrames("gcc-5")) {
      assert.deepEqual(framesLikeLlvm(dso.symbolize(address)), frames);
    }
  }
});

const CODE = 0x1000;
const repeated = (bytes, count) => concatBytes(Array(count).fill(bytes));
const range = fields([8, CODE], [4, 16]);
const ABBREVIATIONS = Uint8Array.from([
  [1, 0x11, 1, 0x11, 0x01, 0x12, 0x06, 0, 0], // a unit with a range
  [2, 0x2e, 1, 0x11, 0x01, 0x12, 0x06, 0, 0], // a function with a range
  [3, 0x1d, 1, 0x11, 0x01, 0x12, 0x06, 0x31, 0x13, 0, 0], // an inlined call with a range and an origin
  [4, 0x1d, 0, 0x55, 0x17, 0, 0], // an inlined call with a list of ranges
  [5, 0x1d, 0, 0x11, 0x01, 0x12, 0x06, 0x03, 0x0e, 0, 0], // an inlined call with a range and a name
  [6, 0x13, 1, 0x01, 0x13, 0, 0], // a structure with a sibling
  [0],
].flat());
/** Where the first of `entries` is, after the header, the root and the function. */
const FIRST_ENTRY = 11 + 13 + 13;

/** The location in a made-up DWARF 4 unit whose one function has these children, and the warnings. */
function locateAmong(entries, sections = []) {
  const body = concatBytes([fields([2, 4], [4, 0], [1, 8], [1, 1]), range, fields([1, 2]), range, entries]);
  const dso = openDso(elfBytes({
    sections: [
      { name: ".text", flags: 6, address: CODE, data: new Uint8Array(16) },
      { name: ".debug_abbrev", data: ABBREVIATIONS },
      { name: ".debug_info", data: concatBytes([fields([4, body.length]), body]) },
      ...sections,
    ],
  }));
  return { frames: dso.symbolize(CODE).frames, warnings: dso.warnings.join() };
}

const call = (origin) => concatBytes([fields([1, 3]), range, fields([4, origin])]);

Deno.test("an inlined call that is its own origin has no name", () => {
  assert.deepEqual(locateAmong(call(FIRST_ENTRY)).frames.map((frame) => frame.function), [null, null]);
});

Deno.test("inlined calls nested without end stop at the depth limit", () => {
  const { frames, warnings } = locateAmong(repeated(call(FIRST_ENTRY), 20_000));
  assert.equal(frames.length, 513);
  assert.match(warnings, /exceeds the depth limit of 512/);
});

Deno.test("a sibling that points backward is refused", () => {
  assert.match(locateAmong(fields([1, 6], [4, FIRST_ENTRY], [2, 0])).warnings, /bad DW_AT_sibling/);
});

Deno.test("many entries that share one long list of ranges are refused", () => {
  const list = {
    name: ".debug_ranges",
    data: concatBytes([repeated(fields([8, 8], [8, 9]), 20_000), new Uint8Array(16)]),
  };
  assert.match(locateAmong(repeated(fields([1, 4], [4, 0]), 20_000), [list]).warnings, /tables overlap past/);
});

Deno.test("many names that are tails of one long string are refused", () => {
  const calls = Array.from(
    { length: 5000 },
    (_, index) => concatBytes([fields([1, 5]), range, fields([4, index])]),
  );
  const strings = { name: ".debug_str", data: new Uint8Array(200_000).fill(0x61) };
  assert.match(locateAmong(concatBytes(calls), [strings]).warnings, /tables overlap past/);
});

Deno.test("a debug section that claims a terabyte is a warning", () => {
  const named = concatBytes([fields([1, 5]), range, fields([4, 0])]);
  assert.match(
    locateAmong(named, [{ name: ".debug_str", size: 2 ** 40 }]).warnings,
    /truncated: section \.debug_str/,
  );
});
