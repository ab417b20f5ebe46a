import type { Branch } from "./branches.ts";
import { type Profile, stacksWith } from "./profile.ts";
import type { Selection } from "./selection.ts";

/** For each function, 1 if it matches. */
export type Matches = Uint8Array;

/** A regular expression can take years, and only a worker can be stopped. */
const PATIENCE_MS = 2000;
const WORKER = `onmessage = ({ data: [pattern, names] }) => {
  postMessage(null);
  postMessage(Uint8Array.from(names, (name) => pattern.test(name)));
};`;

function expressionOf(query: string): RegExp | undefined {
  if (query === "[unknown]" || !/[\\^$.*+?()[\]{}|]/.test(query)) return undefined;
  try {
    return new RegExp(query);
  } catch {
    return undefined;
  }
}

function matchInWorker(pattern: RegExp, names: readonly string[], signal: AbortSignal): Promise<Matches> {
  const url = URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));
  const worker = new Worker(url);
  let timer: ReturnType<typeof setTimeout> | undefined;
  return new Promise<Matches>((resolve, reject) => {
    const refuse = () => reject(new Error("That expression takes too long. Try one without nested repeats."));
    worker.onmessage = ({ data }) => data ? resolve(data) : timer = setTimeout(refuse, PATIENCE_MS);
    worker.onerror = () => reject(new Error("This browser does not let the page search by expression."));
    signal.onabort = () => reject(signal.reason);
    worker.postMessage([pattern, names]);
  }).finally(() => {
    clearTimeout(timer);
    worker.terminate();
    URL.revokeObjectURL(url);
  });
}

/**
 * A query is plain text if some name has it, as with `[unknown]` or `operator()`, and else a regular expression.
 * Plain text ignores letter case if it has no capitals, or if nothing would match otherwise.
 */
export function findFunctions({ functions }: Profile, query: string, signal: AbortSignal): Promise<Matches> {
  const asText = (fold: (text: string) => string, wanted = fold(query)) =>
    Uint8Array.from(
      functions,
      ({ name, label = "" }) => Number(fold(name).includes(wanted) || fold(label).includes(wanted)),
    );
  const lowerCase = (text: string) => text.toLowerCase();
  const found = asText(query === lowerCase(query) ? lowerCase : (text) => text);
  if (found.includes(1)) return Promise.resolve(found);
  const pattern = expressionOf(query);
  if (pattern) return matchInWorker(pattern, functions.map(({ name }) => name), signal);
  return Promise.resolve(asText(lowerCase));
}

/** The weight of the samples in a branch that have a match anywhere on their stack, also outside the branch. */
export function matchedWeight(
  profile: Profile,
  { nodes: { self } }: Selection,
  matches: Matches,
  branch: Branch,
  isInverted: boolean,
): number {
  const { parents, functions } = profile.stacks;
  const { path } = branch;
  const hasMatch = stacksWith(profile.stacks, matches);
  /** For each node, how much of the path its stack starts with, or -1 once it has left the path. */
  const followed = new Int32Array(parents.length);
  const endsInPath = (leaf: number) => {
    let node = leaf;
    return path.every((id) => functions[node] === id && (node = parents[node]) >= 0);
  };
  let weight = 0;
  for (let node = 1; node < parents.length; node++) {
    const steps = followed[parents[node]];
    followed[node] = steps === path.length
      ? steps
      : steps >= 0 && functions[node] === path[steps]
      ? steps + 1
      : -1;
    if (hasMatch[node] === 0 || self.weights[node] === 0) continue;
    if (isInverted ? endsInPath(node) : followed[node] === path.length) weight += self.weights[node];
  }
  return weight;
}
