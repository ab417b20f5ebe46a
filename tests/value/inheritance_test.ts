// Expected values are what C++ gives for the same expressions.
import assert from "node:assert/strict";
import { openTypes } from "../../lib/mod.ts";
import { refusal } from "../support/errors.ts";
import { testWith } from "../support/needs.ts";
import { output, temporaryDirectory } from "../support/run.ts";
import { crash } from "./support.ts";

const PROGRAM = `
#include <stdlib.h>
struct Left { int id = 1; static int made; };
int Left::made = 7;
struct Right { int id = 2; long only = 22; };
struct Both : Left, Right { int own = 3; } both;
Right *right = &both;

struct Root { int n = 0; };
struct A : Root { A() { n = 4; } };
struct B : Root { B() { n = 5; } };
struct Twice : A, B {} twice;

struct Shared { int v = 6, w = 9; };
struct Keeps : virtual Shared {};
struct Hides : virtual Shared { int v = 8; };
struct Diamond : Keeps, Hides {} diamond;

enum class Color { Red = 1, Green } color = Color::Green;
int counts[] = { 10, 11, 12 };
int main() { abort(); }`;

const VALUES = {
  "both": { "Left::id": 1, "Right::id": 2, only: 22n, own: 3 },
  "both.Left::id": 1,
  "both.Right::id": 2,
  "both.made": 7,
  "((Right)both).only": 22n,
  "((Right *)&both)->id": 2,
  "((Both *)right)->own": 3,
  "((Both)*right).own": 3,
  "twice": { "A::n": 4, "B::n": 5 },
  "twice.B::n": 5,
  "diamond.v": 8,
  "diamond.w": 9,
  "diamond.Shared::v": 6,
  "Color::Red": "Red",
  "counts[Green]": 12,
};

testWith(["g++", "gdb"], "members of bases, casts and enumerators follow C++'s rules", async () => {
  using directory = temporaryDirectory();
  const program = `${directory.path}/bases`;
  Deno.writeTextFileSync(`${program}.cc`, PROGRAM);
  await output(["g++", "-g", "-o", program, `${program}.cc`]);
  const { core } = await crash(program);
  for (const [path, value] of Object.entries(VALUES)) {
    assert.deepEqual(core.evaluate(path).toJs(), value, path);
  }
  const shared = refusal("not-found", /"id" is ambiguous: it may be Left::id, Right::id/);
  assert.throws(() => core.evaluate("both.id"), shared);
  assert.throws(() => openTypes(program).type("Both").member("id"), shared);
  assert.throws(() => core.evaluate("twice.n"), refusal("not-found", /it may be A::n, B::n/));
  assert.throws(() => core.evaluate("(Root *)&twice"), refusal("not-found", /ambiguous/));
  assert.equal(openTypes(program).type("Both").member("only").offset, 16);
});
