import { ObjscopeError } from "../../bytes/error.ts";
import { spellings } from "../../symbol/name_search.ts";
import type { SampleTable } from "../model/sample_table.ts";
import { stableName } from "../../demangle/stable_name.ts";

const MATCHES_LISTED = 5;

/** The names that some stack has. */
function usedNames({ stacks, frames }: SampleTable): string[] {
  const isUsed = new Uint8Array(frames.length);
  for (let node = 1; node < stacks.size; node++) isUsed[stacks.stepOf(node)] = 1;
  return [...new Set(frames.filter((_, step) => isUsed[step]).map(({ name }) => name))];
}

function listed(names: readonly string[]): string {
  const shortest = names.toSorted((a, b) => a.length - b.length).slice(0, MATCHES_LISTED);
  return shortest.join(", ") +
    (names.length > MATCHES_LISTED ? ` and ${names.length - MATCHES_LISTED} more` : "");
}

/**
 * For each frame of the table, whether it is the function that the user typed. `work` finds `work<long>(int)`
 * and `work.isra.0`. Failing those it finds `app::work` or `main.work`, unless several scopes have one.
 */
export function framesNamed(table: SampleTable, typed: string): boolean[] {
  const wanted = typed.replace(/\s+/g, "");
  const word = /\w*/.exec(wanted)![0];
  const candidates = usedNames(table).filter((name) => name.includes(word))
    .map((name) => ({ name, forms: [...spellings(name), ...spellings(stableName(name))] }));
  const endsInWanted = (form: string) => form.endsWith(`::${wanted}`) || form.endsWith(`.${wanted}`);
  let found = candidates.filter(({ forms }) => forms.includes(wanted));
  if (found.length === 0) {
    found = candidates.filter(({ forms }) => forms.some(endsInWanted));
    const scoped = new Set(found.map(({ forms }) => forms.findLast(endsInWanted)!));
    if (scoped.size > 1) throw new ObjscopeError("usage", `${typed} is ambiguous: ${listed([...scoped])}`);
  }
  const names = new Set(found.map(({ name }) => name));
  return table.frames.map(({ name }) => names.has(name));
}

/** The error for a function that is on no stack. It lists those of `names` that hold what was typed. */
export function notSampled(typed: string, names: Iterable<string>, path: string): ObjscopeError {
  const near = [...new Set(names)].filter((name) =>
    name !== typed && name.toLowerCase().includes(typed.toLowerCase())
  );
  const hint = near.length > 0 ? `; near matches: ${listed(near)}` : "";
  return new ObjscopeError("not-found", `no sample has a function named ${typed} on its stack${hint}`, {
    path,
  });
}
