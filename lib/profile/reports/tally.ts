import { TupleTable, withRoom } from "../../bytes/tables/tuple_table.ts";
import type { UnwindStop } from "../../unwind/unwind.ts";
import type { SampleFilter } from "../model/filter.ts";
import { Replay } from "../replay/replay.ts";
import type { Session } from "../replay/session.ts";
import type { Sites } from "../model/sites.ts";
import { type InlineStyle, profileFramesOf, sourceFramesOf } from "../model/source_frames.ts";
import type { ProfileFrame, ProfileStack } from "../model/stack.ts";
import type { Task } from "../replay/tasks.ts";

type Owner = Pick<ProfileStack, "pid" | "tid" | "process" | "thread">;

/** How finely stacks are told apart: memory follows the number of distinct ones. */
export interface Grain {
  readonly owner: "names" | "process" | "thread";
  /** By instruction rather than by function. */
  readonly bySite: boolean;
}

export interface TalliedStack {
  readonly counter: number;
  readonly owner: Owner;
  /** How unwinding ended, if the sample had a saved stack. */
  readonly stop: UnwindStop | undefined;
  /** Sites or routines, as the grain has it; innermost first. */
  readonly steps: Int32Array;
  readonly samples: number;
  readonly period: number;
}

const STOPS = [undefined, "end", "no-unwind-info", "no-memory", "bad-frame", "limit"] as const;
const HEAD = 3;

/** Counts a recording's samples by distinct stack, in one pass. */
export class Tally {
  readonly lost: { records: number; samples: number };
  readonly sites: Sites;
  readonly #table = new TupleTable();
  readonly #owners: Owner[] = [];
  readonly #ownerIds = new Map<string, number>();
  readonly #ownersByTask = new WeakMap<Task, number>();
  /** For each stack, its samples and then its period. */
  #amounts = new Float64Array(1 << 10);

  constructor(readonly session: Session, filter: SampleFilter, readonly grain: Grain) {
    const replay = new Replay(session, filter, { bySite: grain.bySite, onlyCounts: true });
    this.sites = replay.sites;
    this.#count(replay);
    this.lost = replay.state.lost;
  }

  *tallied(): Generator<TalliedStack> {
    for (let id = 0; id < this.#table.size; id++) {
      const tuple = this.#table.at(id);
      yield {
        counter: tuple[0],
        owner: this.#owners[tuple[1]],
        stop: STOPS[tuple[2]],
        steps: tuple.subarray(HEAD),
        samples: this.#amounts[2 * id],
        period: this.#amounts[2 * id + 1],
      };
    }
  }

  /** Every site or routine that some stack has. */
  steps(): Set<number> {
    const used = new Set<number>();
    for (const { steps } of this.tallied()) for (const step of steps) used.add(step);
    return used;
  }

  *stacks(style: InlineStyle): Generator<ProfileStack> {
    const { sites, session: { recording } } = this;
    const source = this.grain.bySite ? sourceFramesOf(sites, this.steps()) : undefined;
    const framesBySite = new Map<number, ProfileFrame[]>();
    const framesAt = (site: number) => profileFramesOf(sites, site, source!.get(site) ?? [], style);
    for (const { counter, owner, steps, samples, period } of this.tallied()) {
      const { name: event, unit } = recording.facts.counters[counter];
      const frames: ProfileFrame[] = [];
      for (let index = 0; index < steps.length; index++) {
        if (source) frames.push(...framesBySite.getOrInsertComputed(steps[index], framesAt));
        else frames.push(sites.routines[steps[index]].frame);
      }
      const { pid, tid, process, thread } = owner;
      yield { event, unit, pid, tid, process, thread, frames, samples, period };
    }
  }

  #count(replay: Replay): void {
    const { steps } = replay;
    const tuple = new Int32Array(HEAD + steps.length);
    let task;
    for (let sample; (sample = replay.next());) {
      const { depth } = sample;
      tuple[0] = sample.counter;
      if (replay.task !== task) tuple[1] = this.#ownerOf(task = replay.task);
      tuple[2] = replay.stop === undefined ? 0 : STOPS.indexOf(replay.stop);
      for (let index = 0; index < depth; index++) tuple[HEAD + index] = steps[index];
      const at = 2 * this.#table.intern(tuple, HEAD + depth);
      this.#amounts = withRoom(this.#amounts, at + 2);
      this.#amounts[at] += sample.count;
      this.#amounts[at + 1] += sample.period;
    }
  }

  #ownerOf(task: Task): number {
    return this.#ownersByTask.get(task) ?? this.#ownersByTask.getOrInsertComputed(task, () => {
      const kind = this.grain.owner;
      const owner = {
        ...task,
        pid: kind === "names" ? null : task.pid,
        tid: kind === "thread" ? task.tid : null,
      };
      return this.#ownerIds.getOrInsertComputed(JSON.stringify(owner), () => this.#owners.push(owner) - 1);
    });
  }
}
