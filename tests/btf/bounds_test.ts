import assert from "node:assert/strict";
import { openBtf } from "../../lib/open/btf.ts";
import { formatBtfType } from "../../lib/render/types.ts";
import { arrayOf, buildBtf, INT, manyTypes } from "./build_btf.ts";

const CYCLE = { code: "limit", message: /contains itself/ };

Deno.test("type cycles are refused by every walk", () => {
  const cycles = {
    typedef: [["typedef", "a", 2], ["const", "", 1]],
    array: [arrayOf(1, 1), ["typedef", "a", 1]],
    struct: [["struct", "a", 4, [["inner", 1, 0]]]],
    anonymous: [["struct", "a", 4, [["", 1, 0]]]],
  };
  for (const [name, types] of Object.entries(cycles)) {
    const btf = openBtf(buildBtf(types));
    assert.throws(() => btf.format("c"), CYCLE, name);
    assert.throws(() => btf.type("a").decode(new Uint8Array(4)), CYCLE, name);
    assert.match(btf.format("raw"), /'a'/);
  }
  const anonymous = openBtf(buildBtf(cycles.anonymous)).type("a");
  assert.throws(() => anonymous.layout(), CYCLE);
  assert.throws(() => anonymous.member("b"), { code: "not-found" });
  assert.throws(() => `${openBtf(buildBtf([["ptr", "", 1]])).type(1)}`, CYCLE);
});

Deno.test("types that double at each level are refused", () => {
  const levels = Array.from({ length: 60 }, (_, index) => index + 1);
  const unions = openBtf(buildBtf([
    INT,
    ...levels.map((id) => ["union", id === 60 ? "top" : "", 4, [["left", id, 0], ["right", id, 0]]]),
  ]));
  assert.throws(() => unions.type("top").decode(new Uint8Array(4)), { code: "limit" });
  assert.throws(() => unions.type("top").layout(), { code: "limit" });
  assert.throws(() => unions.write({ writeSync: (bytes) => bytes.length }, "c"), /out of proportion/);
  const prototypes = openBtf(
    buildBtf([INT, ...levels.map((id) => ["func_proto", "", 1, [["", id], ["", id]]])]),
  );
  assert.throws(() => `${prototypes.type(61)}`, { code: "limit" });
});

Deno.test("claimed sizes and counts cost nothing", () => {
  const btf = openBtf(
    buildBtf([INT, ["struct", "empty", 0], arrayOf(2, 0xffffffff), ["struct", "vast", 0xfffffff0]]),
  );
  assert.throws(() => btf.type(3).decode(new Uint8Array()), { code: "limit" });
  assert.match(btf.format("c"), /struct vast \{\n\tchar \w+\[4294967280\];\n\}/);
  const bytes = buildBtf([["struct", "s", 4]]);
  bytes.fill(0xff, 28, 31);
  assert.throws(() => openBtf(bytes), /truncated BTF type/);
  assert.throws(() => openBtf(buildBtf([["ptr", "", 9]])).type(1).target, /type 9 is referred to/);
});

Deno.test("one long name for many members is refused", () => {
  const name = "n".repeat(500_000);
  const btf = openBtf(buildBtf([INT, ["union", "u", 4, Array(5000).fill([name, 1, 0])]]));
  assert.throws(() => formatBtfType(btf.type("u")), { code: "limit" });
});

Deno.test("names cannot drive a terminal", () => {
  const btf = openBtf(buildBtf([INT, ["struct", "a\x1b[2J", 4, [["b\x07\n", 1, 0]]]]));
  for (const text of [btf.format("raw"), btf.format("c"), formatBtfType(btf.type(2))]) {
    assert(!text.includes("\x1b") && !text.includes("\x07"), text);
  }
});

Deno.test("the last of 100,000 types is found, and written", () => {
  const btf = openBtf(manyTypes(100_000));
  assert.equal(btf.type("record_49999").id, 100_000);
  assert(btf.format("c").includes("struct record_49999 {\n\tint count;\n\tstruct record_49999 *next;\n};"));
});
