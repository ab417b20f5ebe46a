// Reading bytes safely, for every other folder. A `ByteSource` gives ranges of a file or buffer, and a
// `Cursor` reads checked values from them. Damage is reported as an `ObjscopeError`, and `LIMITS` holds every
// cap. `tables/` has searching, sorting and typed-array maps; `compress/` has all decompression.
export { type AddressLike, hex } from "./address.ts";
export type { ByteOrder } from "./cursor.ts";
export { type ErrorCode, ObjscopeError } from "./error.ts";
export type { ByteSink } from "./sink.ts";
