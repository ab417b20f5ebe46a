import assert from "node:assert/strict";
import { TypedName } from "../../lib/symbol/typed_name.ts";
import { refusal } from "../support/errors.ts";

const vectorOf = (item) => `std::vector<${item}, std::allocator<${item}> >`;
const choose = (typed, ...items) => new TypedName(typed).choose(items, vectorOf, "file");

Deno.test("a template's argument may be typed without its namespaces, if only one fits", () => {
  assert.equal(choose("std::vector<Item>", "int", "shop::Item", "shop::LineItem"), "shop::Item");
  assert.equal(choose("vector<cart::Item>", "shop::Item", "shop::cart::Item"), "shop::cart::Item");
  assert.equal(choose("vector<bank::Item>", "shop::Item"), undefined);
  assert.equal(choose("vector<Item>", "shop::Item", "Item"), "Item");
  assert.throws(() => choose("vector<Item>", "shop::Item", "bank::Item"), refusal("not-found", /ambiguous/));
});
