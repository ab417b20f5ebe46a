import assert from "node:assert/strict";
import { openDso, openElf } from "objscope";
import { splitId, tree } from "../../dso/tree.ts";
import { addressIn, built } from "../expected.ts";

const bytesOf = (name) => Deno.readFileSync(built(name));

/** The names at the first inlined address of /bin/program, and the verdicts on the files that it refers to. */
function probe(name, files, options) {
  using root = tree({ "/bin/program": bytesOf(name), ...files });
  const dso = openDso("/bin/program", { root: root.path, ...options });
  const names = dso.symbolize(addressIn(name, "middle")).frames.map((frame) => frame.function);
  const attempts = dso.debugSearch().attempts.filter(({ rule }) => /^(split|supp)/.test(rule));
  assert.ok(attempts.length > 0 && attempts.every(({ path }) => path.startsWith(`${root.path}/`)));
  const verdicts = attempts.filter(({ outcome }) => outcome !== "missing")
    .map(({ path, outcome }) => `${path.slice(root.path.length)} ${outcome}`);
  return { names, verdicts, warnings: dso.warnings.join("\n") };
}

Deno.test("dwz's file is found by build id, past a stale one at the path that is named", () => {
  const byId = `/usr/lib/debug/.build-id/${splitId(openElf(built("dwz.shared")).buildId)}.debug`;
  const { names, verdicts } = probe("dwz", {
    "/bin/dwz.shared": bytesOf("gcc-4"),
    [byId]: bytesOf("dwz.shared"),
  });
  assert.deepEqual(names, ["middle", "outer"]);
  assert.deepEqual(verdicts, ["/bin/dwz.shared wrong-build-id", `${byId} found`]);
});

Deno.test("without the supplementary file, inlined calls keep their lines and get no wrong name", () => {
  for (const name of ["dwz", "dwz-5"]) {
    const { names, warnings } = probe(name, {});
    assert.deepEqual(names, [null, "outer"]);
    assert.match(warnings, /its supplementary file dwz(-5)?\.shared was not found/);
  }
});

Deno.test("a .dwo is found in the compilation directory or a debug folder, and another build's is refused", () => {
  const good = bytesOf("split-gcc-5-main.dwo");
  assert.deepEqual(probe("split-gcc-5", { "/src/split-gcc-5-main.dwo": good }).names, ["middle", "outer"]);
  const files = {
    "/src/split-gcc-5-main.dwo": bytesOf("split-clang-5-main.dwo"),
    "/d/split-gcc-5-main.dwo": good,
  };
  assert.deepEqual(probe("split-gcc-5", files, { debugDirs: ["/d"] }), {
    names: ["middle", "outer"],
    verdicts: ["/src/split-gcc-5-main.dwo changed", "/d/split-gcc-5-main.dwo found"],
    warnings: "",
  });
});

Deno.test("a link to a .dwo does not lead out of the root, and the skeleton still gives lines", () => {
  const { names, warnings } = probe("split-gcc-5", {
    "/src/split-gcc-5-main.dwo": { link: built("split-gcc-5-main.dwo") },
  });
  assert.deepEqual(names, ["outer"]);
  assert.match(warnings, /no matching split file split-gcc-5-main\.dwo/);
});

Deno.test("a package is found under the binary's name", () => {
  const { names, verdicts } = probe("package-5", { "/bin/program.dwp": bytesOf("package-5.dwp") });
  assert.deepEqual([names, verdicts], [["middle", "outer"], ["/bin/program.dwp found"]]);
});
