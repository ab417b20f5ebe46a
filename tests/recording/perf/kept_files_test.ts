import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { memorySource } from "../../../lib/bytes/source.ts";
import { openProfile } from "../../../lib/open/profile.ts";
import { readRecording } from "../../../lib/recording/mod.ts";
import { inputOf } from "../../../lib/recording/stream/input.ts";
import { writeUnder } from "../../profile/support.ts";
import { fixture, temporaryDirectory } from "../../support/run.ts";

const RECORDING = fixture("record/kept-version-1.data");
const program = Deno.readFileSync(fixture("record/root/opt/jit"));

Deno.test("a stored recording gives its kept perf map, and knows its program by content on any machine", () => {
  const { kept } = readRecording(inputOf(memorySource(Deno.readFileSync(RECORDING)))).facts;
  assert.deepEqual(kept.identities.map(({ path, contentId }) => [path, contentId]), [
    ["/opt/jit", createHash("sha256").update(program).digest("hex").slice(0, 40)],
  ]);
  using root = temporaryDirectory();
  const mainWith = (bytes) => {
    writeUnder(root.path, "/opt/jit", bytes);
    const profile = openProfile(RECORDING, { root: root.path });
    const [{ symbol, trust }] = profile.report().rows;
    assert.deepEqual([symbol, trust], ["kept_function", "verified"]);
    const space = profile.process(profile.processes()[0].pid);
    return space.symbolize(space.mappings().find(({ path }) => path === "/opt/jit").start + 64n).trust;
  };
  assert.deepEqual([mainWith(program), mainWith(program.with(-1, 1))], ["verified", "mismatch"]);
});

Deno.test("a kept section of a later version is passed over, with a warning", () => {
  const bytes = Deno.readFileSync(RECORDING);
  bytes[Buffer.from(bytes).lastIndexOf("objscope\x01") + 8] = 2;
  const profile = openProfile(bytes, { root: fixture("record/root") });
  assert.ok(profile.report().samples > 0);
  assert.match(profile.warnings.join(), /version 2/);
});
