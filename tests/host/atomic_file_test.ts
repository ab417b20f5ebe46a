import assert from "node:assert/strict";
import { AtomicFile, writeFileAtomically } from "../../lib/host/atomic_file.ts";
import { refusal } from "../support/errors.ts";
import { temporaryDirectory } from "../support/run.ts";

Deno.test("an output file replaces the earlier one only when committed", () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/out`;
  writeFileAtomically(path, Uint8Array.of(1));
  {
    using abandoned = new AtomicFile(path);
    abandoned.write(Uint8Array.of(2));
  }
  assert.deepEqual([...Deno.readDirSync(directory.path)].map(({ name }) => name), ["out"]);
  assert.deepEqual([...Deno.readFileSync(path)], [1]);
  writeFileAtomically(path, Uint8Array.of(3));
  assert.deepEqual([...Deno.readFileSync(path)], [3]);
  assert.throws(
    () => writeFileAtomically(`${path}/below`, Uint8Array.of(4)),
    refusal("not-found", /out\/below/),
  );
});
