// Changes that a comparison of members alone gets wrong. The verdicts are by the x86-64 psABI and the Itanium C++ ABI.
import assert from "node:assert/strict";
import { diffAbi, openElf } from "../../../lib/mod.ts";
import { folderWith } from "../../support/folder.ts";
import { testWith } from "../../support/needs.ts";
import { objscope, output } from "../../support/run.ts";

/** Each case's source, where `OR(old, new)` is what changes, and what must be said if it breaks. */
const CASES = {
  to_base: ["struct B { int x; }; struct A OR({ int x;, : B {) int y; }; int f(A *a) { return a->x; }"],
  between: ["struct X { int x; }; struct M : X {}; struct A : OR(X, M) {}; int f(A *a) { return a->x; }"],
  to_base_moved: [
    "struct B { int y; }; struct A OR({ int x; int y;, : B { int x;) }; int f(A *a) { return a->x; }",
    /member x moved from offset 0 to offset 4/,
  ],
  empty_member: [
    "struct E {}; struct A { OR(, [[no_unique_address]] E e;) int x; }; int f(A *a) { return a->x; }",
  ],
  twin: [
    "namespace __cxx11 { struct A { OR(int, long) x; }; static A own; } struct A; int f(A *) { return __cxx11::own.x; }",
  ],
  same_alignment: ["struct OR(, alignas(8)) A { long x; }; int f(A *a) { return a->x; }"],
  destructor: [
    "struct M { int x; OR(, ~M() {}) }; struct A { M m; }; int f(A a) { return a.m.x; }",
    /by address/,
  ],
  copier: [
    "struct A { int x = 0; A() {} OR(, A(const A &) {}) }; A f() { return A(); }",
    /its result is now passed by address/,
  ],
  defaulted: ["struct A { int x; OR(, ~A() = default;) }; int f(A a) { return a.x; }"],
  by_pointer: ["struct A { int x; OR(, ~A() {}) }; int f(A *a) { return A(*a).x; }"],
  now_static: ["struct A { OR(, static) int f(); }; int A::f() { return 1; }", /became static/],
  quad: ["OR(long double, __float128) f() { return 0; }", /its result changed/],
  complex: ["OR(double, _Complex float) f() { return 0; }", /its result changed/],
  constant: ["extern OR(, const) int v[2]; OR(, const) int v[2] = { 1 };", /became const/],
  handle: ["struct A; struct B; OR(A, B) *f() { return 0; }", /its result changed/],
  handle_tag: ["typedef struct OR(A, B) handle; handle *f() { return 0; }"],
};

for (const [compiler, ...flags] of [["g++"], ["clang-19", "-fstandalone-debug"]]) {
  testWith([compiler], `abi goes by how ${compiler} lays out and passes each type`, async () => {
    const sources = Object.entries(CASES).map(([name, [source]]) => `namespace ${name}_ { ${source} }`);
    using folder = folderWith({ "cases.cc": sources.join("\n") });
    const [old, now] = await Promise.all(["a", "b"].map(async (side) => {
      const path = `${folder.path}/${side}.so`;
      await output([
        compiler,
        ...flags,
        "-g",
        "-shared",
        "-fPIC",
        `-DOR(a,b)=${side}`,
        `${folder.path}/cases.cc`,
        "-o",
        path,
      ]);
      return path;
    }));
    const { changes, isComplete, warnings } = diffAbi(old, now);
    for (const [name, [, expected]] of Object.entries(CASES)) {
      const details = changes.filter((each) => each.breaks && new RegExp(`\\b${name}_::`).test(each.name));
      assert.match(details.map(({ detail }) => detail).join("\n"), expected ?? /^$/, name);
    }
    assert.ok(isComplete);
    assert.match(warnings.join(), /not compared, since the DWARF has no definition/);

    const bytes = Deno.readFileSync(old);
    bytes[Number(openElf(old).section(".debug_info").fileOffset) + 4] = 99;
    Deno.writeFileSync(now, bytes);
    const damaged = await objscope(["abi", now, "--diff", old]);
    assert.equal(damaged.code, 1);
    assert.match(damaged.stdout, /^No verdict/);
  });
}

testWith(
  ["clang-19"],
  "abi warns of a struct behind a standard container that clang only declares",
  async () => {
    using folder = folderWith({
      "a.cc": `#include <string>\n#include <vector>\nstruct Point { int x, y; };
      int f(std::vector<Point> &own, std::vector<unsigned long> &, std::vector<std::string> &) { return own[0].x; }`,
    });
    await output(["clang-19", "-g", "-shared", "-fPIC", "-O1", "a.cc", "-o", "a.so"], { cwd: folder.path });
    const { warnings } = diffAbi(`${folder.path}/a.so`, `${folder.path}/a.so`);
    assert.match(warnings.join(), /^std::vector<Point, std::allocator<Point> ?> was not compared/);
  },
);
