/**
 * The one place that decides whether a binary's names belong to the code that ran. Searches, recordings, cores,
 * processes, kernels and pasted reports only gather facts, as `Evidence`; `judgeTrust` weighs them.
 *
 * To use a new fact, add a field to `Evidence` and a row to `RULES`.
 */
import type { Trust } from "./location.ts";

/**
 * Facts against the file that is now at a binary's path. They are weighed before the search, by `refusalOf`.
 * The search then skips that file, unless it has a build id by which to check it.
 */
export interface PathEvidence {
  /** A core holds the binary's program headers, and the file's differ. */
  readonly differsFromCore?: boolean;
  /** A core holds some of the binary's read-only bytes, and the file's differ. */
  readonly hasOtherBytesThanCore?: boolean;
  /** The file changed after a core was written, and the core has no build id for it. */
  readonly isNewerThanCore?: boolean;
  /** A JIT map was last written before its process began. */
  readonly isOlderThanProcess?: boolean;
  /** A JIT map was written after its process had ended. */
  readonly isNewerThanProcess?: boolean;
  /** The mapped file was on another device, and had another inode, than the file at its path. */
  readonly isOnOtherDevice?: boolean;
  /** The mapping's path is marked `(deleted)`. */
  readonly wasDeleted?: boolean;
  /** The file is not the one that a live process has mapped, and the mapped one could not be opened. */
  readonly isNotMappedFile?: boolean;
  /** The file's inode or times show a change after it was mapped, and the recording lists no build id for it. */
  readonly changedSinceMapped?: boolean;
  /** Another file took the path before the recorder read the build id there. */
  readonly replacedWhileRecording?: boolean;
  /** The recording lists more than one build id for the path. */
  readonly hasSeveralBuildIds?: boolean;
  /** The recording is in a pack, and the pack's manifest does not list this binary. */
  readonly isMissingFromPack?: boolean;
  /** The file is for a CPU whose programs the recorded machine cannot run. */
  readonly otherMachine?: { readonly ofFile: string; readonly ofRecording: string };
}

/** What the search for a binary's files came to. */
export interface SearchEvidence {
  /** `refused` means that nothing gives names, and at least one file was turned down as another build. */
  readonly search?: "found" | "missing" | "refused";
  /** Each file in use matched a known build id or CRC, or is the very file in question. */
  readonly areFilesChecked?: boolean;
  /** Only a debug file was found, so the segments that turn file offsets into addresses are a guess. */
  readonly isLayoutInferred?: boolean;
  /** No build id was asked for, and the symbols are those of the file at the path, or match its build id. */
  readonly followsFileAtPath?: boolean;
}

/** All that is known about one binary. An absent field is a fact that the source cannot know. */
export interface Evidence extends PathEvidence, SearchEvidence {
  /** Whether a recording shows that the build id asked for, or else the file at the path, is what ran. */
  readonly isConfirmedByRecording?: boolean;
  /** Whether a JIT map's times show that this very process wrote it, or the recorder kept it. */
  readonly isOwnJitMap?: boolean;
  /** The verdict stored in a pack, if the files in use are still those that were packed. */
  readonly packedTrust?: Trust;
  /** Where a kernel's KASLR slide comes from. `assumed` covers both a slide that the user gave and none. */
  readonly slide?: "assumed" | "kallsyms";
  /** The kallsyms that names or places this kernel code is that of the running kernel. */
  readonly isRunningKernel?: boolean;
  /** How the build id in a pasted report compares with the file's. */
  readonly reportedBuildId?: "same" | "different" | "absent";
}

export interface Judgement {
  readonly trust: Trust;
  /** A clause that says why. It may speak of the binary's file as "it". */
  readonly reason: string;
}

interface Rule {
  readonly when: (evidence: Evidence) => unknown;
  readonly trust: Trust;
  readonly reason: string | ((evidence: Evidence) => string);
}

