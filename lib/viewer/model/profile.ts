import type { PageFacts } from "../schema.ts";

/** The function of the root node, and of the branch that stands for all samples. */
export const NO_FUNCTION = -1;

/** Stacks as a tree. Node 0 is the root, and a parent has a lower number than its children. */
export interface Stacks {
  readonly parents: Int32Array;
  readonly functions: Int32Array;
  /** A node's children are a list that ends in 0. */
  readonly firstChildren: Int32Array;
  readonly nextSiblings: Int32Array;
  /** 1 where no caller is the same function. Adding up these nodes counts a recursive function once. */
  readonly isOutermost: Uint8Array;
}

export interface Rows {
  readonly contexts: Int32Array;
  readonly nodes: Int32Array;
  readonly samples: Float64Array;
  readonly weights: Float64Array;
  /** In ticks. Empty without a clock. */
  readonly times: Float64Array;
}

/** A page's data, decoded. */
export interface Profile extends PageFacts {
  readonly stacks: Stacks;
  readonly rows: Rows;
}

class NumberReader {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  unsigned(): number {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  change(): number {
    const code = this.unsigned();
    return code % 2 === 0 ? code / 2 : -(code + 1) / 2;
  }
}

function markOutermost(
  { parents, functions, firstChildren, nextSiblings, isOutermost }: Stacks,
  count: number,
): void {
  const activeCalls = new Int32Array(count);
  for (let node = firstChildren[0]; node !== 0;) {
    if (activeCalls[functions[node]]++ === 0) isOutermost[node] = 1;
    let next = firstChildren[node];
    for (; next === 0 && node !== 0; node = parents[node]) {
      activeCalls[functions[node]]--;
      next = nextSiblings[node];
    }
    node = next;
  }
}

function readStacks(
  input: NumberReader,
  { nodeCount, functions: { length: functionCount } }: PageFacts,
): Stacks {
  const [parents, functions, firstChildren, nextSiblings] = Array.from(
    { length: 4 },
    () => new Int32Array(nodeCount),
  );
  for (let node = 1; node < nodeCount; node++) {
    const parent = parents[node] = node - 1 - input.unsigned();
    nextSiblings[node] = firstChildren[parent];
    firstChildren[parent] = node;
  }
  functions[0] = NO_FUNCTION;
  const calleesByCaller = Array.from({ length: functionCount + 1 }, (): number[] => []);
  for (let node = 1; node < nodeCount; node++) {
    const callees = calleesByCaller[functions[parents[node]] + 1];
    const place = input.unsigned();
    if (place === callees.length) callees.push(input.unsigned());
    functions[node] = callees[place];
  }
  const stacks = { parents, functions, firstChildren, nextSiblings, isOutermost: new Uint8Array(nodeCount) };
  markOutermost(stacks, functionCount);
  return stacks;
}

function readRows(input: NumberReader, facts: PageFacts): Rows {
  const count = facts.rowCount;
  const [contexts, nodes] = [new Int32Array(count), new Int32Array(count)];
  const [samples, weights] = [new Float64Array(count), new Float64Array(count)];
  const times = new Float64Array(facts.clock ? count : 0);
  for (let row = 0; row < count; row++) contexts[row] = input.unsigned();
  const known = new Int32Array(facts.nodeCount + 1);
  for (let row = 0, last = 0; row < count; row++) {
    const place = input.unsigned();
    if (place === 0) known[last + 1] = known[last++] + input.change();
    nodes[row] = known[place || last];
  }
  for (let row = 0; row < count; row++) samples[row] = input.unsigned();
  const lastWeights = new Float64Array(facts.contexts.length);
  for (let row = 0; row < count; row++) weights[row] = lastWeights[contexts[row]] += input.change();
  for (let row = 0, time = 0; row < times.length; row++) times[row] = time += input.change();
  return { contexts, nodes, samples, weights, times };
}

/** Reads what `schema.ts` describes. */
export async function decodeProfile(base64: string): Promise<Profile> {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const stream = new Response(deflated).body!.pipeThrough(new DecompressionStream("deflate"));
  const input = new NumberReader(new Uint8Array(await new Response(stream).arrayBuffer()));
  const length = input.unsigned();
  const facts: PageFacts = JSON.parse(
    new TextDecoder().decode(input.bytes.subarray(input.at, input.at += length)),
  );
  return { ...facts, stacks: readStacks(input, facts), rows: readRows(input, facts) };
}

/** For each node, 1 if it or one of its callers is a function that `isWanted` marks. */
export function stacksWith({ parents, functions }: Stacks, isWanted: Uint8Array): Uint8Array {
  const marks = new Uint8Array(parents.length);
  for (let node = 1; node < marks.length; node++) {
    marks[node] = marks[parents[node]] | isWanted[functions[node]];
  }
  return marks;
}

export function labelOf({ functions }: Profile, id: number): string {
  return id === NO_FUNCTION ? "All" : functions[id].label ?? functions[id].name;
}
