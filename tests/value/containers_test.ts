// Expected values are those of testdata/values/classes.cc and kinds.rs.
import assert from "node:assert/strict";
import { refusal } from "../support/errors.ts";
import { testWith } from "../support/needs.ts";
import { objscopeOutput, output, temporaryDirectory } from "../support/run.ts";
import { crash, source } from "./support.ts";

const SQUARE = { sides: 4, tag: 11n, edge: 3 };
const CLASSES = {
  "app::g_head->next->name": "two",
  "*g_named": SQUARE,
  "g_named->edge": 3,
  "((Shape *)g_named)->sides": 4,
  "*g_right": { top: 1, left: 2, right: 3, bottom: 4 },
  "g_right->top": 1,
  "g_ring": { slots: [8n, 9n], state: "Busy" },
  "Ring<unsigned long, 2>::made": 6,
  "counter": 23,
  "hidden": 5,
  "g_reference": 41,
  "g_short": "short",
  "g_long": "x".repeat(300),
  "g_empty": "",
  "g_wide": "wïde",
  "g_view": "a view",
  "g_vector": [1, 2, 3],
  "g_bits": [true, false, true],
  "g_nested": [["a", "b"], []],
  "g_nested[0][1]": "b",
  "g_array": [5, 6],
  "g_deque": Array.from({ length: 300 }, (_, index) => 299 - index),
  "g_list": [7, 8, 9],
  "g_forward": [0.5, 1.5],
  "g_ages": new Map([["ann", 31], ["bob", 42], ["cy", 5]]),
  'g_ages["bob"]': 42,
  "g_aligned[1].value": 10,
  "g_multi": [[1, 2], [1, 3]],
  "g_set": [1, 2, 3],
  "g_hashed": new Map([[1, "one"], [2, "two"]]),
  "g_words": ["only"],
  "g_unique": SQUARE,
  "g_no_unique": null,
  "g_shared->other->other->id": 1,
  "g_expired": null,
  "g_some": "some",
  "g_none": null,
  "g_variant": "second",
  "g_tuple": [1, "two", 3.5],
  "g_atomic": 12n,
};

const COMPILERS = [
  ["g++", "-O2"],
  ["g++", "-gdwarf-4", "-fdebug-types-section", "-D_GLIBCXX_USE_CXX11_ABI=0"],
  ["clang++-19", "-fstandalone-debug", "-fdebug-types-section", "-gsplit-dwarf"],
  ["clang++-19", "-stdlib=libc++", "-fstandalone-debug"],
];

for (const compiler of COMPILERS) {
  const needs = [
    compiler[0],
    "gdb",
    ...compiler.includes("-stdlib=libc++") ? ["/usr/lib/llvm-19/include/c++/v1"] : [],
  ];
  testWith(needs, `C++ containers give their contents: ${compiler.join(" ")}`, async () => {
    using directory = temporaryDirectory();
    await output([...compiler, "-g", "-std=c++17", "-o", "classes", source("classes.cc")], {
      cwd: directory.path,
    });
    const { core } = await crash(`${directory.path}/classes`);
    for (const [path, value] of Object.entries(CLASSES)) {
      assert.deepEqual(core.evaluate(path).toJs(), value, path);
    }
    assert.deepEqual([...core.variable("g_vector")].map(String), ["1", "2", "3"]);
    assert.deepEqual([...core.variable("g_ages")].map(([name, age]) => `${name}${age}`), [
      '"ann"31',
      '"bob"42',
      '"cy"5',
    ]);
    // Named follows the 16 bytes of Shape.
    const [whole, base] = [16n, 0n].map((back) => (core.variable("g_named").toBigInt() - back).toString(16));
    assert.equal(String(core.variable("g_named")), `(app::Square *) 0x${whole} (base at 0x${base})`);
    assert.deepEqual([core.evaluate("g_named->edge") + 39, core.variable("g_atomic") + 1n], [42, 13n]);
    assert.equal(core.variable("g_shared").toJs().other.other.cycle, core.variable("g_shared").toBigInt());
    assert.deepEqual(core.variable("g_named").fields(), ["sides", "tag", "edge"]);

    assert.equal(String(core.variable("g_overrun")), "<damaged: its length, 1002, is over its capacity, 2>");
    assert.match(
      String(core.variable("g_wild")),
      /^\[<unreadable: nothing is mapped at 0x7000>, \.\.\. \d{13} more\]$/,
    );
    assert.throws(() => [...core.variable("g_wild")], refusal("not-found", /unreadable/));
  });
}

