import type { Cursor } from "../../bytes/cursor.ts";
import { checkLimit } from "../../bytes/limits.ts";
import type { RecordingFacts } from "../stream/events.ts";
import { TYPE } from "./layout.ts";

interface Pmc {
  readonly counter: number;
  readonly period: number;
}

/**
 * The performance counters (PMCs) of a log. A system-wide recording has a PMC for each CPU, so the PMCs of
 * one event are merged into one counter.
 */
export class PmcTable {
  readonly #byId = new Map<number, Pmc>();
  readonly #countersByName = new Map<string, number>();

  constructor(readonly facts: RecordingFacts) {}

  allocate(type: number, body: Cursor): void {
    const [id, event] = [body.u32(), body.u32()];
    body.skip(Math.min(8, body.remaining));
    // The names of fixed events are in libpmc's tables for each CPU, not in the log.
    const name = type === TYPE.allocateNamed && body.paddedString(body.remaining) ||
      `event:0x${event.toString(16)}`;
    const period = type === TYPE.allocate && body.remaining >= 8 ? body.amount(8) : 1;
    this.#add(id, name, period || 1);
  }

  find(id: number): Pmc {
    return this.#byId.get(id) ?? this.#add(id, "unknown", 1);
  }

  #add(id: number, name: string, period: number): Pmc {
    const { counters } = this.facts;
    if (!this.#countersByName.has(name)) {
      this.#countersByName.set(name, counters.length);
      counters.push({ name, unit: "count", userRegisters: 0n, hasStacks: true });
    }
    checkLimit("sections", this.#byId.size, "count of PMCs");
    const pmc = { counter: this.#countersByName.get(name)!, period };
    this.#byId.set(id, pmc);
    return pmc;
  }
}
