import { concatBytes } from "../../../bytes/source.ts";
import { encodeText } from "../../../bytes/text.ts";
import { TRACING_MAGIC } from "../tracepoints.ts";
import { u32s, u64s } from "./records.ts";

/** The texts of tracefs that describe some tracepoints. */
export interface TracingFiles {
  readonly pageBytes: number;
  readonly headerPage: string;
  readonly headerEvent: string;
  readonly formats: readonly { readonly category: string; readonly text: string }[];
}

/** The section that `readTracingData` reads, as a little-endian machine with 8-byte longs writes it. */
export function tracingDataSection(
  { pageBytes, headerPage, headerEvent, formats }: TracingFiles,
): Uint8Array {
  const sized = (text: string) => [u64s(encodeText(text).length), encodeText(text)];
  const categories = Map.groupBy(formats, ({ category }) => category);
  return concatBytes([
    encodeText(`${TRACING_MAGIC}0.6\0\0\x08`),
    u32s(pageBytes),
    encodeText("header_page\0"),
    ...sized(headerPage),
    encodeText("header_event\0"),
    ...sized(headerEvent),
    u32s(0, categories.size),
    ...[...categories].flatMap(([category, own]) => [
      encodeText(`${category}\0`),
      u32s(own.length),
      ...own.flatMap(({ text }) => sized(text)),
    ]),
    // No kernel symbols, printk formats or saved command lines follow.
    u32s(0, 0),
    u64s(0),
  ]);
}
