import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { countBy, perf } from "../../profile/support.ts";
import { CORPUS, testWith } from "../../support/needs.ts";
import { temporaryDirectory } from "../../support/run.ts";

/** perf 6.1 cannot read these. The counts are those of the corpus's README. */
const NEWER = {
  "sleep.data": 7,
  "sleep.compressed.data": 8,
  "sleep.compressed2.pipe.data": 7,
  "fibo.compressed2.pipe.data": 547,
};

/** perf has no name for a kernel that the recording does not map. */
function perfName({ dso, reason }) {
  return dso === null || reason === "restricted-kallsyms" ? "[unknown]" : dso;
}

testWith(
  ["perf", `${CORPUS}/perf`],
  "each public recording has perf's samples for each event, thread and binary",
  async () => {
    using empty = temporaryDirectory();
    const files = [...Deno.readDirSync(`${CORPUS}/perf`)].filter(({ isDirectory }) => isDirectory).flatMap((
      folder,
    ) =>
      [...Deno.readDirSync(`${CORPUS}/perf/${folder.name}`)].filter(({ name }) => name !== "LICENSE.txt")
        .map(({ name }) => ({ name, path: `${CORPUS}/perf/${folder.name}/${name}` }))
    );
    assert.equal(files.length, 38);
    for (const { name, path } of files) {
      const profile = openProfile(path, { root: empty.path });
      if (name in NEWER) {
        assert.equal(profile.report().samples, NEWER[name], name);
        continue;
      }
      const flags = ["-f", "-i", path, "--symfs", empty.path, "--no-itrace", "-G", "-F", "tid,event,ip,dso"];
      const expected = [
        ...(await perf(empty.path, "script", ...flags)).matchAll(/^ *(-?\d+) +(\S+): +\w+ \((.*)\)$/gm),
      ];
      // Old pipes do not name their events, so each tool makes names up.
      const key = (tid, event, dso) => `${tid} ${profile.events.length > 1 ? event : ""} ${dso}`;
      const actual = countBy(
        profile.samples(),
        ({ tid, event, stack }) => key(tid, event, perfName(stack[0])),
      );
      assert.deepEqual(actual, countBy(expected, ([, tid, event, dso]) => key(tid, event, dso)), name);
      assert.deepEqual(
        [profile.report().samples, profile.why().samples],
        [expected.length, expected.length],
        name,
      );
    }
  },
);
