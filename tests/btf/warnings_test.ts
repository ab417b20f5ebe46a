import assert from "node:assert/strict";
import { openBtf } from "../../lib/mod.ts";
import { fixture } from "../support/run.ts";
import { buildBtf, INT } from "./build_btf.ts";

Deno.test("sound BTF has no warnings", () => {
  for (const name of ["types.o", "kernel/nf_conntrack"]) {
    assert.deepEqual(openBtf(fixture(`btf/${name}`)).warnings, []);
  }
});

Deno.test("types of an unknown kind give one warning", () => {
  const later = [23, "later", 0, [[1, 2]], { extra: [7] }];
  const btf = openBtf(buildBtf([INT, later, later], { layout: [...Array(23 * 4).fill(0), 4, 8, 0, 0] }));
  assert.deepEqual(btf.warnings, ["<bytes>: cannot decode type 2 and 1 more: unknown BTF kind 23"]);
});

Deno.test("a damaged type gives a warning, and the others stay readable", () => {
  const btf = openBtf(
    buildBtf([INT, ["ptr", "", 6], ["struct", "s", 4, [["a", 6, 0]]], ["ptr", 9999, 1], ["ptr", "", 1]]),
  );
  assert.deepEqual(btf.warnings, [
    "<bytes>: cannot decode type 2: the target type does not exist",
    "<bytes>: cannot decode type 3: a member's type does not exist",
    "<bytes>: cannot decode type 4: the name is out of range",
  ]);
  assert.equal(String(btf.type(5)), "int *");
});
