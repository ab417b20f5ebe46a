import { concatBytes } from "../../bytes/source.ts";
import { RECORD } from "../../recording/perf/side_records.ts";
import type { PerfFileWriter } from "../../recording/perf/write/file.ts";
import { finishedRoundRecord, lostRecord } from "../../recording/perf/write/records.ts";
import { forEachRecord } from "../sys/perf_event_ring.ts";
import type { RecordedBinaries } from "./binaries.ts";
import type { RecordEvents } from "./events.ts";

const THROTTLE = 5;
/** After the header, the address and the thread. */
const SAMPLE_TIME_OFFSET = 24;

/** Moves records from the rings to the file, and counts them. */
export class RecordStream {
  samples = 0;
  lostSamples = 0;
  /** Mappings, forks and names that the kernel dropped. */
  lostSideRecords = 0;
  wasThrottled = false;
  firstTime = 0n;
  lastTime = 0n;

  constructor(
    readonly events: RecordEvents,
    readonly writer: PerfFileWriter,
    readonly binaries: RecordedBinaries,
  ) {}

  addSideRecords(records: Uint8Array): void {
    forEachRecord(records, (type, view, offset, size) => {
      if (type === RECORD.lost) this.lostSideRecords += lostCount(view, offset);
      if (type === RECORD.mmap2) {
        this.binaries.identify(records.subarray(offset, offset + size), this.writer.size + offset);
      }
    });
    this.writer.append(records);
  }

  /** One pass over all rings. */
  drain(): void {
    const size = this.writer.size;
    // All are taken before the slow work, so that a pass is close to one moment in time.
    const side = this.events.sideRings.map((ring) => ring.take());
    const samples = this.events.sampleRings.map((ring) => ring.take());
    this.addSideRecords(concatBytes(side));
    for (const records of samples) this.#addSamples(records);
    if (this.writer.size > size) this.writer.append(finishedRoundRecord());
  }

  finish(): void {
    this.events.control("disable");
    this.drain();
    const untold = this.events.lostSamples() - this.lostSamples;
    if (untold > 0) this.#addSamples(lostRecord(untold, this.lastTime));
  }

  #addSamples(records: Uint8Array): void {
    forEachRecord(records, (type, view, offset) => {
      if (type === RECORD.lost) this.lostSamples += lostCount(view, offset);
      if (type === THROTTLE) this.wasThrottled = true;
      if (type !== RECORD.sample) return;
      const time = view.getBigUint64(offset + SAMPLE_TIME_OFFSET, true);
      if (this.samples++ === 0 || time < this.firstTime) this.firstTime = time;
      if (time > this.lastTime) this.lastTime = time;
    });
    this.writer.append(records);
  }
}

function lostCount(view: DataView, offset: number): number {
  return Number(view.getBigUint64(offset + 16, true));
}
