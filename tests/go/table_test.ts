import assert from "node:assert/strict";
import { uncompressed } from "../../lib/bytes/compress/compressed_file.ts";
import { sourceOf } from "../../lib/host/file.ts";
import { openDecoder, openDso, openElf } from "../../lib/mod.ts";
import { fixture, objscope } from "../support/run.ts";

const linesOf = (path) => Deno.readTextFileSync(path).trim().split("\n");
const frameText = ({ function: name, file, line }) => `${name} ${file} ${line}`;

function bytesOf(path) {
  const source = uncompressed(sourceOf(`${path}.xz`));
  return source.read(0, source.size).slice();
}

// Go 1.18 and 1.19 have a third layout, which the comparison in tests/peers/go covers.
for (const release of ["1.16", "1.26"]) {
  const path = fixture(`go/calls-go${release}`);
  const [returnAddress, ...callers] = linesOf(`${path}.callers`);
  const bytes = bytesOf(path);
  // e_shoff, and e_shentsize with the two fields after it.
  const files = { "": bytes, ", without section headers": bytes.slice().fill(0, 40, 48).fill(0, 58, 64) };

  for (const [variant, file] of Object.entries(files)) {
    Deno.test(`Go ${release}${variant}: lines are go tool addr2line's, and inlined calls the runtime's`, () => {
      const dso = openDso(file);
      for (
        const row of linesOf(`${path}.addr2line`).filter((row) => !row.endsWith(":-1") && !row.endsWith(":0"))
      ) {
        const [address] = row.split(" ");
        const { symbol, frames: [innermost] } = dso.symbolize(address);
        assert.equal(`${address} ${symbol?.name} ${innermost?.file}:${innermost?.line}`, row);
      }
      assert.deepEqual(
        dso.symbolize(BigInt(returnAddress), { returnAddress: true }).frames.map(frameText),
        callers,
      );
      assert.deepEqual([dso.type, dso.debugSearch().reason, dso.warnings], ["gopclntab", null, []]);
    });
  }

  Deno.test(`Go ${release}: a line and a function are found by name`, () => {
    const dso = openDso(bytes);
    const call = BigInt(returnAddress) - 1n;
    const holdsCall = ({ address, end }) => address <= call && call < end;
    assert.ok(dso.findLine("calls.go", Number(callers[0].split(" ").at(-1))).some(holdsCall));
    assert.ok(holdsCall(dso.findSymbol("main.main")));
  });

  Deno.test(`Go ${release}: a panic's frames are found, also behind a log's prefix, and not in another build`, () => {
    const decode = (target, prefix = "") => {
      const decoder = openDecoder({ target });
      return linesOf(`${path}.panic`).flatMap((line) => decoder.decode(`${prefix}${line}\r\n`));
    };
    const [fault, caller] = decode(openDso(bytes), "Jan 02 03:04:05 db-1 app[41]: ");
    const interrupted = BigInt(/pc=(\w+)/.exec(linesOf(`${path}.panic`)[1])[1]);
    assert.deepEqual([fault.format, fault.isReturnAddress, fault.locations[0].address], [
      "go",
      false,
      interrupted,
    ]);
    assert.deepEqual(caller.locations[0].frames.map(frameText), callers);
    const other = openDso(fixture(`go/calls-go${release === "1.16" ? "1.26" : "1.16"}.xz`));
    assert.match(
      decode(other).map(({ problem }) => problem).join(),
      /does not have calls\.go:\d+ at main\..*another build/,
    );
  });
}

Deno.test("a Go panic without its program is counted as not decoded", async () => {
  const { stderr } = await objscope(["decode", fixture("go/calls-go1.26.panic")]);
  assert.match(stderr, /^objscope: warning: 2 lines look like frames and were not decoded.*-e\n$/);
});

Deno.test("a table of an older Go, or a damaged one, gives a warning and no names", () => {
  const bytes = bytesOf(fixture("go/calls-go1.16"));
  const { fileOffset } = openElf(bytes).section(".gopclntab");
  const { entry } = openElf(bytes).header;
  // The magic number's low byte, and the top byte of the number of functions.
  for (const [at, value, cause] of [[0, 0xfb, /older than Go 1\.16/], [15, 1, /damaged header/]]) {
    const dso = openDso(bytes.with(Number(fileOffset) + at, value));
    assert.equal(dso.symbolize(entry).reason, "no-debug-file");
    assert.match(dso.warnings.join(), cause);
  }
});

Deno.test("a Go program's build id is found in its first page alone, which is what a core holds", () => {
  const page = bytesOf(fixture("go/calls-go1.26")).slice(0, 4096).fill(0, 40, 48).fill(0, 58, 64);
  // From readelf -n of the whole file.
  assert.equal(openElf(page).buildId, "0b9d2ec3d366eba0117364df7d88ea44c12fa430");
  assert.equal(openElf(page.fill(0x90, 0xfdc)).buildId, null);
});