for (const level of ["0", "2"]) {
  testWith(
    ["rustc", "gdb"],
    `Rust's enums and containers give their contents: opt-level=${level}`,
    async () => {
      using directory = temporaryDirectory();
      await output([
        "rustc",
        "-g",
        `-Copt-level=${level}`,
        "-o",
        `${directory.path}/kinds`,
        source("kinds.rs"),
      ]);
      const { core } = await crash(`${directory.path}/kinds`);
      const state = core.variable("STATE");
      assert.deepEqual(state.toJs(), {
        string: "héllo",
        text: "static",
        numbers: [1, -2, 3],
        slice: [4, 5],
        words: ["a", ""],
        some: 2n ** 64n - 1n,
        none: null,
        niche: "niche",
        no_niche: null,
        result: { Err: "bad" },
        shapes: ["Point", { Circle: 1.5 }, { Box: { width: 2, height: 3 } }, { Pair: [-1, 1] }],
        level: "High",
        tuple: [1, true, "λ"],
        links: { id: 1, next: { id: 2, next: null } },
        shared: -6,
        queue: [1, 2, 3],
        ages: new Map([["ann", 31]]),
        huge: 2n ** 100n,
        done: { Ok: {} },
        tree: new Map(Array.from({ length: 200 }, (_, key) => [key, 0 - key])),
        no_tree: new Map(),
        sorted: ["a", "b"],
        hashed: [7],
        shared_text: "counted",
        shared_slice: [8, 9],
        path: "/a/b",
      });
      assert.deepEqual(
        ["tuple.2", "shapes[2].width", 'ages["ann"]', "niche"].map((path) => String(state.get(path))),
        ["'λ'", "2", "31", 'Some("niche")'],
      );
      assert.deepEqual(state.get("links").list("next").map((link) => link.get("id").toJs()).toArray(), [
        1,
        2,
      ]);
      assert.throws(() => state.get("result.Ok"), refusal("not-found", /is Err, not Ok/));
    },
  );
}

testWith(
  ["rustc", "gdb"],
  "Rust's thread-locals go by their declared names, and wrappers by their contents",
  async () => {
    using directory = temporaryDirectory();
    const input = `use std::{cell::Cell, collections::BinaryHeap, ffi::CString, sync::atomic::AtomicI32};
    thread_local! { static DEPTH: Cell<u32> = const { Cell::new(7) }; }
    fn main() {
      DEPTH.with(|depth| depth.set(8));
      let owned = CString::new("text").unwrap();
      let (borrowed, heap, counter) = (owned.as_c_str(), BinaryHeap::from([5]), AtomicI32::new(-1));
      std::process::abort();
    }`;
    await output(["rustc", "--edition=2021", "-g", "-o", `${directory.path}/wrappers`, "-"], { input });
    const { core } = await crash(`${directory.path}/wrappers`);
    const main = core.threads()[0].stack().find(({ symbol }) => symbol?.name === "rust_out::main");
    assert.deepEqual(
      ["DEPTH", "owned", "borrowed", "heap", "counter"].map((name) => main.evaluate(name).toJs()),
      [8, "text", "text", [5], -1],
    );
  },
);

