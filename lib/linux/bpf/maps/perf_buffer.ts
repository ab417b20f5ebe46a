import { compareBigints } from "../../../bytes/address.ts";
import { ERRNO, SystemError } from "../../sys/libc.ts";
import { PerfEvent } from "../../sys/perf_event.ts";
import { EVENT_TYPE } from "../../sys/perf_event_names.ts";
import { forEachRecord, PerfRing } from "../../sys/perf_event_ring.ts";
import { cpuList } from "../../sys/proc.ts";
import { bytesOfWords } from "../../sys/bpf_call.ts";
import type { LoadedBpfMap } from "./loaded_map.ts";

const SOFTWARE_BPF_OUTPUT = 10n;
const SAMPLE_TIME_AND_RAW = 1 << 2 | 1 << 10;
const CLOCK_MONOTONIC = 1;
const RECORD = { LOST: 2, SAMPLE: 9 } as const;
const RING_BYTES = 1 << 20;

interface Sample {
  readonly time: bigint;
  readonly cpu: number;
  readonly data: Uint8Array;
}

/** The reading end of a perf event array: a ring for each CPU, which gets only what programs write to the map. */
export class PerfBuffer {
  readonly #rings = new Map<number, PerfRing>();
  #held: Sample[] = [];
  #reportedLost = 0;
  #countsLost = true;

  constructor(readonly map: LoadedBpfMap, owner: DisposableStack) {
    for (const cpu of cpuList("online").filter((each) => each < map.definition.maxEntries)) {
      const event = owner.use(this.#open(cpu));
      this.#rings.set(cpu, owner.use(new PerfRing(event, RING_BYTES)));
      map.set(bytesOfWords([cpu]), bytesOfWords([event.fd]));
    }
  }

  get fds(): number[] {
    return [...this.#rings.values()].map(({ event }) => event.fd);
  }

  /** A ring tells of a loss only with its next record, so the kernel's own count is better where there is one. */
  get lost(): number {
    if (!this.#countsLost) return this.#reportedLost;
    return this.#rings.values().reduce((sum, { event }) => sum + Number(event.read(2)[1]), 0);
  }

  /** The records in the order of their times, so that a thread's stay in order when it changes CPU. */
  take(): Sample[] {
    const known = this.#held.concat(this.#read());
    // While one ring was read, another that was read before it may have got an earlier record.
    const limit = known.reduce((latest, { time }) => time > latest ? time : latest, 0n);
    const all = known.concat(this.#read()).sort((a, b) => compareBigints(a.time, b.time));
    this.#held = all.filter(({ time }) => time > limit);
    return all.slice(0, all.length - this.#held.length);
  }

  #open(cpu: number): PerfEvent {
    const READ_LOST = 1 << 4;
    const attribute = {
      ...{ type: EVENT_TYPE.software, config: SOFTWARE_BPF_OUTPUT, period: 1, wakeup: 1 },
      ...{ sampleType: SAMPLE_TIME_AND_RAW, clock: CLOCK_MONOTONIC, flags: { useClock: true } },
    };
    const open = (readFormat: number) =>
      new PerfEvent({ ...attribute, readFormat }, -1, cpu, `the perf buffer of ${this.map.name}`);
    try {
      return open(READ_LOST);
    } catch (error) {
      if (!(error instanceof SystemError && error.errno === ERRNO.EINVAL)) throw error;
      // Before Linux 6.0.
      this.#countsLost = false;
      return open(0);
    }
  }

  #read(): Sample[] {
    const samples: Sample[] = [];
    for (const [cpu, ring] of this.#rings) {
      const records = ring.take();
      forEachRecord(records, (type, view, offset) => {
        if (type === RECORD.LOST) this.#reportedLost += Number(view.getBigUint64(offset + 16, true));
        if (type !== RECORD.SAMPLE) return;
        const data = records.subarray(offset + 20, offset + 20 + view.getUint32(offset + 16, true));
        samples.push({ time: view.getBigUint64(offset + 8, true), cpu, data });
      });
    }
    return samples;
  }
}
