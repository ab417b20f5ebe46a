import assert from "node:assert/strict";
import fc from "fast-check";
import { hostAt } from "../../lib/host/host.ts";
import { DsoCache } from "../../lib/space/dso_cache.ts";
import { splitImageName } from "../../lib/space/image_names.ts";
import { Space } from "../../lib/space/space.ts";
import { SpaceState } from "../../lib/space/state.ts";
import { ROOT_OF_CORES as root } from "./support.ts";

const PATH = "/bin/crash-x86_64";
// From nm. lld put all four segments in the file's first page, a page apart in memory.
const [LEAF, MAIN, GREETING, WORKER_STACK] = [0x14d0n, 0x15b0n, 0x3700n, 0x3760n];

function newSpace() {
  const cache = new DsoCache({ root }, hostAt(root));
  return { space: new SpaceState("test", cache), image: cache.image({ kind: "user", path: PATH }) };
}

function load(space, image, bias, known = true) {
  ["r--", "r-x", "rw-", "rw-"].forEach((permissions, page) => {
    const start = bias + BigInt(page) * 0x1000n;
    space.map({
      start,
      end: start + 0x1000n,
      path: PATH,
      fileOffset: 0n,
      image,
      permissions: known ? permissions : undefined,
    });
  });
  space.map({ start: bias + 0x4000n, end: bias + 0x9000n, path: "", permissions: "rw-" });
}

const nameAt = (space, address) => new Space(space).symbolize(address, { symbolsOnly: true }).symbol?.name;

Deno.test("segments that share a page of the file each get the right addresses", () => {
  for (const known of [true, false]) {
    const { space, image } = newSpace();
    load(space, image, 0x10000n, known);
    const addresses = [LEAF, GREETING, WORKER_STACK + 0xfffn, 0x5000n].map((address) => address + 0x10000n);
    const locations = new Space(space).symbolizeMany(addresses);
    assert.deepEqual(locations.map((each) => each.symbol?.name), [
      "leaf",
      "greeting",
      "worker_stack",
      undefined,
    ]);
    assert.deepEqual(locations, addresses.map((address) => new Space(space).symbolize(address)));
    assert.deepEqual([locations[0].linkAddress, locations[0].fileOffset], [LEAF, 0x4d0n]);
    assert.deepEqual(new Space(space).findSymbols("greeting").map(({ address }) => address), [
      0x10000n + GREETING,
    ]);
  }
});

Deno.test("a binary loaded twice has each symbol twice, and one mapped as data has none", () => {
  const { space, image } = newSpace();
  load(space, image, 0x10000n);
  load(space, image, 0x20000n);
  space.map({ start: 0x80000n, end: 0x82000n, path: PATH, fileOffset: 0n, permissions: "r--", image });
  assert.deepEqual(new Space(space).findSymbols("leaf").map(({ address }) => address), [
    0x10000n + LEAF,
    0x20000n + LEAF,
  ]);
  assert.equal(nameAt(space, 0x804d0n), "leaf");
});

Deno.test("unmapping a part, forking and exec keep each bias", () => {
  for (const placement of [{ fileOffset: 0n, permissions: "r-x" }, { bias: 0x10000n }]) {
    const { space, image } = newSpace();
    space.map({ start: 0x11000n, end: 0x12000n, path: PATH, image, ...placement });
    const child = space.fork("child");
    assert.equal(child.areas, space.areas);
    child.unmap(0x11400n, 0x11500n);
    assert.notEqual(child.areas, space.areas);
    assert.deepEqual([LEAF, MAIN].map((at) => nameAt(child, at + 0x10000n)), [undefined, "main"]);
    assert.equal(new Space(child).symbolize(0x10000n + LEAF).reason, "unmapped");
    assert.deepEqual([
      new Space(child).findSymbol("leaf"),
      new Space(child.fork("")).findSymbol("main").address,
    ], [
      undefined,
      0x10000n + MAIN,
    ]);
    child.clear();
    assert.deepEqual([new Space(child).mappings(), nameAt(space, 0x10000n + LEAF)], [[], "leaf"]);
  }
});

Deno.test("mappings agree with a model that keeps each address", () => {
  const step = fc.tuple(fc.constantFrom("map", "unmap", "fork"), fc.nat(30), fc.nat(12), fc.nat(99));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
      const states = [{ space: newSpace().space, model: [] }];
      for (const [action, start, length, offset] of steps) {
        const { space, model } = states[offset % states.length];
        const [from, to] = [BigInt(start), BigInt(start + length)];
        if (action === "fork") states.push({ space: space.fork(""), model: [...model] });
        else if (action === "unmap") space.unmap(from, to);
        else space.map({ start: from, end: to, path: "", fileOffset: BigInt(offset) });
        for (let at = 0; at < length && action !== "fork"; at++) {
          model[start + at] = action === "map" ? BigInt(offset + at) : null;
        }
      }
      for (const { space, model } of states) {
        for (let at = 0; at < 44; at++) {
          assert.equal(new Space(space).symbolize(at).fileOffset, model[at] ?? null);
        }
      }
    }),
    { seed: 1 },
  );
});

Deno.test("DSO!NAME leaves operators and globs whole", () => {
  assert.deepEqual(splitImageName("lib a.so!A::operator!="), { dso: "lib a.so", name: "A::operator!=" });
  for (const name of ["A::operator!=", "operator !", "str[!c]*"]) {
    assert.deepEqual(splitImageName(name), { name });
  }
});
