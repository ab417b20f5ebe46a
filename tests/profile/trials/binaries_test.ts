// Trials that invite a wrong name. Each runs its own copy of a program whose busy function is `ran`, and a file in
// which that function is `never` then takes the copy's place. One recording holds all the trials of a recorder.
import assert from "node:assert/strict";
import { openProfile } from "../../../lib/open/profile.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, output, temporaryDirectory } from "../../support/run.ts";
import { HANG_SECONDS } from "../../support/wait.ts";

const NEEDS = ["root", "gcc", "unshare", "perf"];
const BUILD_IDS = ["sha1", "none"];

/** Shell commands by which the file $2 replaces the program $1. */
const CHANGES = {
  moved: "cp $2 $1.new; mv $1.new $1",
  "moved with its times": "cp -p $2 $1.new; mv $1.new $1",
  "made anew": "rm $1; cp $2 $1",
  overwritten: "cp $2 $1",
  "overwritten with its times": "cp -p $2 $1",
};

const TRIALS = BUILD_IDS.flatMap((id) => [
  { id, change: "unchanged" },
  { id, change: "in a mount namespace", when: "during" },
  ...Object.keys(CHANGES).flatMap((change) => ["during", "after"].map((when) => ({ id, change, when }))),
]).map((trial, index) => ({ ...trial, path: `${index}/program`, label: Object.values(trial).join(", ") }));

function changeOf({ id, change, path }) {
  return CHANGES[change] ? `set -- ${path} never-${id}; ${CHANGES[change]}` : "";
}

function runOf(trial) {
  const { id, change, when, path } = trial;
  if (change !== "in a mount namespace") return `${path} 12; ${when === "during" ? changeOf(trial) : ""}`;
  return `unshare -m sh -c 'mount -t tmpfs none $(dirname ${path}); cp ran-${id} ${path}; ${path} 12'`;
}

/** Records the trials, makes the later changes, and gives each trial's outcome in the recording and in copies. */
async function outcomesOf(recorder, afterScript = "") {
  using folder = temporaryDirectory();
  const shell = (...lines) =>
    output(["sh", "-ec", lines.flat().join("\n")], {
      cwd: folder.path,
      env: { HOME: folder.path, PERF_BUILDID_DIR: "" },
    });
  Deno.writeTextFileSync(`${folder.path}/run.sh`, [...TRIALS.map(runOf), afterScript].join("\n"));
  await shell(
    BUILD_IDS.flatMap((id) =>
      ["ran", "never"].map((name) =>
        `gcc -DNAME=${name} -Wl,--build-id=${id} -pthread ${fixture("record/spin.c")} -o ${name}-${id}`
      )
    ),
    "touch -d yesterday never-*",
    TRIALS.map(({ id, change, path }) =>
      `mkdir $(dirname ${path}); cp ${change.includes("namespace") ? "never" : "ran"}-${id} ${path}`
    ),
    // An earlier recording of the host's own file would have put it in the cache.
    "perf buildid-cache -a 1/program",
    `${recorder} -e cpu-clock:u -F 2000 -o perf.data -- sh -e run.sh`,
    "sleep 0.1; cp perf.data copy.data; cp -p perf.data dated.data",
    TRIALS.filter(({ when }) => when === "after").map(changeOf),
  );
  const open = (name) => openProfile(`${folder.path}/${name}`, { buildIdCache: `${folder.path}/.debug` });
  open("perf.data").pack(`${folder.path}/pack.tar`);
  return Object.fromEntries(["perf.data", "copy.data", "dated.data", "pack.tar"].map((name) => {
    const profile = open(name);
    const { rows } = profile.report();
    const doubted = profile.latestDoubts.find(({ kind }) => kind === "unverified")?.dsos ?? [];
    return [
      name,
      TRIALS.map((trial) => {
        const dso = `${folder.path}/${trial.path}`;
        const own = rows.filter((row) => row.dso === dso);
        assert.ok(own.length > 0, `${trial.label} has no samples`);
        const { symbol = null, trust } = own.find(({ symbol }) => symbol === "ran" || symbol === "never") ??
          own[0];
        return { ...trial, symbol, trust, isWarnedOf: doubted.includes(dso) };
      }),
    ];
  }));
}

const labelsOf = (outcomes, test) => outcomes.filter(test).map(({ label }) => label);

