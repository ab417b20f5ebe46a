import type { SampleFilter } from "./filter.ts";
import type { SampleTable } from "./sample_table.ts";
import type { ProfileFrame } from "./stack.ts";

/**
 * A regular expression that is sought in functions' names. A string is plain text instead if its brackets are part
 * of a function's name, as in `[unknown]` and `parse(int)`, or if it is no valid expression, such as `parse(`.
 */
export type FunctionPattern = string | RegExp;

/** Which samples to look at, also by the functions on their stacks. */
export interface StackFilter extends SampleFilter {
  /** Keep only the samples whose stack has a function that matches one of these. */
  readonly focus?: FunctionPattern | readonly FunctionPattern[];
  /** Leave out the samples whose stack has a function that matches one of these. */
  readonly ignore?: FunctionPattern | readonly FunctionPattern[];
}

const FOCUSED = 1;
const IGNORED = 2;

function testOf(pattern: FunctionPattern, frames: readonly ProfileFrame[]): (name: string) => boolean {
  if (typeof pattern !== "string") return (name) => name.search(pattern) >= 0;
  // As an expression, [unknown] would match nearly every name, and parse(int) none.
  const hasBrackets = /[([]/.test(pattern);
  const isName = pattern === "[unknown]" || /(?<!\\)\(\)/.test(pattern) ||
    frames.some(({ name }) => hasBrackets ? name.includes(pattern) : name === pattern);
  try {
    if (!isName) return testOf(new RegExp(pattern), frames);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return (name) => name.includes(pattern);
}

export function filtersStacks({ focus = [], ignore = [] }: StackFilter): boolean {
  return [focus, ignore].flat().length > 0;
}

/** Removes the rows that `focus` and `ignore` leave out. */
export function filterStacks(table: SampleTable, { focus = [], ignore = [] }: StackFilter): void {
  const { frames, stacks, stackIds } = table;
  const [focusTests, ignoreTests] = [focus, ignore].map((each) =>
    [each].flat().map((one) => testOf(one, frames))
  );
  const marksByName = new Map<string, number>();
  const markOf = (name: string) =>
    (focusTests.length === 0 || focusTests.some((test) => test(name)) ? FOCUSED : 0) |
    (ignoreTests.some((test) => test(name)) ? IGNORED : 0);
  const frameMarks = frames.map(({ name }) => marksByName.getOrInsertComputed(name, markOf));
  const marks = new Uint8Array(stacks.size);
  for (let node = 1; node < stacks.size; node++) {
    marks[node] = marks[stacks.parentOf(node)] | frameMarks[stacks.stepOf(node)];
  }
  table.keepRows((row) => marks[stackIds[row]] === FOCUSED);
}
