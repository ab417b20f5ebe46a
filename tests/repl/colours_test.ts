import assert from "node:assert/strict";
import { stylesOf } from "../../repl/editor/colours.ts";

Deno.test("input is coloured by its kind, also where a string is still open", () => {
  const marks = (code) =>
    [...stylesOf(code)].map((style) => ({ 2: "c", 32: "s", 33: "n", 35: "k" })[style] ?? " ").join("");
  assert.equal(marks('let a1 = x.new(0x1f, "if") // 2'), "kkk            nnnn  ssss  cccc");
  assert.equal(marks("f('a // b"), "  sssssss");
});
