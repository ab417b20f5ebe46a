import assert from "node:assert/strict";
import { openProfile } from "../../lib/mod.ts";
import { fixture } from "../support/run.ts";

for (const [files, root] of [["with", "profile/root"], ["without", "space"]]) {
  Deno.test(`a sample's frames have the link address and file offset of its space, ${files} the binaries`, () => {
    const profile = openProfile(fixture("profile/frames.data"), { root: fixture(root) });
    const spaces = new Map(profile.processes().map(({ pid }) => [pid, profile.process(pid)]));
    const callers = { linked: 0, inFile: 0 };
    for (const { pid, stack } of profile.samples()) {
      stack.forEach(({ address, dso, linkAddress, fileOffset }, depth) => {
        if (!dso?.startsWith("/opt/")) return;
        const expected = spaces.get(pid).symbolize(address, { returnAddress: depth > 0, symbolsOnly: true });
        assert.deepEqual([linkAddress, fileOffset], [expected.linkAddress, expected.fileOffset]);
        if (depth > 0 && linkAddress !== null) callers.linked++;
        if (depth > 0 && fileOffset !== null) callers.inFile++;
      });
    }
    assert.ok(callers.inFile > 0);
    assert.equal(callers.linked, files === "with" ? callers.inFile : 0);
  });
}