for (const level of ["0", "2"]) {
  testWith(["rustc", "gdb"], `a dyn pointer leads to the real type: opt-level=${level}`, async () => {
    using directory = temporaryDirectory();
    const input = `use std::{rc::Rc, sync::Arc};
    trait Shape { fn area(&self) -> f64; }
    struct Square { edge: f64 }
    #[repr(align(64))] struct Aligned { edge: u8 }
    impl Shape for Square { fn area(&self) -> f64 { self.edge } }
    impl Shape for Aligned { fn area(&self) -> f64 { self.edge as f64 } }
    type Held = (&'static dyn Shape, Box<dyn Shape + Send>, Rc<dyn Shape>, Arc<dyn Shape>, [&'static dyn Sync; 2]);
    #[no_mangle] static mut HELD: Option<Held> = None;
    fn main() {
      let held: Held = (
        &Square { edge: 1.5 }, Box::new(Square { edge: 2.5 }), Rc::new(Aligned { edge: 7 }),
        Arc::new(Square { edge: 3.5 }), [&1u32, &2.5f32],
      );
      unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(HELD), Some(held)) };
      std::process::abort();
    }`;
    const program = `${directory.path}/shapes`;
    await output(["rustc", "--edition=2021", "-g", `-Copt-level=${level}`, "-o", program, "-"], { input });
    const held = (await crash(program)).core.variable("HELD");
    assert.deepEqual([0, 1, 2, 3].map((index) => held.get(`${index}.edge`).toJs()), [1.5, 2.5, 7, 3.5]);
    assert.match(String(held.get("2")), /^\(rust_out::Aligned \*\) 0x\w+ -> {edge = 7}$/);
    // The vtables of u32 and f32 for a trait without methods are equal, so they may have been merged.
    assert.match(String(held.get("4[0]")), /^{\s*pointer = |^\(u32 \*\) .* -> 1$/);
    assert.match(String(held.get("4[1]")), /^{\s*pointer = |^\(f32 \*\) .* -> 2\.5$/);
  });
}

for (const compiler of [["g++"], ["clang++-19", "-stdlib=libc++", "-fstandalone-debug"]]) {
  testWith([compiler[0], "gdb"], `a length is checked against memory: ${compiler.join(" ")}`, async () => {
    using directory = temporaryDirectory();
    const input = `#include <cstdlib>
    #include <span>
    #include <string_view>
    #include <vector>
    std::vector<int> g_sound{1, 2, 3}, g_long{4};
    std::span<int, 2> g_fixed{g_sound.data(), 2};
    std::string_view g_text{"text", 1ul << 40};
    int main() {
      auto *words = reinterpret_cast<volatile unsigned long *>(&g_long);
      words[1] = words[0] + (1ul << 40);
      words[2] = words[0] + (1ul << 40);
      abort();
    }`;
    const program = `${directory.path}/lengths`;
    await output([...compiler, "-g", "-std=c++20", "-xc++", "-o", program, "-"], { input });
    const { core } = await crash(program);
    assert.deepEqual(["g_fixed", "g_long", "g_text"].map((name) => String(core.variable(name))), [
      "[1, 2]",
      `<damaged: its length, ${2 ** 38}, reaches memory that is not mapped>`,
      `<damaged: its length, ${2 ** 40}, reaches memory that is not mapped>`,
    ]);
  });
}

testWith(["rustc"], "a signed discriminant is listed with its sign", async () => {
  using directory = temporaryDirectory();
  const program = `${directory.path}/moves`;
  const input = `#[derive(Debug)] #[repr(i8)] enum Move { Back(u8) = -7, Ahead(u16) = 3 }
    fn main() { println!("{:?}", Move::Back(1)); }`;
  // RUSTC_BOOTSTRAP lets compilers before 1.66 take the feature.
  await output(["env", "RUSTC_BOOTSTRAP=1", "rustc", "-g", "-o", program, "-"], {
    input: `#![feature(arbitrary_enum_discriminant)]\n${input}`,
  });
  assert.match(await objscopeOutput(["type", program, "Move"]), /Back = -7\n[^]*Ahead = 3\n/);
});
