import assert from "node:assert/strict";
import { diffAbi, openElf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, objscope, output, run, temporaryDirectory } from "../../support/run.ts";

const build = async (
  compiler,
  source,
  path,
  ...flags
) => (await output([
  compiler,
  "-g",
  "-O2",
  "-shared",
  "-fPIC",
  ...flags,
  fixture(`abi/${source}`),
  "-o",
  path,
]),
  path);

/** By the fixtures' sources: what each macro changes, as `kind: name: detail: path`. */
const CHANGES = {
  "library.c": {
    TYPEDEF_TARGET: /^signature-changed: area: its result is still count_t, .* from int to long/,
    ENUM_INSERT:
      /^enumerator-changed: enum colour: GREEN changed from 1 to 2: area,parameter shape,shape::colour$/,
    ENUM_REMOVE: /^enumerator-changed: enum colour: BLUE \(2\) was removed/,
    MEMBER_SWAP: /^layout-changed: struct point: member x moved from offset 0 to offset 4: .*shape::corner$/,
    MEMBER_TYPE: /^layout-changed: struct point: member x changed from int to float/,
    MEMBER_APPEND: /^layout-changed: struct point: its size changed from 8 to 12/,
    BITFIELD: /^layout-changed: struct shape: member high moved from .*bit 3, width 5 to .*bit 4, width 4/,
    ARRAY_LENGTH: /^layout-changed: struct shape: member bytes changed from char ?\[8\] to char ?\[16\]/,
    CALLBACK: /^layout-changed: struct shape: member draw changed from .*\(int\) to .*\(double\)/,
    VARIABLE_SIZE: /^symbol-changed: table: its size changed from 16 to 32/,
    VARIABLE_TYPE: /^variable-changed: level: its type changed from int to float/,
    PARAMETER_ADD: /^signature-changed: scale: its parameters changed from \(int\) to \(int, int\)/,
    PARAMETER_TYPE: /^signature-changed: scale: parameter by changed from int to long/,
    RESULT: /^signature-changed: scale: its result changed from int to double/,
    REMOVE: /^symbol-removed: scale:/,
    OK_ENUM_APPEND: /^enumerator-added: enum colour: BLACK \(3\)/,
    OK_MEMBER_RENAME: /^member-renamed: struct point: member x is now called across/,
    OK_ADD: /^symbol-added: fresh:/,
    OK_UNREACHABLE: null,
    OK_TYPEDEF_RENAME: null,
    OK_BODY: null,
  },
  "classes.cc": {
    VIRTUAL_INSERT: /^vtable-changed: .*app::Base: virtual first\(\) moved from slot 2 to 3/,
    VIRTUAL_SWAP: /^vtable-changed: .*app::Base: virtual second\(\) moved from slot 3 to 2/,
    VIRTUAL_APPEND: /^vtable-changed: .*app::Widget: virtual last\(\), in slot 4, was added/,
    TEMPLATE_MEMBER:
      /^layout-changed: .*app::Box<char>: member value moved .*app::Widget::first\(\),this,app::Widget::box$/,
    BASE_ADD: /^layout-changed: .*app::Widget: its bases changed/,
    OK_METHOD_ADD: /^symbol-added: app::Widget::plain\(\):/,
  },
};

for (const [source, compiler] of [["library.c", "gcc"], ["classes.cc", "g++"]]) {
  testWith([compiler, "abidiff"], `each change to ${source} is found, with abidiff's verdict`, async () => {
    using folder = temporaryDirectory();
    const old = await build(compiler, source, `${folder.path}/old.so`);
    for (const [macro, expected] of Object.entries(CHANGES[source])) {
      const path = await build(compiler, source, `${folder.path}/${macro}.so`, `-D${macro}`);
      const { breaks, changes } = diffAbi(old, path);
      const lines = changes.map(({ kind, name, detail, path }) => `${kind}: ${name}: ${detail}: ${path}`);
      assert.ok(
        expected ? lines.some((line) => expected.test(line)) : lines.length === 0,
        `${macro}:\n${lines.join("\n")}`,
      );
      assert.equal(breaks, !macro.startsWith("OK_"), macro);
      const peer = await run(["abidiff", "--no-added-syms", old, path]);
      assert.equal(breaks, (peer.code & 4) !== 0, `${macro}: ${peer.stdout}`);
    }
  });

  testWith([compiler, "clang-19"], `${source} has one ABI, whichever compiler builds it`, async () => {
    using folder = temporaryDirectory();
    const old = await build(compiler, source, `${folder.path}/old.so`, "-O0", "-gdwarf-4");
    const { changes, typesCompared } = diffAbi(old, await build("clang-19", source, `${folder.path}/new.so`));
    assert.deepEqual(changes.filter(({ breaks }) => breaks), []);
    assert.ok(typesCompared >= 4);
  });
}

