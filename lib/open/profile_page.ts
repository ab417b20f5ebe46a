import { ObjscopeError } from "../bytes/error.ts";
import type { AnnotateOptions, Annotation } from "../profile/annotate/annotation.ts";
import type { SampleTable } from "../profile/model/sample_table.ts";
import type { StackFilter } from "../profile/model/stack_filter.ts";
import { missesOf, Profile, sampleTableOf } from "../profile/profile.ts";
import { identityRule } from "../profile/reports/builder.ts";
import { comparedName, stableDsoName } from "../profile/reports/stable_names.ts";
import { summarizeWall } from "../profile/reports/wall.ts";
import { missingCallersText } from "../render/profile/wall.ts";
import type { Identify } from "../render/profile/function_stacks.ts";
import { pageDoubts } from "../render/profile/page/doubts.ts";
import { renderPage } from "../render/profile/page/page.ts";
import { namingOf } from "../render/profile/rows.ts";
import type { PageFacts } from "../viewer/schema.ts";

/** Options of `profilePage`. */
export interface ProfilePageOptions extends StackFilter, Pick<AnnotateOptions, "sources" | "syntax"> {
  /** By default, the paths of the recordings. */
  readonly title?: string;
  /** Give inlined calls frames of their own. */
  readonly inline?: boolean;
  /** Compare with this profile, as `diff` does. */
  readonly baseline?: Profile;
  /** False leaves out the text of source files. Their names and line numbers stay. */
  readonly source?: boolean;
}

/** The result of `profilePage`. */
export interface ProfilePage {
  /** The whole page. It needs no server and no network. */
  readonly html: string;
  /** How many lines of source code it holds. */
  readonly sourceLines: number;
  /** The count of its samples, and of those that were taken in code with no name. */
  readonly samples: number;
  readonly unnamedSamples: number;
}

const ANNOTATED_FUNCTIONS = 20;
const PATHS_IN_TITLE = 3;

function pathsText({ paths }: Profile): string {
  return paths.length > PATHS_IN_TITLE ? `${paths[0]} and ${paths.length - 1} more` : paths.join(", ");
}

function aboutOf(profile: Profile, baseline: Profile | undefined): PageFacts["about"] {
  const { paths, hostname, arch, release, commandLine } = profile;
  const { startedAt } = profile.span();
  return Object.entries({
    Recording: paths.join(", "),
    Baseline: baseline?.paths.join(", ") ?? "",
    Recorded: startedAt === null
      ? ""
      : new Date(1000 * startedAt).toJSON()?.replace(/T(.*)\..*/, " $1 UTC") ?? "",
    System: [hostname, arch, release].filter(Boolean).join(" "),
    Command: commandLine.join(" "),
  }).filter(([, text]) => text !== "");
}

/** The options as the flags of `report`. */
function filtersOf(
  { event, pid, tid, comm, ignoreComm, state, from, to, focus = [], ignore = [], inline }: ProfilePageOptions,
): PageFacts["filters"] {
  const patterns = (flag: string, given: typeof focus) =>
    [given].flat().map((pattern) => [flag, typeof pattern === "string" ? pattern : pattern.source] as const);
  const time = (from ?? to) === undefined ? undefined : `${from ?? ""},${to ?? ""}`;
  const single = Object.entries({ event, pid, tid, comm, "ignore-comm": ignoreComm, state, time }).filter((
    [, value],
  ) => value !== undefined);
  return [
    ...single.map(([name, value]) => [`--${name}`, String(value)] as const),
    ...patterns("--focus", focus),
    ...patterns("--ignore", ignore),
    ...inline ? [["--inline"] as const] : [],
  ];
}

