import assert from "node:assert/strict";
import { openCore, openDecoder, openProfile } from "../../lib/mod.ts";
import { fixture } from "../support/run.ts";
import { coreBytes } from "./support.ts";

const SPACE =
  "name warnings mappings dsos symbolize symbolizeMany findSymbols findSymbol findLine readAddress";

/** Every name that a script can reach on a handle, apart from those that all objects have. */
function membersOf(handle) {
  const names = new Set();
  for (let each = handle; each !== Object.prototype; each = Object.getPrototypeOf(each)) {
    for (const name of Object.getOwnPropertyNames(each)) names.add(name);
  }
  return names.difference(new Set(["constructor", "toString", "toJSON"]));
}

Deno.test("spaces, cores, threads and decoders offer only their documented members", () => {
  const core = openCore(coreBytes("crash-x86_64.threads"));
  for (
    const [handle, members] of [
      [openProfile(fixture("profile/frames.data")).kernel(), SPACE],
      [core, `${SPACE} path machine pid command signal isTruncated threads`],
      [core.threads()[0], "id registers stack stackEnd"],
      [openDecoder(), "warnings decode dsosIn"],
    ]
  ) assert.deepEqual(membersOf(handle), new Set(members.split(" ")));
});
