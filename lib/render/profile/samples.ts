import { encodeText, printable } from "../../bytes/text.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Location } from "../../dso/location.ts";
import type { Sample } from "../../profile/reports/samples.ts";
import type { TraceValue } from "../../recording/stream/trace_fields.ts";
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

function valueText(value: TraceValue): string {
  if (Array.isArray(value)) return `[${value.map(valueText)}]`;
  return typeof value === "bigint" && value >= 0n ? `0x${value.toString(16)}` : `${value ?? "?"}`;
}

/** What follows the event's name: a state, a tracepoint's fields, and the data that was touched. */
function detailText({ state, fields = {}, data }: Sample): string {
  const words = Object.entries(fields).map(([name, value]) => ` ${name}=${valueText(value)}`);
  const place = data?.symbol ? ` ${data.symbol.name}+0x${data.offset!.toString(16)}` : "";
  return (state ? ` ${state}` : "") + words.join("") +
    (data ? ` ${data.address.toString(16)}${place} (${data.dso ?? "[unknown]"})` : "");
}

function headText(sample: Sample): string {
  const { thread, pid, tid, cpu, time, period, event } = sample;
  const detail = sample.state || sample.fields || sample.data ? detailText(sample) : "";
  const where = cpu === null ? "" : ` [${String(cpu).padStart(3, "0")}]`;
  return `${
    printable(
      `${thread} ${pid}/${tid}${where}${
        time === null ? "" : ` ${time.toFixed(6)}:`
      } ${period} ${event}:${detail}`,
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