testWith(["gcc", "abidiff"], "a symbol may gain a version, but not lose or change one", async () => {
  using folder = temporaryDirectory();
  const versioned = (name, script) => {
    Deno.writeTextFileSync(`${folder.path}/${name}.map`, script);
    return build(
      "gcc",
      "library.c",
      `${folder.path}/${name}.so`,
      `-Wl,--version-script=${folder.path}/${name}.map`,
    );
  };
  const none = await build("gcc", "library.c", `${folder.path}/none.so`);
  const one = await versioned("one", "V1 { global: *; };");
  const moved = await versioned("moved", "V1 { global: *; }; V2 { global: scale; } V1;");
  const broken = (old, path) =>
    diffAbi(old, path).changes.filter(({ breaks }) => breaks).map(({ kind, name }) => `${kind} ${name}`);
  assert.deepEqual(broken(none, one), []);
  assert.deepEqual(broken(one, moved), ["symbol-reversioned scale"]);
  assert.equal((await run(["abidiff", one, moved])).code & 8, 8);
  assert.ok(broken(one, none).includes("version-removed V1"));
  assert.deepEqual(openElf(moved).versionDefinitions().at(-1), {
    version: "V2",
    parents: ["V1"],
    symbols: ["scale"],
  });
});

testWith(
  ["gcc", "objcopy"],
  "abi exits 1 on a break, finds debug files, and says when it has none",
  async () => {
    using folder = temporaryDirectory();
    const options = { cwd: folder.path };
    await build("gcc", "library.c", `${folder.path}/old.so`);
    await build("gcc", "library.c", `${folder.path}/new.so`, "-DMEMBER_SWAP");
    await output([
      "sh",
      "-ec",
      `objcopy --only-keep-debug new.so new.debug; objcopy -S new.so bare.so
    objcopy -S --add-gnu-debuglink=new.debug new.so; mkdir include; touch include/other.h`,
    ], options);
    const abi = (...args) => objscope(["abi", "--diff", "old.so", ...args], options);
    const linked = await abi("new.so");
    assert.equal(linked.code, 1);
    assert.match(
      linked.stdout,
      /^breaks +struct point\n.*\n.*\n +reached by area -> parameter shape -> shape::corner\n/,
    );
    const bare = await abi("bare.so", "--json");
    assert.deepEqual([bare.code, JSON.parse(bare.stdout).changes], [0, []]);
    assert.match(bare.stderr, /only symbols were compared, since no DWARF .* bare\.so\n/);
    assert.equal((await abi("new.so", "--headers", "include")).code, 0);
    assert.match((await abi("new.so", "--headers", "inculde")).stderr, /inculde: no such file/i);
    assert.equal((await abi("new.so", "--headers", fixture("abi/library.c"))).code, 1);
  },
);

testWith(
  ["gcc", "readelf"],
  "needed versions are readelf's, and --max-glibc names what is too new",
  async () => {
    using folder = temporaryDirectory();
    const path = `${folder.path}/program`;
    await output([
      "gcc",
      "-pie",
      "-DTABLE_BYTES=8",
      "-Wl,-z,pack-relative-relocs",
      fixture("examples/greet.c"),
      "-o",
      path,
    ]);
    const listed = [...(await output(["readelf", "-V", path])).matchAll(/Name: (\S+) +Flags/g)].map((
      [, name],
    ) => name);
    const { versionNeeds } = JSON.parse((await objscope(["elf", "--versions", "--json", path])).stdout);
    assert.deepEqual(versionNeeds.map(({ version }) => version), listed);
    // By glibc's NEWS: DT_RELR came with 2.36, and a new __libc_start_main with 2.34.
    const old = await objscope(["abi", path, "--max-glibc", "2.9"]);
    assert.equal(old.code, 1);
    assert.match(old.stdout, /^GLIBC_2\.34 +libc\.so\.6 +__libc_start_main$/m);
    assert.doesNotMatch(old.stdout, /GLIBC_2\.2\.5/);
    const nearly = await objscope(["abi", path, "--max-glibc", "2.35", "--json"]);
    assert.deepEqual(JSON.parse(nearly.stdout).tooNew.map(({ version }) => version), ["GLIBC_ABI_DT_RELR"]);
    assert.equal((await objscope(["abi", path, "--max-glibc", "2.36"])).code, 0);
  },
);
