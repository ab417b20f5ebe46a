import { ObjscopeError } from "../../bytes/error.ts";

export const EVENT_TYPE = { hardware: 0, software: 1, tracepoint: 2, raw: 4 } as const;

/** In the order of their `config` values, with other spellings after a bar. */
const HARDWARE = `cycles|cpu-cycles instructions cache-references cache-misses branches|branch-instructions
  branch-misses bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles`;
const SOFTWARE = `cpu-clock task-clock page-faults|faults context-switches|cs cpu-migrations|migrations
  minor-faults major-faults alignment-faults emulation-faults`;

export interface NamedEvent {
  /** Without modifiers. */
  readonly name: string;
  readonly type: number;
  readonly config: bigint;
  /** `u` for user code only, `k` for the kernel only, or empty. */
  readonly only: string;
  /** The count of `p` modifiers, which ask for less skid. */
  readonly precision?: number;
}

/** An event as perf's `-e` names it: `cycles`, `page-faults:u`, or `r01c2` for a raw code. */
export function parseEventName(text: string): NamedEvent {
  const [, name = "", modifiers = ""] = /^([\w-]+)(?::([ukp]+))?$/.exec(text.toLowerCase()) ?? [];
  const scopes = ["u", "k"].filter((scope) => modifiers.includes(scope));
  const only = scopes.length === 1 ? scopes[0] : "";
  const precision = Math.min(3, modifiers.split("p").length - 1);
  for (const [type, names] of [[EVENT_TYPE.hardware, HARDWARE], [EVENT_TYPE.software, SOFTWARE]] as const) {
    const config = names.split(/\s+/).findIndex((spellings) => spellings.split("|").includes(name));
    if (config >= 0) return { name, type, config: BigInt(config), only, precision };
  }
  if (/^r[0-9a-f]{1,16}$/.test(name)) {
    return { name, type: EVENT_TYPE.raw, config: BigInt(`0x${name.slice(1)}`), only, precision };
  }
  const known = `${HARDWARE} ${SOFTWARE}`.replace(/\|\S+/g, "").split(/\s+/).join(", ");
  throw new ObjscopeError(
    "usage",
    `cannot sample "${text}": give one of ${known} or a raw code such as r01c2, with :u or :k if need be`,
  );
}
