import { encodeText, printable } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Location } from "../../dso/location.ts";
import type { Sample } from "../../profile/reports/samples.ts";
import { toJson } from "../json.ts";
import { describePlace } from "../locations/text.ts";

/** A frame in the layout of `perf script`, which many tools read, after a line for each inlined call. */
function frameText({ address, symbol, bounds, offset, dso, frames }: Location): string {
  const line = (name: string, owner: string, index: number) => {
    const place = frames.at(index) && describePlace(frames.at(index)!);
    return `\t${address.toString(16).padStart(16)} ${printable(`${name} (${owner})`)}\n${
      place ? `  ${place}\n` : ""
    }`;
  };
  const named = symbol ?? bounds;
  return frames.slice(0, -1).map((frame, index) => line(frame.function ?? "[unknown]", "inlined", index))
    .join("") +
    line(
      named ? `${named.name}${offset === null ? "" : `+0x${offset.toString(16)}`}` : "[unknown]",
      dso ?? "[unknown]",
      -1,
    );
}

function headText({ thread, pid, tid, cpu, time, period, event }: Sample): string {
  const where = cpu === null ? "" : ` [${String(cpu).padStart(3, "0")}]`;
  return `${
    printable(
      `${thread} ${pid}/${tid}${where}${time === null ? "" : ` ${time.toFixed(6)}:`} ${period} ${event}:`,
    )
  }\n`;
}

/** Writes samples as text or JSON lines. Samples share their locations, so each is encoded only once. */
export class SampleWriter {
  readonly #encoded = new WeakMap<Location, Uint8Array>();

  constructor(readonly output: ByteWriter, readonly isJson: boolean) {}

  write(sample: Sample): void {
    const { output, isJson } = this;
    // The stack is the last field, so "]}" ends it.
    output.text(isJson ? toJson({ ...sample, stack: [] }).slice(0, -2) : headText(sample));
    sample.stack.forEach((location, index) => {
      if (isJson && index > 0) output.byte(0x2c);
      output.bytes(this.#encoded.get(location) ?? this.#encode(location));
    });
    output.text(isJson ? "]}\n" : "\n");
  }

  #encode(location: Location): Uint8Array {
    return this.#encoded.getOrInsert(
      location,
      encodeText(this.isJson ? toJson(location) : frameText(location)),
    );
  }
}
