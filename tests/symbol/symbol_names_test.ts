import assert from "node:assert/strict";
import { openDso, openProfile } from "../../lib/mod.ts";
import { TypedSymbol } from "../../lib/symbol/symbol_names.ts";
import { testWith } from "../support/needs.ts";
import { objscope, output, temporaryDirectory } from "../support/run.ts";

/** Names as c++filt, rustfilt, Go, the JVM, V8 and the kernel write them, and what people type for each. */
const TYPED = {
  "long app::walk<long>(long) [clone .isra.0]": ["walk", "walk<long>", "app::walk<long>(long)", "wa*"],
  "app::Ring<long, 8>::sum() const": ["sum", "Ring::sum", "Ring<long,8>::sum", "sum() const"],
  "app::(anonymous namespace)::hidden(int)": ["hidden", "app::hidden", "_ZN3app12_GLOBAL__N_16hiddenEi"],
  "app::Cart::operator<(app::Cart const&) const": ["operator<", "Cart::operator<(const Cart &)"],
  "app::Cart::operator<<(int)": ["operator<<", "Cart::operator <<"],
  "app::Cart::operator()(int) const": ["operator()", "Cart::operator()(int)"],
  "app::Cart::operator bool() const": ["operator bool"],
  "app::Cart::~Cart()": ["~Cart"],
  "app::Cart::Cart()": ["Cart", "Cart::Cart"],
  "app::Cart::label[abi:cxx11]() const": ["label"],
  "vtable for app::Cart": ["vtable for app::Cart"],
  "non-virtual thunk to app::Cart::~Cart()": [],
  "parse.constprop.0.isra.0": ["parse", "parse.constprop.0.isra.0"],
  "<app::Id as core::fmt::Display>::fmt::h0123456789abcdef": ["fmt", "Id::fmt"],
  "app[3c1c0fa1b2c3d4e5]::spin::<u64>": ["spin", "app::spin<u64>"],
  "example.org/shop/db.(*Pool).Take": ["Take", "Pool.Take", "(*Pool).Take", "db.(*Pool).Take"],
  "int java.lang.String.hashCode()": ["hashCode", "String.hashCode"],
  "JS:*fib /src/fib.js:1:13": ["fib"],
  "bpf_prog_0123456789abcdef_on_open": ["on_open"],
  "[libc.so.6]": ["[libc.so.6]"],
};
const choose = (typed, names = Object.keys(TYPED)) =>
  new TypedSymbol(typed).choose(names, (name) => name, "x");

Deno.test("a name may be typed without its scopes, arguments and suffixes", () => {
  for (const [name, spellings] of Object.entries(TYPED)) {
    for (const typed of spellings) assert.deepEqual(choose(typed), [name], typed);
  }
  for (
    const typed of ["alk", "::walk", "walk<int>", "walk(int)", "other::sum", "Ring", "parse.isra.1x", ""]
  ) {
    assert.deepEqual(choose(typed), [], typed);
  }
});

Deno.test("a whole name comes before an abbreviation, and a clone's own name stands for it alone", () => {
  const names = ["run", "run.part.0", "x::run()", "y::stop()", "z::stop(int)"];
  assert.deepEqual(choose("run", names), ["run", "run.part.0"]);
  assert.deepEqual(choose("run.part.0", names), ["run.part.0"]);
  assert.throws(() => choose("stop", names), /"stop" is ambiguous: it may be y::stop\(\), z::stop\(int\)/);
  assert.deepEqual(new TypedSymbol("sotp").near(names), ["y::stop()", "z::stop(int)"]);
});

const PROGRAM = `
namespace app { template <class T> T walk(T n) { return n; } int twin() { return 1; } int puts() { return 3; } }
namespace other { int twin() { return 2; } }
extern "C" int puts(const char *);
int main() { return app::walk(1L) + puts(""); }`;

testWith(["g++"], "lookup, disasm, print and report take a name alike", async () => {
  using folder = temporaryDirectory();
  const [program, stacks] = [`${folder.path}/program`, `${folder.path}/stacks.folded`];
  Deno.writeTextFileSync(`${program}.cc`, PROGRAM);
  Deno.writeTextFileSync(
    stacks,
    "main;long app::walk<long>(long) 1\nmain;app::twin() 2\nmain;other::twin() 4\n",
  );
  await output(["g++", "-o", program, `${program}.cc`]);
  const [dso, profile] = [openDso(program), openProfile(stacks)];
  for (const typed of ["walk", "walk<long>", "_ZN3app4walkIlEET_S1_"]) {
    assert.equal(dso.findSymbol(typed).name, "long app::walk<long>(long)");
    assert.equal(dso.disassemble(typed)[0].symbol, "long app::walk<long>(long)");
    assert.equal(profile.report({ callers: typed }).rows[0].samples, 1);
  }
  assert.equal(dso.variable("walk").address, dso.findSymbol("walk").address);
  assert.equal(dso.findSymbol("walk", { exact: true }), undefined);
  assert.deepEqual([dso.findSymbol("twin"), dso.findSymbols("twin").length], [undefined, 2]);
  for (const call of [(name) => dso.disassemble(name), (callers) => profile.report({ callers })]) {
    assert.throws(() => call("twin"), { code: "not-found", message: /it may be app::twin\(\), other::twin/ });
    assert.throws(() => call("wlak"), { code: "not-found", message: /near matches: long app::walk<long>/ });
  }
  const { stdout, stderr } = await objscope(["lookup", "-e", program, "walk", "wlak", "puts"]);
  assert.match(stdout, /app::walk<long>/);
  assert.match(stderr, /wlak; near matches: long app::walk<long>.*\n.*puts is only imported/);
});
