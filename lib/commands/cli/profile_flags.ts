import { ObjscopeError } from "../../bytes/error.ts";
import { encodeText } from "../../bytes/text.ts";
import { openProfile } from "../../open/profile.ts";
import type { Doubt, Profile, SampleFilter } from "../../profile/mod.ts";
import type { FlagValues } from "./command.ts";
import { tellWarnings } from "./output.ts";
import { fetchMissing, SEARCH_FLAGS, searchOptions } from "./search_flags.ts";

export const RECORDING_DETAILS = "RECORDING is a perf.data file or folder, a hwpmc log, a pack, folded " +
  "stacks, a pprof profile, or - for standard input. The default is perf.data.";

export const FILTER_FLAGS = {
  event: { help: "Only this event, such as cycles", value: "NAME", short: "e" },
  pid: { help: "Only these processes", value: "N,...", repeats: true },
  tid: { help: "Only these threads", value: "N,...", repeats: true },
  comm: {
    help: "Only the threads with these names; * stands for any text",
    value: "NAME,...",
    repeats: true,
  },
  ignoreComm: { help: "Leave out the threads with these names", value: "NAME,...", repeats: true },
  state: {
    help:
      "Only these states of wall: running, waiting, preempted, blocked, lock, sleep, disk, network, poll, pipe, child, other",
    value: "STATE,...",
    repeats: true,
  },
  time: {
    help:
      "Only from START to END: seconds as samples show them, or +SECONDS after the first. Either may be left out",
    value: "START,END",
  },
} as const;

export const STACK_FILTER_FLAGS = {
  focus: {
    help: "Only the stacks that have a function matching this regular expression",
    value: "PATTERN",
    repeats: true,
  },
  ignore: { help: "Leave out the stacks that have such a function", value: "PATTERN", repeats: true },
} as const;

const PROGRESS_DELAY_MS = 700;
const PROGRESS_STEP_MS = 100;

/** A line on a terminal that appears once a run has proved long, and is gone before anything else is printed. */
function progressLine(): { update(share: number): void; clear(): void } {
  let drawAt = performance.now() + PROGRESS_DELAY_MS;
  let isShown = false;
  const draw = (text: string) => {
    Deno.stderr.writeSync(encodeText(`\r\x1b[K${text}`));
    isShown = text !== "";
  };
  return {
    update(share) {
      if (performance.now() < drawAt) return;
      drawAt = performance.now() + PROGRESS_STEP_MS;
      const bar = `[${"#".repeat(24 * share || 0).padEnd(24)}] ${Math.floor(100 * share)}%`;
      draw(
        `objscope: reading ${Number.isNaN(share) ? `for ${Math.round(performance.now() / 1000)} s` : bar}`,
      );
    },
    clear: () => isShown && draw(""),
  };
}

/**
 * Opens the recordings, each list of them as one profile, and runs `work`, with progress on a terminal.
 * Then come the warnings, also after an error, and the doubts about the samples that `work` read.
 */
export async function withProfiles<T>(
  flags: FlagValues<typeof SEARCH_FLAGS>,
  paths: readonly (string | readonly string[] | undefined)[],
  work: (...profiles: Profile[]) => T,
  showsProgress = true,
  /** The doubts that the command's own output states. */
  shownDoubts: readonly Doubt["kind"][] = [],
): Promise<T> {
  const progress = showsProgress && Deno.stderr.isTerminal() ? progressLine() : undefined;
  const options = { ...searchOptions(flags), onProgress: progress?.update };
  const profiles = paths.map((path) => openProfile(path ?? "perf.data", options));
  let doubts: Doubt[] = [];
  try {
    for (const profile of flags.debuginfod ? profiles : []) {
      const dsos = profile.dsos();
      progress?.clear();
      await fetchMissing(dsos);
    }
    const result = work(...profiles);
    // Lost samples are among the warnings already.
    doubts = profiles.flatMap(({ latestDoubts }) => latestDoubts).filter(({ kind }) =>
      kind !== "lost-samples" && !shownDoubts.includes(kind)
    );
    return result;
  } finally {
    progress?.clear();
    tellWarnings([
      ...new Set(profiles.flatMap(({ warnings }) => warnings)),
      ...doubts.map(({ message }) => message),
    ]);
  }
}

export function wholeNumber(text: string, flag: string): number {
  if (/^\s*\d+\s*$/.test(text)) return Number(text);
  throw new ObjscopeError("usage", `${flag} takes a whole number, not "${text}"`);
}

export function percentage(text: string, flag: string, most = 100): number {
  const percent = Number(/^\s*([\d.]+)\s*%?\s*$/.exec(text)?.[1]);
  if (percent <= most) return percent;
  throw new ObjscopeError("usage", `${flag} takes a percentage, such as 5%, not "${text}"`);
}

export function sampleFilter(flags: FlagValues<typeof FILTER_FLAGS>, profile: Profile): SampleFilter {
  const ids = (lists: string[], flag: string) =>
    lists.length === 0 ? undefined : lists.join(",").split(",").map((id) => wholeNumber(id, flag));
  const ends = (flags.time ?? ",").split(",").map((end) => end.trim());
  if (ends.length !== 2 || !ends.every((end) => /^(\+?(\d+\.?\d*|\.\d+))?$/.test(end))) {
    throw new ObjscopeError(
      "usage",
      `--time takes START,END, such as 812.5,813 or +1,+2.5, not "${flags.time}"`,
    );
  }
  if (profile.paths.length > 1 && ends.some((end) => end[0] === "+")) {
    throw new ObjscopeError("usage", "--time with + needs one recording, since each has its own start");
  }
  const [from, to] = ends.map((end) =>
    end ? Number(end) + (end[0] === "+" && profile.startTime || 0) : undefined
  );
  if (from! > to!) throw new ObjscopeError("usage", `--time ${flags.time} ends before it starts`);
  const words = (lists: string[]) =>
    lists.length === 0 ? undefined : lists.join(",").split(",").map((word) => word.trim());
  const state = words(flags.state)?.map((word) => word.toLowerCase()) as SampleFilter["state"];
  return {
    // Only wall has states.
    event: flags.event ?? (state && "wall"),
    pid: ids(flags.pid, "--pid"),
    tid: ids(flags.tid, "--tid"),
    comm: words(flags.comm),
    ignoreComm: words(flags.ignoreComm),
    state,
    from,
    to,
  };
}
