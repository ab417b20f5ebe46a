import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { Btf } from "../../lib/btf/btf.ts";
import { rebase } from "../../lib/btf/table/rebase.ts";
import { openBtf } from "../../lib/open/btf.ts";
import { fixture, objscope, objscopeOutput } from "../support/run.ts";
import { buildBtf, INT } from "./build_btf.ts";

const TYPES = fixture("btf/types.o");
const KERNEL = fixture("btf/kernel/vmlinux");
const MODULE = fixture("btf/kernel/nf_conntrack");

Deno.test("the raw text is bpftool's, in both byte orders and for a module", () => {
  const expected = Deno.readTextFileSync(fixture("btf/types.txt"));
  assert.equal(openBtf(TYPES).format("raw"), expected);
  assert.equal(openBtf(fixture("btf/types-big.o")).format("raw"), expected);
  assert.equal(openBtf(MODULE).format("raw"), Deno.readTextFileSync(fixture("btf/nf_conntrack.txt")));
});

Deno.test("raw, unaligned and gzipped bytes read alike", () => {
  const bytes = Deno.readFileSync(KERNEL);
  const expected = openBtf(KERNEL).format("raw");
  assert.equal(openBtf(new Uint8Array([0, ...bytes]).subarray(1)).format("raw"), expected);
  assert.equal(openBtf(new Uint8Array(gzipSync(bytes))).format("raw"), expected);
  assert.equal(openBtf(fixture("btf/big.btf")).byteOrder, "big");
});

Deno.test("a name finds data types first, and a kind picks among namesakes", () => {
  const btf = openBtf(TYPES);
  assert.deepEqual(btf.findTypes("point").map(({ kind }) => kind), ["struct", "func"]);
  assert.equal(`${btf.type("func point")}`, "int point(struct point *where, int scale)");
  assert.equal(btf.type(" STRUCT  point ").size, 4);
  assert.equal(btf.type("enum wide").kind, "enum64");
  assert.equal(btf.type("union hidden").kind, "fwd");
  assert.equal(btf.type("unsigned char").size, 1);
  assert.deepEqual(btf.type("struct record").tags(), ["checked"]);
  assert.throws(() => btf.type("union point"), { code: "not-found" });
  assert.throws(() => btf.type(9999), { code: "not-found" });
  assert.throws(() => btf.types("class"), { code: "usage" });
});

Deno.test("members are found through anonymous ones, and declared as C does", () => {
  const btf = openBtf(TYPES);
  const record = btf.type("struct record");
  assert.equal(record.member("second").offset, 21);
  assert.deepEqual([record.member("delta").bitOffset, record.member("delta").bitSize], [129, 5]);
  assert.throws(() => record.member("corners.z"), { code: "not-found" });
  assert.deepEqual([record.findMember("second").offset, record.findMember("corners.z")], [21, undefined]);
  assert.deepEqual(btf.type("node_t").members().slice(0, 6).map(({ name, type }) => type.declare(name)), [
    "node_t *next",
    "const volatile int *const fixed",
    "int (*rows)[4]",
    "void (*(*factory)(struct opaque *, union hidden *))(int)",
    "handler handlers[2][3]",
    "int *outside",
  ]);
  assert.equal(`${btf.type("handler").target}`, "int (*)(const char *restrict, ...)");
});

Deno.test("a layout has the holes that the source implies", () => {
  const { size, holes, padding } = openBtf(TYPES).type("struct record").layout();
  assert.equal(size, 64);
  assert.deepEqual(holes.map(Object.values), [[8, 56], [134, 4], [142, 18], [352, 32]]);
  assert.deepEqual(padding, { bitOffset: 480, bitSize: 32 });
});

Deno.test("bitfields from before kind_flag are read from their integer types", () => {
  const narrow = ["int", "int", 4, [], { extra: [(2 << 16) | 3] }];
  const { bitOffset, bitSize } = openBtf(buildBtf([narrow, ["struct", "s", 4, [["a", 1, 8]]]])).type("s")
    .member("a");
  assert.deepEqual([bitOffset, bitSize], [10, 3]);
});

