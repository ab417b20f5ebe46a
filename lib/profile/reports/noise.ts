// Tells a real change from noise. An amount, such as a function's time in one run, varies for two reasons:
// samples are only a random part of what happened, and no two runs of a program are alike. The first is known
// from the number of samples, and the second from the spread between the runs. The larger of the two counts.

/** An amount in each of several runs, as the sums that its mean and variance need. */
export interface Series {
  readonly runs: number;
  readonly sum: number;
  readonly sumOfSquares: number;
  /** How much of the amount one sample stands for. */
  readonly samplePeriod: number;
}

/** Standard errors that a total must move by. Chance exceeds this in under 1% of comparisons. */
const TOTAL_ERRORS = 2.4;

/**
 * The same for each of `count` functions that are judged at once, so that together they add about 0.5% more.
 * From 1 to 100 functions this is within 0.1 of the normal distribution's quantile for 0.5% / `count`.
 */
function functionErrors(count: number): number {
  return 2.6 + 0.3 * Math.log(Math.max(1, count));
}

export function meanOf({ sum, runs }: Series): number {
  return sum / runs;
}

function noiseOf(before: Series, after: Series, errors: number, samplingShare: number): number {
  const samplingVariance = (side: Series) => samplingShare * meanOf(side) * side.samplePeriod / side.runs;
  const sampling = errors * Math.sqrt(samplingVariance(before) + samplingVariance(after));
  const freedom = before.runs + after.runs - 2;
  if (freedom === 0) return sampling;
  const deviations = (side: Series) => Math.max(0, side.sumOfSquares - side.sum * meanOf(side));
  const variance = (deviations(before) + deviations(after)) / freedom;
  // A spread of few runs is itself uncertain. Student's t would widen it so far that three runs catch nothing.
  return Math.max(
    sampling,
    (errors + 1 / freedom) * Math.sqrt(variance * (1 / before.runs + 1 / after.runs)),
  );
}

/** The change in the mean of an event's total that chance can explain. */
export function noiseOfTotal(before: Series, after: Series): number {
  return noiseOf(before, after, TOTAL_ERRORS, 1);
}

/** One side of a function's comparison. */
export interface FunctionRuns {
  readonly amounts: Series;
  /** What it would have had in each run, had all the runs of both sides had the same total. */
  readonly atEqualTotals: Series;
}

/** What the noise of a function depends on, besides its own amounts. */
export interface Surroundings {
  /** The function's part of the total, from 0 to 1. Its count of samples is binomial. */
  readonly share: number;
  /** The total's change and its noise, as fractions of the baseline's total. A function moves with the total. */
  readonly totalChange: number;
  readonly totalNoise: number;
  /** How many functions are judged. */
  readonly judged: number;
}

/** The change in the mean of one function's amount that chance can explain. */
export function noiseOfFunction(
  before: FunctionRuns,
  after: FunctionRuns,
  { share, totalChange, totalNoise, judged }: Surroundings,
): number {
  const noiseIn = (key: keyof FunctionRuns) =>
    noiseOf(before[key], after[key], functionErrors(judged), 1 - share);
  const baseline = meanOf(before.amounts);
  const noise = Math.max(noiseIn("amounts"), totalNoise * baseline);
  // A busy machine slows all functions alike, so shares vary far less than times do. If the share has really
  // moved, the machine explains no more than the total's change, however wide the spread of the times.
  const shareNoise = noiseIn("atEqualTotals");
  const hasShareMoved = Math.abs(meanOf(after.atEqualTotals) - meanOf(before.atEqualTotals)) > shareNoise;
  if (!hasShareMoved || baseline === 0) return noise;
  return Math.min(noise, shareNoise + Math.abs(totalChange) * baseline);
}
