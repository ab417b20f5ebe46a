import { LIMITS } from "../bytes/limits.ts";
import { type Instruction, isDirectTransfer } from "./instruction.ts";

/** Positions in the list of instructions. */
export interface Loop {
  readonly head: number;
  /** With the head, and with the loops inside it. */
  readonly body: ReadonlySet<number>;
}

/** What follows a call of one of these is other code, which must not seem to be reached from the call. */
const NEVER_RETURNS =
  /^(abort|_?exit|panic|__(assert_fail|stack_chk_fail|cxa_(re)?throw)|_Unwind_Resume|(std::__throw_|runtime\.(go)?[pP]anic|core::panicking::).*)(@plt|@got)?$/;

/**
 * The loops of a function whose entry is its first instruction. A jump backwards is not enough to make one,
 * since compilers put unlikely paths at the end and jump back from there.
 */
export function findLoops(instructions: readonly Instruction[]): Loop[] {
  const successors = successorsOf(instructions);
  const predecessors = successors.map((): number[] => []);
  successors.forEach((own, from) => own.forEach((to) => predecessors[to].push(from)));
  const { entered, left } = searchDepthFirst(successors);
  const isBelow = (node: number, head: number) => entered[head] <= entered[node] && left[node] <= left[head];
  const loops: Loop[] = [];
  for (let head = 0, steps = 0; head < instructions.length && steps < LIMITS.loopSteps; head++) {
    const latches = predecessors[head].filter((from) => entered[from] > 0 && isBelow(from, head));
    if (latches.length === 0) continue;
    // A set's iterator also visits what is added meanwhile.
    const body = new Set([head, ...latches]);
    for (const node of body) {
      if (node !== head) predecessors[node].forEach((from) => isBelow(from, head) && body.add(from));
    }
    steps += body.size;
    body.delete(instructions.length);
    loops.push({ head, body });
  }
  return loops;
}

/** One more node stands for all jump tables. It leads to each instruction that nothing else leads to. */
function successorsOf(instructions: readonly Instruction[]): number[][] {
  const table = instructions.length;
  const positions = new Map(instructions.map(({ address }, position) => [address, position]));
  const successors = instructions.map((instruction) => {
    const { kind, address, size, target, targetName, isIndirect, mnemonic } = instruction;
    const stops = kind === "jump" || kind === "return" || kind === "data" ||
      /^(ud2|brk|udf|hlt)$/.test(mnemonic) ||
      (kind === "call" && NEVER_RETURNS.test(targetName ?? ""));
    return [
      stops ? undefined : positions.get(address + BigInt(size)),
      kind !== "call" && isDirectTransfer(instruction) ? positions.get(target!) : undefined,
      kind === "jump" && isIndirect && !targetName?.endsWith("@got") ? table : undefined,
    ].filter((position) => position !== undefined);
  });
  const reached = new Set(successors.flat());
  const cases = successors.keys().filter((position) => position > 0 && !reached.has(position)).toArray();
  return [...successors, cases];
}

/** When a search from the entry first reaches each node, and when it has finished with it; 0 if it never does. */
function searchDepthFirst(successors: readonly number[][]): { entered: Int32Array; left: Int32Array } {
  const [entered, left, tried] = Array.from({ length: 3 }, () => new Int32Array(successors.length));
  let clock = entered[0] = 1;
  for (const path = [0]; path.length > 0;) {
    const node = path.at(-1)!;
    const next = successors[node][tried[node]++];
    if (next === undefined) left[path.pop()!] = ++clock;
    else if (entered[next] === 0) {
      entered[next] = ++clock;
      path.push(next);
    }
  }
  return { entered, left };
}
