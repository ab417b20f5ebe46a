import assert from "node:assert/strict";
import { openProfile } from "../../lib/open/profile.ts";
import { countBy, perf } from "../profile/support.ts";
import { CORPUS, testWith } from "../support/needs.ts";
import { temporaryDirectory } from "../support/run.ts";

/** perf 6.1 cannot read these. The counts are those of the corpus's README. */
const NEWER = {
  "sleep.data": 7,
  "sleep.compressed.data": 8,
  "sleep.compressed2.pipe.data": 7,
  "fibo.compressed2.pipe.data": 547,
};

testWith(
  ["perf", `${CORPUS}/perf`],
  "each public recording has perf's samples for each event and thread",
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
      const text = await perf(empty.path, "script", "-f", "-i", path, "--no-itrace", "-G", "-F", "tid,event");
      const expected = [...text.matchAll(/^ *(-?\d+) +(\S+): *$/gm)];
      // Old pipes do not name their events, so each tool makes names up.
      const key = (tid, event) => profile.events.length > 1 ? `${tid} ${event}` : `${tid}`;
      const actual = countBy(profile.samples(), ({ tid, event }) => key(tid, event));
      assert.deepEqual(actual, countBy(expected, ([, tid, event]) => key(tid, event)), name);
      assert.deepEqual(
        [profile.report().samples, profile.why().samples],
        [expected.length, expected.length],
        name,
      );
    }
  },
);