/** A page's functions are the rows of the report with the same options. */
function identifierOf(
  profile: Profile,
  rows: SampleTable,
  { inline, baseline }: ProfilePageOptions,
): Identify {
  const isMerged = profile.paths.length > 1;
  const identityOf = identityRule({ acrossBuilds: baseline !== undefined, isMerged, hasAddresses: !inline });
  if (!baseline) {
    return (frame) => ({ name: frame.name, key: JSON.stringify([identityOf(frame), frame.trust]) });
  }
  // Two builds are often kept under two names, so a function of a binary that has gone is known by its name alone.
  const binaries = new Set(rows.frames.map(({ dso }) => stableDsoName(dso)));
  const binariesByName = new Map(
    rows.frames.map(({ name, dso }) => [comparedName(name), stableDsoName(dso)]),
  );
  return (frame) => {
    const { function: name, dso } = identityOf(frame);
    const successor = frame.symbol === null || binaries.has(dso) ? undefined : binariesByName.get(name);
    return { name, key: `${name}\0${successor ?? dso}` };
  };
}

/** Without an annotation the page is still worth having, so the reason becomes a note. */
function annotationOf(
  profile: Profile,
  options: ProfilePageOptions,
): { annotation?: Annotation; notes: string[] } {
  try {
    return { annotation: profile.annotate(undefined, { ...options, limit: ANNOTATED_FUNCTIONS }), notes: [] };
  } catch (error) {
    if (!(error instanceof ObjscopeError) || error.code === "usage") throw error;
    return { notes: [`the page has no code: ${error.message}`] };
  }
}

/**
 * Makes one HTML page in which a profile can be explored: a timeline, flame graphs, a call tree, a table of
 * functions, the source and instructions of the hottest, and what to doubt. `report -o FILE.html` writes this.
 *
 * @example
 * Deno.writeTextFileSync("profile.html", profilePage(openProfile("perf.data"), { inline: true }).html)
 */
export function profilePage(profile: Profile, options: ProfilePageOptions = {}): ProfilePage {
  const { baseline, title, source = true, sources: _sources, syntax: _syntax, inline, ...filter } = options;
  if (![profile, baseline ?? profile].every((each) => each instanceof Profile)) {
    throw new ObjscopeError("usage", "Cannot make a page of that: expected a profile, from openProfile()");
  }
  const frames = inline ? "frames" : "function";
  const diff = baseline && profile.diff(baseline, { ...filter, inline });
  const { annotation, notes } = annotationOf(profile, options);
  const rows = sampleTableOf(profile, { ...filter, frames, threads: "thread", times: true });
  const doubts = profile.latestDoubts;
  const misses = missesOf(profile, inline ? sampleTableOf(profile, filter) : rows);
  const { pid: _pid, tid: _tid, from: _from, to: _to, ...baselineFilter } = filter;
  const baselineRows = baseline && sampleTableOf(baseline, { ...baselineFilter, frames });
  const ofBaseline = baseline
    ? [...baseline.warnings, ...baseline.latestDoubts.map(({ message }) => message)]
    : [];
  const wall = rows.contexts.some(({ state }) => state !== "running") && summarizeWall(rows);
  const ofWaits = wall && missingCallersText(wall);
  const warnings = [
    ...profile.warnings,
    ...ofWaits ? [ofWaits] : [],
    ...diff?.notes ?? [],
    ...ofBaseline.map((text) => `In the baseline: ${text}`),
  ];
  const naming = namingOf(rows);
  const page = renderPage({
    title: title ?? (baseline ? `${pathsText(baseline)} → ${pathsText(profile)}` : pathsText(profile)),
    about: aboutOf(profile, baseline),
    operands: [...profile.paths, ...baseline?.paths.flatMap((path) => ["--diff", path]) ?? []],
    filters: filtersOf(options),
    doubts: [
      ...pageDoubts(misses, doubts, warnings),
      ...notes.map((text) => ({ group: "note" as const, text })),
    ],
    rows,
    identify: identifierOf(profile, rows, options),
    startTime: profile.paths.length === 1 ? profile.startTime : null,
    baseline: baselineRows && { rows: baselineRows, diff: diff! },
    annotation,
    hasSource: source,
  });
  return { ...page, ...naming };
}
