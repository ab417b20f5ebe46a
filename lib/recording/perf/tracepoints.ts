// perf's "tracing data": copies of the tracefs files that describe a recording's tracepoints.
import { Cursor } from "../../bytes/cursor.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { decodeText } from "../../bytes/text.ts";
import { parseTraceFields, type TraceField } from "../stream/trace_fields.ts";

export const TRACING_MAGIC = "\x17\x08Dtracing";

export interface TraceFormat {
  readonly name: string;
  readonly fields: readonly TraceField[];
}

/** The formats by their ids, which are the `config` of their events. */
export function readTracingData(section: Cursor): Map<number, TraceFormat> {
  if (decodeText(section.bytes(TRACING_MAGIC.length)) !== TRACING_MAGIC) section.fail("not tracing data");
  section.string();
  const [isBigEndian, longBytes] = section.bytes(2);
  const cursor = new Cursor(section.bytes(section.remaining), isBigEndian ? "big" : "little", section.place);
  const text = () => decodeText(cursor.bytes(cursor.amount(8), "tracepoint format"));
  cursor.skip(4, "page size");
  for (let header = 0; header < 2; header++) {
    cursor.string();
    text();
  }
  const formats = new Map<number, TraceFormat>();
  const readCategory = (category: string) => {
    for (let count = cursor.u32(); count > 0; count--) {
      const format = text();
      const [, name, id] = /^name: (.*)\nID: (\d+)/.exec(format) ?? [];
      const fields = parseTraceFields(format, longBytes === 4 ? 4 : 8).slice(0, LIMITS.traceFields);
      if (name) formats.set(Number(id), { name: `${category}:${name}`, fields });
    }
  };
  readCategory("ftrace");
  for (let count = cursor.u32(); count > 0; count--) readCategory(cursor.string());
  return formats;
}