testWith(
  NEEDS,
  "no trial gives a wrong name from objscope record, and what it saw in time keeps its names",
  async () => {
    // The command ends only once the recorder has its copies of both programs.
    const wait = `for try in $(seq ${HANG_SECONDS * 10}); do
    [ -n "$(find .debug -name elf -path '*/0/*')" ] && [ -n "$(ls .debug/.content-id)" ] && break; sleep 0.1; done`;
    for (const [name, outcomes] of Object.entries(await outcomesOf(`${OBJSCOPE.join(" ")} record`, wait))) {
      assert.deepEqual(labelsOf(outcomes, ({ symbol }) => symbol === "never"), [], name);
      const isLost = ({ symbol, trust }) => symbol !== "ran" || trust !== "verified";
      assert.deepEqual(
        labelsOf(outcomes, (each) => (each.when !== "during" || each.id === "sha1") && isLost(each)),
        [],
        name,
      );
    }
  },
);

testWith(
  NEEDS,
  "plain perf gives a wrong name only where the files cannot decide, and then with a warning",
  async () => {
    const all = await outcomesOf("perf record -q --no-bpf-event");
    const isWrong = ({ symbol }) => symbol === "never";
    for (const [name, outcomes] of Object.entries(all)) {
      assert.deepEqual(
        labelsOf(outcomes, (each) => isWrong(each) && (each.trust === "verified" || !each.isWarnedOf)),
        [],
        name,
      );
      assert.equal(outcomes.find(({ label }) => label === "none, unchanged").symbol, "ran", name);
    }
    // perf's own link moves the change time, which hides `cp -p`. A copy of the recording has lost its start time.
    const isUndecidable = ({ id, change, when }) =>
      id === "sha1" && change === "overwritten with its times" && when === "during";
    assert.deepEqual(labelsOf(all["perf.data"], (each) => isWrong(each) && !isUndecidable(each)), []);
    assert.deepEqual(
      labelsOf(
        all["copy.data"],
        (each) => isWrong(each) && !(each.when === "during" && /^overwritten|anew/.test(each.change)),
      ),
      [],
    );
    assert.deepEqual(
      labelsOf(all["perf.data"], ({ change, trust }) => change === "unchanged" && trust === "mismatch"),
      [],
    );
  },
);

testWith(NEEDS, "ordinary recordings by plain perf raise no doubt", async () => {
  using folder = temporaryDirectory();
  const record = "perf record -q --no-bpf-event -e cpu-clock";
  // A program from an archive is older than its inode, like one that `cp -p` has overwritten.
  const script = `gcc -pthread ${
    fixture("record/spin.c")
  } -o linked; cp linked built; gcc -DNAME=other -pthread ${fixture("record/spin.c")} -o unpacked
    touch -d yesterday unpacked
    ${record} -o wrapped.data -- sh -c './built 20; ls -lR /usr/include >/dev/null'
    ${record} -o unpacked.data -- ./unpacked 20
    ${record} -o - -- ./built 20 >piped.data`;
  await output(["sh", "-ec", script], { cwd: folder.path, env: { HOME: folder.path, PERF_BUILDID_DIR: "" } });
  for (const name of ["wrapped", "unpacked", "piped"]) {
    assert.deepEqual(
      openProfile(`${folder.path}/${name}.data`, { buildIdCache: `${folder.path}/.debug` }).doubts(),
      [],
      name,
    );
  }
});

testWith(
  NEEDS,
  "a recorded cp -p from a newer file is doubted, although the file's times hide it",
  async () => {
    using folder = temporaryDirectory();
    const script = `for name in ran never; do gcc -pthread -DNAME=$name ${
      fixture("record/spin.c")
    } -o $name; done
    perf record -q --no-bpf-event -e cpu-clock:u -o perf.data -- sh -c './ran 20; cp -p never ran'`;
    await output(["sh", "-ec", script], {
      cwd: folder.path,
      env: { HOME: folder.path, PERF_BUILDID_DIR: "" },
    });
    const profile = openProfile(`${folder.path}/perf.data`, { buildIdCache: `${folder.path}/.debug` });
    assert.deepEqual(profile.doubts().map(({ dsos }) => dsos), [[`${folder.path}/ran`]]);
  },
);

testWith(NEEDS, "an overwrite with a later build's times is doubted, whichever program does it", async () => {
  using folder = temporaryDirectory();
  const script = `for name in ran never; do gcc -pthread -DNAME=$name ${
    fixture("record/spin.c")
  } -o $name; [ $name = never ] || sleep 1.2; done
    cp /bin/cp deploy
    perf record -q --no-bpf-event -e cpu-clock:u -o perf.data -- sh -c './ran 20; ./deploy -p never ran'`;
  await output(["sh", "-ec", script], { cwd: folder.path, env: { HOME: folder.path, PERF_BUILDID_DIR: "" } });
  const profile = openProfile(`${folder.path}/perf.data`, { buildIdCache: `${folder.path}/.debug` });
  assert.ok(profile.doubts().some(({ dsos }) => dsos.includes(`${folder.path}/ran`)));
});
