import assert from "node:assert/strict";
import { openDso, toJson } from "objscope";
import { ByteWriter } from "../../lib/bytes/writer.ts";
import { internalsOf } from "../../lib/dso/dso.ts";
import { Locator } from "../../lib/dso/locator.ts";
import { LocationJsonWriter } from "../../lib/render/locations/json.ts";
import { LocationWriter } from "../../lib/render/locations/text.ts";
import { FrameTable } from "../../lib/symbol/frame_table.ts";
import { StringPool } from "../../lib/symbol/string_pool.ts";
import { SymbolIndex } from "../../lib/symbol/symbol_index.ts";
import { SymbolList } from "../../lib/symbol/symbol_list.ts";
import { addressIn, built, framesLikeLlvm, recordedFrames } from "../dwarf/expected.ts";
import { fixture, objscopeOutput } from "../support/run.ts";
import { appAddress, tree } from "./tree.ts";

/** A source of lines that is not DWARF: at every address, `leaf()` is inlined into `walk`. */
function madeUpLines() {
  const strings = new StringPool();
  const [leaf, walk, file] = ["_Z4leafv", "walk", "/src/walk.cc"].map((text) =>
    strings.add(new TextEncoder().encode(text), 0, text.length)
  );
  return {
    frames(addresses) {
      const table = new FrameTable(addresses.length, strings);
      const [inner, outer] = [table.add(file, 3, 9, 0), table.add(file, 20, 0, 0)];
      table.setFunction(inner, leaf, outer, 0);
      table.setFunction(outer, walk, -1, 0);
      table.innermost.fill(inner);
      return table;
    },
  };
}

Deno.test("records and printers take frames from any LineLookup", () => {
  const locations = new Locator({
    path: "walker",
    trust: "verified",
    scope: { options: {} },
    symbols: new SymbolIndex(new SymbolList().addNamed([{ name: "walk", address: 0x100n, size: 32 }])),
    symbolsIn: () => undefined,
    lines: madeUpLines(),
  }).locateMany(BigUint64Array.of(0x104n), {});
  const printed = (Writer) => {
    const output = new ByteWriter();
    new Writer(output, () => {}).write(locations);
    return new TextDecoder().decode(output.buffer.subarray(0, output.length));
  };
  assert.deepEqual(locations.at(0).frames, [
    { function: "leaf()", file: "/src/walk.cc", line: 3, column: 9 },
    { function: "walk", file: "/src/walk.cc", line: 20, column: null },
  ]);
  assert.equal(
    printed(LocationWriter),
    "0x104  walk+0x4  /src/walk.cc:20\n    inlined leaf()  /src/walk.cc:3:9\n",
  );
  assert.equal(printed(LocationJsonWriter), `${toJson(locations.at(0))}\n`);
});

Deno.test("codeAt() stops at the end of the segment, and a debug file has no code", () => {
  const app = openDso(fixture("dso/app-full"));
  const { address, fileOffset, fileSize } = app.elf.segments().find(({ type, flags }) =>
    type === "LOAD" && /[xXE]/.test(flags)
  );
  const end = Number(fileOffset) + fileSize;
  assert.deepEqual(
    [...internalsOf(app).codeAt(address + BigInt(fileSize - 3), 16)],
    [...Deno.readFileSync(fixture("dso/app-full")).subarray(end - 3, end)],
  );
  assert.equal(internalsOf(app).codeAt(1n << 40n, 16).length, 0);

  using root = tree({ "/alone.debug": "app.debug" });
  const debugOnly = internalsOf(openDso("/alone.debug", { root: root.path }));
  assert.equal(debugOnly.code, undefined);
  assert.equal(debugOnly.codeAt(appAddress("exported"), 16).length, 0);
  assert.ok(debugOnly.debugInfo.dwarf.unitAt(appAddress("exported")));
});

Deno.test("lineSearch() tells why a line has no code", () => {
  const dso = openDso(built("gcc-5"));
  // Line 9 of main.c is blank, and `outer` starts on line 10.
  assert.deepEqual(dso.lineSearch("main.c", 9), {
    matches: [],
    hasLineInfo: true,
    files: ["/src/main.c"],
    nextLine: 10,
  });
  assert.deepEqual(dso.lineSearch("absent.c", 9).files, []);
  assert.equal(dso.lineSearch("main.c", 7).matches[0].name, "complain");
  assert.equal(openDso(fixture("dso/stale")).lineSearch("app.c", 1).hasLineInfo, false);
});

Deno.test("after preload(), compressed DWARF gives llvm-symbolizer's frames", async () => {
  const dso = openDso(built("gcc-zlib"));
  await dso.preload();
  for (const { address, frames } of recordedFrames("gcc-zlib")) {
    assert.deepEqual(framesLikeLlvm(dso.symbolize(address)), frames);
  }
});

Deno.test("dwarfPackages and llvm-symbolizer --dwp name a package that is not beside the binary", async () => {
  using root = tree({
    "/program": Deno.readFileSync(built("package-5")),
    "/elsewhere/all.dwp": Deno.readFileSync(built("package-5.dwp")),
  });
  const address = addressIn("package-5", "middle");
  const namesWith = (dwarfPackages) =>
    openDso("/program", { root: root.path, dwarfPackages }).symbolize(address).frames.map((frame) =>
      frame.function
    );
  assert.deepEqual(namesWith([]), ["outer"]);
  assert.deepEqual(namesWith(["/elsewhere/all.dwp"]), ["middle", "outer"]);
  assert.throws(() => namesWith("/elsewhere/all.dwp"), { code: "usage" });
  const flags = [`--obj=${root.path}/program`, `--dwp=${root.path}/elsewhere/all.dwp`];
  assert.match(await objscopeOutput(["llvm-symbolizer", ...flags, String(address)]), /^middle\n/);
});