/** The first rule that applies decides. */
const RULES: readonly Rule[] = [
  // The file at the path, before the search.
  { when: (e) => e.differsFromCore, trust: "mismatch", reason: "its segments are not those in the core" },
  { when: (e) => e.hasOtherBytesThanCore, trust: "mismatch", reason: "its bytes are not those in the core" },
  {
    when: (e) => e.isNewerThanCore,
    trust: "mismatch",
    reason: "it changed after the core was written, and there is no build id to check it by",
  },
  {
    when: (e) => e.isOlderThanProcess,
    trust: "mismatch",
    reason: "it is older than the process, so an earlier process with that id wrote it",
  },
  {
    when: (e) => e.isNewerThanProcess,
    trust: "mismatch",
    reason: "it was written after the process had ended, so it is a later process's",
  },
  {
    when: (e) => e.isOnOtherDevice,
    trust: "mismatch",
    reason: "the process had another file at this path, as in a container",
  },
  { when: (e) => e.wasDeleted, trust: "mismatch", reason: "the file that ran had been deleted" },
  {
    when: (e) => e.isNotMappedFile,
    trust: "mismatch",
    reason: "it is not the file that the process has mapped, and reading that one takes CAP_SYS_ADMIN",
  },
  {
    when: (e) => e.changedSinceMapped,
    trust: "mismatch",
    reason: "it has been replaced or rewritten since it ran, and the recording has no build id for it",
  },
  {
    when: (e) => e.replacedWhileRecording,
    trust: "mismatch",
    reason: "it was replaced during the recording, and perf notes only the build id of the last file",
  },
  {
    when: (e) => e.hasSeveralBuildIds,
    trust: "mismatch",
    reason: "several files had this path, and the recording does not say which build id is whose",
  },
  { when: (e) => e.isMissingFromPack, trust: "mismatch", reason: "the pack does not hold this binary" },
  {
    when: (e) => e.otherMachine,
    trust: "mismatch",
    reason: (e) =>
      `it is for ${e.otherMachine!.ofFile}, and the recording is of ${e.otherMachine!.ofRecording}`,
  },

  // A pasted report may come from any machine, so only its own build id counts.
  {
    when: (e) => e.reportedBuildId === "different",
    trust: "mismatch",
    reason: "the report has another build id",
  },
  { when: (e) => e.reportedBuildId === "same", trust: "verified", reason: "it has the report's build id" },
  { when: (e) => e.reportedBuildId === "absent", trust: "unverified", reason: "the report has no build id" },

  // The right vmlinux gives wrong names at the wrong slide, so these come before the rules for files.
  { when: (e) => e.slide === "assumed", trust: "unverified", reason: "its KASLR slide could not be checked" },
  { when: (e) => e.isRunningKernel, trust: "verified", reason: "the running kernel's kallsyms places it" },
  {
    when: (e) => e.slide === "kallsyms",
    trust: "unverified",
    reason: "its KASLR slide comes from a kallsyms that may be of another boot",
  },

  // The inodes and times that a verdict rested on stay behind on the machine that made the pack.
  ...(["verified", "unverified", "mismatch"] as const).map((trust): Rule => (
    { when: (e) => e.packedTrust === trust, trust, reason: `it was judged ${trust} when it was packed` }
  )),

  // The files that the search found.
  { when: (e) => e.search === "refused", trust: "mismatch", reason: "the files found are of another build" },
  { when: (e) => e.search === "missing", trust: "unverified", reason: "no file was found" },
  { when: (e) => e.isOwnJitMap, trust: "verified", reason: "it was written while the process ran" },
  {
    when: (e) => e.isConfirmedByRecording === false,
    trust: "unverified",
    reason: "the recording does not show that this is the file that ran",
  },
  {
    when: (e) => e.isConfirmedByRecording && e.followsFileAtPath,
    trust: "verified",
    reason: "it has the recorded inode, and has not changed since before the recording",
  },
  {
    when: (e) => e.isLayoutInferred,
    trust: "unverified",
    reason: "only its debug file was found, so its segments are inferred",
  },
  {
    when: (e) => e.areFilesChecked,
    trust: "verified",
    reason: "its files are those of the code in question",
  },
];

const UNCHECKED: Judgement = { trust: "unverified", reason: "there is nothing to check its files against" };

export function judgeTrust(evidence: Evidence): Judgement {
  const rule = RULES.find(({ when }) => when(evidence));
  if (!rule) return UNCHECKED;
  return { trust: rule.trust, reason: typeof rule.reason === "string" ? rule.reason : rule.reason(evidence) };
}

/** Why the file at a binary's path must not be used, for a request's `staleBecause`; undefined if it may be. */
export function refusalOf(evidence: PathEvidence): string | undefined {
  const { trust, reason } = judgeTrust(evidence);
  return trust === "mismatch" ? reason : undefined;
}
