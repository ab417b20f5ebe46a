export { record, type RecordResult } from "./record.ts";
export type { RecordOptions } from "./record_options.ts";