Deno.test("split BTF takes the vmlinux beside it, and refuses a missing or wrong base", () => {
  assert.equal(openBtf(MODULE).type("nf_conn").member("tasks.prev").offset, 8);
  assert.equal(openBtf(MODULE).type("nf_conn").findMember("tasks.prev").offset, 8);
  assert.equal(openBtf(MODULE).type("list_head").btf.path, KERNEL);
  const bytes = Deno.readFileSync(MODULE);
  assert.equal(openBtf(bytes, { base: KERNEL }).typeCount, 3);
  assert.throws(() => openBtf(bytes), /split BTF.*give its kernel's BTF as the base/);
  assert.throws(() => openBtf(bytes, { base: fixture("btf/old.btf") }), /was not built over .*old.btf/);
  const empty = openBtf(fixture("btf/kernel/empty"));
  assert.deepEqual([empty.format("raw"), empty.type("list_head").size], ["", 16]);
  assert.equal(openBtf(KERNEL, { base: fixture("btf/old.btf") }).base, null);
});

Deno.test("a module with a base of its own moves onto a kernel, if the sizes agree", () => {
  const moved = (size) => {
    const stubs = new Btf(buildBtf([INT, ["struct", "list_head", size]]));
    const own = [["struct", "queue", 24, [["items", 2, 0], ["rest", 4, 128]]], ["ptr", "", 3]];
    const module = new Btf(buildBtf(own, { base: stubs }), { base: () => stubs });
    return openBtf(rebase(module, openBtf(KERNEL)), { base: KERNEL });
  };
  assert.equal(moved(16).type("queue").member("items.prev").offset, 8);
  assert.equal(`${moved(16).type("queue").member("rest").type}`, "struct queue *");
  assert.throws(() => moved(8), /has no struct list_head of 8 bytes/);
});

Deno.test("location kinds are read, and later kinds are passed over if the file gives their sizes", () => {
  const types = [
    ["loc_param", "", 8, [[-4]], { extra: [3] }],
    ["loc_proto", "", 0, [[1], [0]]],
    ["locsec", "inline.text", 0, [[5, 2, 64]]],
    [23, "later", 0, [[1, 2]], { extra: [7] }],
    INT,
  ];
  const btf = openBtf(buildBtf(types, { layout: [...Array(23 * 4).fill(0), 4, 8, 0, 0] }));
  assert.deepEqual(btf.types().map(({ kind }) => kind), [
    "loc_param",
    "loc_proto",
    "locsec",
    "unknown",
    "int",
  ]);
  assert.match(
    btf.format("raw"),
    /value=4294967292\n.*type_id=0\n.*loc_proto_type_id=2 offset=64\n\[4\] UNKNOWN 'later'\n/s,
  );
  assert.throws(() => openBtf(buildBtf(types)), { code: "unsupported", message: /unknown BTF kind 23/ });
});

Deno.test("the header renames namesakes, and keeps a forward declaration with its struct", () => {
  const header = openBtf(buildBtf([
    INT,
    ["fwd", "twin", 0],
    ["ptr", "", 2],
    ["struct", "user", 8, [["default", 3, 0]]],
    ["struct", "twin", 4, [["a", 1, 0]]],
    ["union", "twin", 4, [["b", 1, 0]]],
    ["struct", "Option<u8>; #include", 4, [["0", 1, 0]]],
  ])).format("c");
  for (
    const text of [
      "struct twin *default_;",
      "struct twin {",
      "union twin___2 {",
      "struct Option_u8____include {\n\tint _0;",
    ]
  ) {
    assert(header.includes(text), `${text} in\n${header}`);
  }
});

const names = (letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 19 });

Deno.test("the header spells any name as an identifier, up to the last byte of the strings", () => {
  const spells = (name) => {
    const header = openBtf(buildBtf([INT, ["struct", "s", 4, [[name, 1, 0]]]])).format("c");
    const identifier = name.replace(/[^\w$]/g, "_").replace(/^\d/, "_$&");
    assert(header.includes(`struct s {\n\tint ${identifier};\n};`), header);
  };
  fc.assert(fc.property(names("azAZ09_$/:@[`{ "), spells), { seed: 1 });
});

Deno.test("every type is found by its name, whatever was looked up before", () => {
  const finds = (list) => {
    const btf = openBtf(buildBtf([INT, ...list.map((name) => ["typedef", name, 1])]));
    for (const name of list) {
      const ids = list.flatMap((each, index) => each === name ? [index + 2] : []);
      assert.deepEqual(btf.findTypes(name, "typedef").map(({ id }) => id), ids);
    }
  };
  fc.assert(fc.property(fc.array(names("ab_"), { minLength: 40 }), finds), { seed: 1, numRuns: 30 });
});

Deno.test(".BTF.ext gives functions, lines and CO-RE records", () => {
  for (const name of ["core.bpf.o", "core-big.bpf.o"]) {
    const { functions, lines, relocations } = openBtf(fixture(`btf/${name}`)).ext();
    const source = Deno.readTextFileSync(fixture("btf/core.bpf.c")).split("\n");
    assert.deepEqual(functions.map(({ type }) => type.name), ["fields", "loads", "types", "values", "twins"]);
    assert(lines.length > 20 && lines.every(({ line, text }) => line === 0 || text === source[line - 1]));
    assert(relocations.some(({ kind, accessString }) => kind === "byte_off" && accessString === "2:1:0"));
  }
});

Deno.test("objscope btf prints layouts, JSON and causes", async () => {
  const layout = await objscopeOutput(["btf", TYPES, "struct record"]);
  assert.match(
    layout,
    /^struct record: id \d+, 64 bytes, checked, 12 members, 4 holes of 13 bytes and 6 bits/,
  );
  assert.match(layout, /\n +1 +\/\* hole: 7 bytes \*\/\n.*\n +16:0 +unsigned int ready:1\n/);
  const { types } = JSON.parse(await objscopeOutput(["btf", TYPES, "point", "--kind", "struct", "--json"]));
  assert.deepEqual(
    types.map(({ members }) => members.map(({ name, type, offset }) => [name, type, offset])),
    [
      [["x", "short", 0], ["y", "short", 2]],
    ],
  );
  const missing = await objscope(["btf", TYPES, "enum point"]);
  assert.equal(missing.code, 1);
  assert.match(missing.stderr, /no type named "enum point" \(there is struct point, func point\)/);
});
