/** A step of the verifier's walk, such as `12: (85) call bpf_map_lookup_elem#1`. */
const STEP = /^(\d+): \([0-9a-f]{2}\) /;
/** What the log says besides steps and reasons: source lines, register states, branches and totals. */
const NOT_A_REASON =
  /^(; |\d+: |from \d+ to \d+|(cur|old) state|\s*(frame\d+: )?R\d+\w*=|(calle[er]|to caller at \d+|returning from callee):|mark_precise|last_idx|regs=|parent |func#\d+ @|Validating |Func#\d+ |Live regs|\s+\d* *\d+: [.\d]{10} |processed \d+ insns|verification time|stack depth|insns processed \d|subprog \d+ \(.*\) \w+ insns_self|\s*$)/;
const MOST_REASON_LINES = 8;
/** The verdict is at the end, and a log may have hundreds of megabytes. */
const TAIL_CHARACTERS = 1 << 16;

export interface Statistics {
  readonly instructionsProcessed: number | null;
  readonly states: number | null;
  readonly peakStates: number | null;
  readonly stackDepth: number | null;
  readonly microseconds: number | null;
}

export function readStatistics(log: string): Statistics {
  const tail = log.slice(-TAIL_CHARACTERS);
  const [, processed, states, peak] =
    /^processed (\d+) insns(?:.* total_states (\d+) peak_states (\d+))?/m.exec(tail) ?? [];
  const number = (digits?: string) => digits === undefined ? null : Number(digits);
  // Up to Linux 7.2 the frames are on one line, as in "stack depth 8+32". After that, each function has a line.
  const frames = /^stack depth ([\d+]+)/m.exec(tail)?.[1].split("+") ??
    [...tail.matchAll(/^subprog \d+ .* stack (\d+)$/gm)].map(([, bytes]) => bytes);
  return {
    instructionsProcessed: number(processed),
    states: number(states),
    peakStates: number(peak),
    stackDepth: frames.length > 0 ? frames.reduce((sum, bytes) => sum + Number(bytes), 0) : null,
    microseconds: number(/^verification time (\d+) usec/m.exec(tail)?.[1]),
  };
}

/** By instruction, how often a log of level 2 shows the verifier coming to it, if only to prune the path there. */
export function countVisits(log: string): Map<number, number> {
  const visits = new Map<number, number>();
  const visit = /^(?:(\d+): (?:\([0-9a-f]{2}\) |safe)|from \d+ to (\d+)(?: \(.*\))?: (?:safe|pruned))/gm;
  // Newer kernels list the program several times before the walk, which opens with the state of the registers.
  visit.lastIndex = Math.max(0, log.search(/^\d+: R1\w*=/m));
  for (const [, step, pruned] of log.matchAll(visit)) {
    const index = Number(step ?? pruned);
    visits.set(index, (visits.get(index) ?? 0) + 1);
  }
  return visits;
}

/** The instructions that took the references which a rejection says are never released. */
export function leakedReferences(reason: string): number[] {
  return [
    ...new Set(
      reason.matchAll(/^Unreleased reference .*alloc_insn=(\d+)/gm).map(([, index]) => Number(index)),
    ),
  ];
}

/** Why and where the verifier stopped. Undefined when the log does not say. */
export function readRejection(log: string): { reason: string; instruction?: number } | undefined {
  const lines = log.slice(-TAIL_CHARACTERS).split("\n");
  const last = lines.findLastIndex((line) => STEP.test(line));
  const reason = lines.slice(last + 1).filter((line) => !NOT_A_REASON.test(line)).slice(-MOST_REASON_LINES)
    .join("\n");
  if (!reason) return undefined;
  // The checks before and after the walk name their instruction, and so does the one for endless loops.
  const named = /\b(?:at|from|unreachable) insn (\d+)/.exec(reason) ??
    (last < 0 ? /\binsn[ #](\d+)/.exec(reason) : null);
  // These are found once the walk is over, so its last step has nothing to do with them.
  const isOfWholeProgram = /^(combined stack size|the call stack of|tail_calls are not allowed)/m.test(
    reason,
  );
  const digits = named?.[1] ?? (isOfWholeProgram ? undefined : STEP.exec(lines[last] ?? "")?.[1]);
  return { reason, instruction: digits === undefined ? undefined : Number(digits) };
}
