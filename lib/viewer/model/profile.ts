import { KNOWN_CALLEES, type PageFacts } from "../schema.ts";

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
  /** In ticks, or 0 without a clock. */
  readonly times: Float64Array;
}

/** A page's data, decoded. */
export interface Profile extends PageFacts {
  readonly stacks: Stacks;
  readonly rows: Rows;
}

class NumberReader {
  constructor(readonly bytes: Uint8Array, private firstAt: number, private laterAt: number) {}

  unsigned(): number {
    let byte = this.bytes[this.firstAt++];
    let value = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.bytes[this.laterAt++];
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

/** Adds the sampled nodes to `sampled`. */
function readStacks(
  input: NumberReader,
  { nodeCount, functions: { length: functionCount } }: PageFacts,
  sampled: number[],
): Stacks {
  const [parents, functions, firstChildren, nextSiblings] = Array.from(
    { length: 4 },
    () => new Int32Array(nodeCount),
  );
  for (let node = 1; node < nodeCount; node++) {
    const code = input.unsigned();
    let parent = node - 1;
    for (let levels = code >> 1; levels > 0; levels--) parent = parents[parent];
    if (code & 1) sampled.push(node);
    parents[node] = parent;
    nextSiblings[node] = firstChildren[parent];
    firstChildren[parent] = node;
  }
  functions[0] = NO_FUNCTION;
  // Each node's place among the callees gives way to its function.
  for (let node = 1; node < nodeCount; node++) functions[node] = input.unsigned();
  const calleesByCaller = Array.from({ length: functionCount + 1 }, (): number[] => []);
  for (let node = 1; node < nodeCount; node++) {
    const callees = calleesByCaller[functions[parents[node]] + 1];
    const place = functions[node];
    functions[node] = place > 0 ? callees[place - 1] : input.unsigned();
    if (place === 0 && callees.length < KNOWN_CALLEES) callees.push(functions[node]);
  }
  const stacks = { parents, functions, firstChildren, nextSiblings, isOutermost: new Uint8Array(nodeCount) };
  markOutermost(stacks, functionCount);
  return stacks;
}

function readRows(input: NumberReader, facts: PageFacts, sampled: readonly number[]): Rows {
  const count = facts.rowCount;
  const [contexts, nodes] = [new Int32Array(count), new Int32Array(count)];
  const [samples, weights, times] = Array.from({ length: 3 }, () => new Float64Array(count));
  for (let row = 0; row < count; row++) contexts[row] = input.unsigned();
  for (let row = 0, time = 0; row < count; row++) times[row] = time += input.change();
  for (let row = 0, place = 0; row < count; row++) {
    const followsOn = row > 0 && times[row] === times[row - 1] && contexts[row] === contexts[row - 1];
    place = (followsOn ? place : 0) + input.unsigned();
    nodes[row] = sampled[place];
  }
  for (let row = 0; row < count; row++) samples[row] = input.unsigned();
  const lastWeights = new Float64Array(facts.contexts.length);
  for (let row = 0; row < count; row++) weights[row] = lastWeights[contexts[row]] += input.change();
  return { contexts, nodes, samples, weights, times };
}

/** Reads what `schema.ts` describes. */
export async function decodeProfile(base64: string): Promise<Profile> {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const stream = new Response(deflated).body!.pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const [bytes, lengths] = [new Uint8Array(buffer), new DataView(buffer)];
  const jsonEnd = 8 + lengths.getUint32(0, true);
  const facts: PageFacts = JSON.parse(new TextDecoder().decode(bytes.subarray(8, jsonEnd)));
  const input = new NumberReader(bytes, jsonEnd, jsonEnd + lengths.getUint32(4, true));
  const sampled = [0];
  return { ...facts, stacks: readStacks(input, facts, sampled), rows: readRows(input, facts, sampled) };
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
