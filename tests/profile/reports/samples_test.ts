import assert from "node:assert/strict";
import { openProfile } from "../../../lib/mod.ts";
import { fixture } from "../../support/run.ts";

Deno.test("samples({ inline: true }) gives the inlined calls", () => {
  const profile = openProfile(fixture("profile/version-1.tar"));
  const framesWith = (options) => profile.samples(options).next().value.stack[0].frames;
  assert.deepEqual(framesWith({}), []);
  // In work.c, checksum calls mix on line 18, and the body of mix is line 13.
  assert.deepEqual(framesWith({ inline: true }).map(({ line }) => line), [13, 18]);
});
