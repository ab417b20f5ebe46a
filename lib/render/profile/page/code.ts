import type { AnnotatedCost, AnnotatedFunction, Annotation } from "../../../profile/annotate/annotation.ts";
import type { CodeShares, PageCode, PageEvent } from "../../../viewer/schema.ts";
import { type FunctionStacks, OMITTED } from "../function_stacks.ts";

const SOURCE_NOTES = {
  verified: null,
  unverified: null,
  newer: "is newer than the binary, so its lines may have moved",
  changed: "has changed since the binary was built, so it is not shown",
  missing: "was not found: give --source-dir or --source-map",
};

function notesOf({ problem, lines, trust }: AnnotatedFunction, hasSource: boolean): string[] {
  const ofFiles = lines.flatMap(({ file, state }) =>
    SOURCE_NOTES[state] ? `${file} ${SOURCE_NOTES[state]}.` : []
  );
  return [
    ...problem ? [`There are no instructions: ${problem}`] : [],
    ...trust === "unverified" ? ["Nothing shows that this file is the one that ran."] : [],
    ...lines.length === 0 ? ["The binary has no line information for this function."] : [],
    ...hasSource ? new Set(ofFiles) : ["The page was made without source."],
  ];
}

/** The annotated functions, with their shares for each of the page's events. */
export function pageCode(
  annotation: Annotation,
  events: readonly PageEvent[],
  stacks: FunctionStacks,
  hasSource: boolean,
): PageCode[] {
  const positions = events.map((event) => annotation.events.findIndex(({ name }) => name === event.name));
  const rounded = (percent = 0) => Number(percent.toFixed(2));
  const sharesOf = ({ costs }: AnnotatedCost): CodeShares =>
    positions.map((at) => [rounded(costs[at]?.percent), rounded(costs[at]?.belowPercent)]);
  return annotation.functions.flatMap((annotated) => {
    const { symbol, dso, address, lines, instructions } = annotated;
    const named = stacks.functions.filter((frame) => frame.name === symbol && frame.dso === dso);
    const frame = named.find((each) => each.address === address) ?? named[0];
    const id = stacks.find(frame ?? { ...OMITTED, name: symbol, symbol, dso, address });
    if (id === undefined) return [];
    const lineIds = new Map(lines.map(({ file, line }, index) => [`${line} ${file}`, index]));
    return {
      function: id,
      notes: notesOf(annotated, hasSource),
      lines: lines.map((each) => ({
        file: each.file,
        line: each.line,
        text: hasSource ? each.text?.replaceAll("\t", "    ") ?? null : null,
        shares: sharesOf(each),
      })),
      instructions: instructions.map((each) => ({
        address: each.address.toString(16),
        text: each.text,
        line: lineIds.get(`${each.frames?.[0]?.line} ${each.frames?.[0]?.file}`) ?? -1,
        loopDepth: each.loopDepth,
        shares: sharesOf(each),
      })),
    };
  });
}
