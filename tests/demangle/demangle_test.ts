import assert from "node:assert/strict";
import { demangleItanium } from "../../lib/demangle/itanium/itanium.ts";
import { demangleDirectly } from "../../lib/demangle/itanium/direct.ts";
import { demangle } from "../../lib/demangle/mod.ts";
import { seededRandom } from "../support/random.ts";
import { fixture } from "../support/run.ts";

const ROWS = Deno.readTextFileSync(fixture("demangle/names.tsv")).trim().split("\n").map((row) =>
  row.split("\t")
);

Deno.test("names from gcc, clang and rustc read as c++filt and nm print them", () => {
  assert.ok(ROWS.length > 200);
  for (const [name, verbose, short] of ROWS) {
    assert.equal(demangle(name, { like: "c++filt" }), verbose);
    assert.equal(demangle(name, { like: "nm" }), short);
    assert.notEqual(demangle(name), name);
  }
});

Deno.test("the default is nm's spelling, with suffixes kept", () => {
  for (
    const [name, text] of Object.entries({
      "_ZNKSs4sizeEv@@GLIBCXX_3.4": "std::string::size() const@@GLIBCXX_3.4",
      "_Z1fi@plt": "f(int)@plt",
      "._Z1fi": ".f(int)",
      "_Z1fi.isra.0.cold": "f(int) [clone .isra.0] [clone .cold]",
      "_Z1fi.llvm.123": "f(int) [clone .llvm.123]",
      "_GLOBAL__I__Z1fv": "global constructors keyed to f()",
      "_ZN4core3fmt5write17h0123456789abcdefE.llvm.123": "core::fmt::write",
      "_ZN3foo17h0000000000000000E": "foo::h0000000000000000",
      "_RNvCs15kBYyAo9fc_7mycrate7example.llvm.123": "mycrate::example",
      "_ZW3app1fv": "f@app()",
    })
  ) assert.equal(demangle(name), text);
});

Deno.test("the default reads what binutils 2.40 refuses or misreads, as the source declares it", () => {
  for (
    const [name, text] of Object.entries({
      _ZN9arguments11constrainedITkNS_5SmallEiEEvT_: "void arguments::constrained<int>(int)",
      _ZN9arguments8requiredIiQaa5SmallIT_ErQS1__XplfL0p_Li1ET4ListIJS1_EEEEEvS1_:
        "void arguments::required<int>(int)",
      _ZN5names6HolderUt_6methodE5PointS2_: "names::Holder::{unnamed type#1}::method(Point, Point)",
      _ZGRN5names9temporaryE_: "reference temporary #0 for names::temporary",
      _ZSt10__exchangeIPcDnET_RS2_OT0_:
        "char* std::__exchange<char*, decltype(nullptr)>(char*&, decltype(nullptr)&&)",
      "_ZL5count.0": "count [clone .0]",
      _RINvC1a1fKo80000000000000000000000000000000_E: "a::f::<0x80000000000000000000000000000000>",
    })
  ) assert.equal(demangle(name), text);
});

Deno.test("any other name comes back unchanged", () => {
  const names = [
    "",
    "main",
    "_",
    "_Z",
    "_Z3fo",
    "_Z1fS_",
    "_Z1fT_",
    "_Z1fi ",
    "_Z1fi\0i",
    "_R",
    "_RNvC",
    "_RB_",
    "_Reset",
    "i",
  ];
  for (const name of [...names, "_Z99999999999999999999f", "_GLOBAL_OFFSET_TABLE_"]) {
    assert.equal(demangle(name), name);
  }
});

Deno.test("a name that is too deep, or whose text or work grows exponentially, comes back unchanged", () => {
  const reference = (index) => `S${index.toString(36).toUpperCase()}_`;
  const doubling = (count, first) =>
    `1pI${first}${first}E` +
    Array.from({ length: count }, (_, index) => `S_I${reference(index).repeat(2)}E`).join("");
  assert.equal(demangle(`_Z1f${doubling(1, "i")}`), "f(p<int, int>, p<p<int, int>, p<int, int> >)");
  let rust = "INvC1a1fThhE";
  for (let last = 8; rust.length < 500;) {
    const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const back = `B${digits[Math.floor((last - 1) / 62)]}${digits[(last - 1) % 62]}_`;
    last = rust.length;
    rust += `T${back}${back}E`;
    if (last === 12) assert.equal(demangle(`_R${rust}E`), "a::f::<(u8, u8), ((u8, u8), (u8, u8))>");
  }
  const deep = (unit, count = 50_000) => unit.repeat(count);
  for (
    const name of [
      `_Z1f${doubling(60, "i")}`,
      `_R${rust}E`,
      `_Z1f${deep("P")}i`,
      `_Z${deep("Z")}1fv`,
      `_Z${deep("Z1fvE")}1x`,
      `_Z1fI${deep("J")}`,
      `_Z1fIX${deep("ng")}Li1EEEvv`,
      `_Z1fI${deep("Tp")}Ty`,
      `_Z1fI${deep("Ty")}iEvv`,
      `_Z1f${deep("NCI1")}`,
      `_ZN${deep("1aIiE")}E`,
      `_ZN1acv${deep("T_I", 60)}i${deep("E", 60)}Ev`,
      "_ZN1acvT_IS1_EEv",
      `_RINvC1a1f${deep("R")}hE`,
      `_RINvC1a1fFGzzzzzzzzzz_EuE`,
      `_RNvC1au50000${deep("a")}`,
      `_Z1f${deep("i", 300_000)}`,
    ]
  ) assert.ok(demangle(name) === name, name.slice(0, 40));
});

Deno.test("whatever the one-pass reader accepts, it reads as the general parser does", () => {
  const pieces =
    "N E E E I I J K P R O F v i b d S_ S0_ S1_ S2_ St Ss Sa T_ T0_ 1a 1a 2bc 5const C1 D0 lt pl L Li1E Lb1E JE B1t"
      .split(" ");
  const random = seededRandom(1);
  let accepted = 0;
  for (let round = 0; round < 150_000; round++) {
    const body = Array.from({ length: 1 + random(7) }, () => pieces[random(pieces.length)]).join("");
    const name = [
      "_Z%",
      "_ZN1a%E",
      "_ZN1a%Ev",
      "_Z1f%",
      "_Z1fI%EvT_",
      "_ZN1a1fIRKiPFvvEEE%",
      "_ZTV%",
    ][round % 7].replace("%", body);
    const verbose = round % 2 === 0;
    const text = demangleDirectly(new TextEncoder().encode(`${name}\0`), 0, verbose);
    if (!text) continue;
    accepted++;
    const direct = new TextDecoder().decode(text);
    for (const binutilsOnly of [false, true]) {
      assert.doesNotThrow(
        () => assert.equal(direct, demangleItanium(name, { verbose, binutilsOnly, nameOnly: false })),
        name,
      );
    }
  }
  assert.ok(accepted > 5000, `${accepted}`);
});
