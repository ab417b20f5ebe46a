import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { formatCallTree } from "../../../lib/render/profile/call_tree.ts";
import { shortNames } from "../../../lib/demangle/short_names.ts";
import { fixture } from "../../support/run.ts";
import { countBy, folded, perfAnswers, recorded, ROOT, samplesByName } from "../support.ts";

const profile = openProfile(folded([
  "main;parse;lex 50",
  "main;parse;parse;lex 10",
  "main;parse 5",
  "main;emit;lex 30",
  "main;a 2",
  "main;b 3",
]));
const outline = (options) =>
  profile.callTree(options).rows.map((row) =>
    `${" ".repeat(row.depth)}${row.name ?? `(${row.foldedBranches})`} ${row.totalSamples}/${row.samples}`
  );

Deno.test("a tree from the top has each call's samples, and folds the small branches", () => {
  assert.deepEqual(outline({ minPercent: 4 }), [
    "main 100/0",
    " parse 65/5",
    "  lex 50/50",
    "  parse 10/0",
    "   lex 10/10",
    " emit 30/0",
    "  lex 30/30",
    " (2) 5/5",
  ]);
  assert.deepEqual(outline({ root: "parse", minPercent: 20 }), ["parse 65/5", " lex 50/50", " (1) 10/0"]);
});

Deno.test("a tree from the bottom starts at the sampled functions, or at the one that is asked for", () => {
  assert.deepEqual(outline({ bottomUp: true, minPercent: 20 }), [
    "lex 90/90",
    " parse 60/0",
    "  main 50/0",
    "  (1) 10/0",
    " emit 30/0",
    "  main 30/0",
    "(3) 10/10",
  ]);
  assert.deepEqual(outline({ bottomUp: true, root: "parse" }), [
    "parse 65/5",
    " main 55/0",
    " parse 10/0",
    "  main 10/0",
  ]);
});

Deno.test("a stack of 10,000 frames makes a tree whose lines stay short", () => {
  const tree = openProfile(folded([`${"f;".repeat(9999)}f 1`])).callTree();
  assert.equal(tree.rows.at(-1).depth, 9999);
  assert(formatCallTree(tree, { limit: Infinity }).split("\n").every((line) => line.length < 160));
});

Deno.test("focus keeps and ignore drops whole stacks, and rows sort by total", () => {
  const count = (options) => profile.report(options).samples;
  assert.equal(count({ focus: "^pars" }), 65);
  assert.equal(count({ focus: [/emit/g, "^a$"] }), 32);
  assert.equal(count({ focus: "lex", ignore: "emit" }), 60);
  assert.equal(count({ ignore: "[unknown]" }), 100);
  assert.equal(count({ focus: "lex(" }), 0);
  assert.deepEqual(profile.report({ order: "total" }).rows.slice(0, 3).map(({ name }) => name), [
    "main",
    "lex",
    "parse",
  ]);
  const through = perfAnswers("frames").filter(({ stack }) =>
    stack.some(({ symbol }) => symbol === "render")
  );
  assert.equal(recorded("frames").report({ focus: "render" }).samples, through.length);
});

Deno.test("brackets in a pattern are text where a function's name has them", () => {
  const named = openProfile(
    folded(["app::over(int) 1", "app::over(double) 2", "f::operator()(int) 4", "operator<(A) 8"]),
  );
  const count = (focus) => named.report({ focus }).samples;
  assert.deepEqual(["over(int)", "operator()", "(over|<)"].map(count), [1, 4, 11]);
});

Deno.test("a report by comm has one row for all the threads of a name, in any process", () => {
  const names = ["frames", "threads"];
  const { rows } = openProfile(names.map((name) => fixture(`profile/${name}.data`)), { root: ROOT }).report({
    by: "comm",
  });
  assert.deepEqual(
    rows.map(({ thread, samples }) => [thread, samples]),
    Object.entries(countBy(names.flatMap(perfAnswers), ({ thread }) => thread)),
  );
});

Deno.test("a function is found as people type it", () => {
  const named = openProfile(folded([
    "a;long work<long>(long) 1",
    "b;int work<int>(int) 2",
    "c;app::Tree::walk(Node*) const 3",
    "d;x::run() 4",
    "e;y::run::h0123456789abcdef 5",
    "f;lex.isra.0 6",
    "g;network 7",
  ]));
  const callersOf = (callers) => samplesByName(named.report({ callers }).rows, "totalSamples");
  assert.deepEqual(callersOf("work"), { b: 2, a: 1 });
  assert.deepEqual(callersOf("work<long>"), { a: 1 });
  assert.deepEqual(callersOf("walk"), { c: 3 });
  assert.deepEqual(callersOf("y::run"), { e: 5 });
  assert.deepEqual(callersOf("lex"), { f: 6 });
  assert.throws(() => callersOf("run"), /"run" is ambiguous: it may be x::run\(\), y::run/);
  assert.throws(() => callersOf("Net"), /near matches: network/);
});

Deno.test("short names drop what does not tell the functions apart", () => {
  const names = {
    "void std::__sort<int*, std::less<int> >(int*, int*, std::less<int>)": "std::__sort<…>",
    "std::vector<int, std::allocator<int> >::size() const": "std::vector<…>::size",
    "(anonymous namespace)::parse(char const*) [clone .cold]": "(anonymous namespace)::parse [clone .cold]",
    "std::map<int, int> (anonymous namespace)::build<int>(int)": "(anonymous namespace)::build<…>",
    "Less::operator()(int, int) const": "Less::operator()",
    "Key::operator<(Key const&) const": "Key::operator<",
    "std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char const*)":
      "std::operator<< <…>",
    "run(int)::{lambda(long)#1}::operator()(long) const": "run::{lambda#1}::operator()",
    "name[abi:cxx11]()": "name",
    "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop::h0123456789abcdef":
      "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop",
    "app[3c1c0fa1b2c3d4e5]::sum::<u8>": "app::sum::<…>",
    "long work<long>(long)": "work<long>",
    "int work<int>(int)": "work<int>",
  };
  const kept = [
    "f(int)",
    "f(long)",
    "main.(*T).run",
    "JS:*tick /srv/app.js:3",
    "py::<module>:/srv/a.py",
    "[unknown]",
    "a)b(",
  ];
  const all = { ...names, ...Object.fromEntries(kept.map((name) => [name, name])) };
  assert.deepEqual(Object.fromEntries(shortNames(Object.keys(all))), all);
});
