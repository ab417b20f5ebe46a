import assert from "node:assert/strict";
import { judgeTrust, refusalOf } from "../../lib/dso/trust.ts";

const CHECKED = { search: "found", areFilesChecked: true };
const UNCHECKED = { search: "found", areFilesChecked: false };
const AT_PATH = { ...UNCHECKED, followsFileAtPath: true };

/** Each row is a situation, its evidence, the verdict, and words that the reason must have. */
const VERDICTS = [
  ["nothing is known", {}, "unverified", "nothing to check"],
  ["files with the wanted build id", CHECKED, "verified", "code in question"],
  ["a file at the path, with no identity", AT_PATH, "unverified", "nothing to check"],
  ["a debug file without its binary", { ...CHECKED, isLayoutInferred: true }, "unverified", "inferred"],
  ["no file", { search: "missing" }, "unverified", "no file"],
  ["only files of another build", { search: "refused" }, "mismatch", "another build"],

  ["a build id noted at mmap", { ...CHECKED, isConfirmedByRecording: true }, "verified", "code in question"],
  ["a build id read as perf ended", { ...CHECKED, isConfirmedByRecording: false }, "unverified", "recording"],
  ["an unchanged inode", { ...AT_PATH, isConfirmedByRecording: true }, "verified", "inode"],
  [
    "a JIT map of the process's time",
    { ...UNCHECKED, isOwnJitMap: true },
    "verified",
    "while the process ran",
  ],
  ["a copied recording", { ...AT_PATH, isConfirmedByRecording: false }, "unverified", "recording"],
  [
    "an unchanged inode, but an unchecked debug file",
    { ...UNCHECKED, isConfirmedByRecording: true },
    "unverified",
    "nothing to check",
  ],
  [
    "a recorded build id that no file has",
    { search: "refused", isConfirmedByRecording: true },
    "mismatch",
    "another build",
  ],
  [
    "the same, with the id in doubt",
    { search: "refused", isConfirmedByRecording: false },
    "mismatch",
    "another build",
  ],

  [
    "packed as verified",
    { ...AT_PATH, isConfirmedByRecording: false, packedTrust: "verified" },
    "verified",
    "packed",
  ],
  ["packed as unverified", { ...CHECKED, packedTrust: "unverified" }, "unverified", "packed"],
  ["left out of a pack as a mismatch", { search: "missing", packedTrust: "mismatch" }, "mismatch", "packed"],

  ["the right vmlinux at an assumed slide", { ...CHECKED, slide: "assumed" }, "unverified", "slide"],
  ["the same in a pack", { ...CHECKED, packedTrust: "verified", slide: "assumed" }, "unverified", "slide"],
  ["a vmlinux placed by a saved kallsyms", { ...CHECKED, slide: "kallsyms" }, "unverified", "another boot"],
  [
    "a vmlinux placed by the running kernel",
    { ...UNCHECKED, slide: "kallsyms", isRunningKernel: true },
    "verified",
    "running",
  ],
  ["the running kernel's kallsyms", { ...UNCHECKED, isRunningKernel: true }, "verified", "running"],
  ["a saved kallsyms", { ...UNCHECKED, isRunningKernel: false }, "unverified", "nothing to check"],

  ["a report with the file's build id", { reportedBuildId: "same" }, "verified", "report's build id"],
  ["a report with another", { ...CHECKED, reportedBuildId: "different" }, "mismatch", "another build id"],
  ["a report with none", { ...CHECKED, reportedBuildId: "absent" }, "unverified", "no build id"],
];

const REFUSALS = [
  [{ differsFromCore: true }, "not those in the core"],
  [{ differsFromCore: true, wasDeleted: true }, "not those in the core"],
  [{ differsFromCore: false, wasDeleted: true }, "deleted"],
  [{ isNotMappedFile: true }, "takes CAP_SYS_ADMIN"],
  [{ hasOtherBytesThanCore: true }, "bytes are not those in the core"],
  [{ isNewerThanCore: true }, "after the core"],
  [{ isOlderThanProcess: true }, "earlier process"],
  [{ isNewerThanProcess: true }, "later process"],
  [{ isOnOtherDevice: true, changedSinceMapped: true }, "container"],
  [{ changedSinceMapped: true }, "since it ran"],
  [{ replacedWhileRecording: true, isMissingFromPack: true }, "during the recording"],
  [{ hasSeveralBuildIds: true }, "several files"],
  [{ isMissingFromPack: true }, "pack does not hold"],
  [
    { otherMachine: { ofFile: "EM_ARM", ofRecording: "EM_386" } },
    "for EM_ARM, and the recording is of EM_386",
  ],
];

Deno.test("each kind of evidence gives its verdict and reason", () => {
  for (const [situation, evidence, expected, words] of VERDICTS) {
    const { trust, reason } = judgeTrust(evidence);
    assert.equal(trust, expected, situation);
    assert.ok(reason.includes(words), `${situation}: ${reason}`);
  }
});

Deno.test("a fact against the file at the path refuses it, whatever speaks for it", () => {
  for (const [evidence, words] of REFUSALS) {
    assert.ok(refusalOf(evidence).includes(words), words);
    for (const [situation, other] of VERDICTS) {
      assert.equal(judgeTrust({ ...other, ...evidence }).trust, "mismatch", `${situation}, ${words}`);
    }
  }
  assert.equal(refusalOf({ differsFromCore: false, wasDeleted: false, isMissingFromPack: false }), undefined);
});
