export { type AddressLike, hex } from "./address.ts";
export type { ByteOrder } from "./cursor.ts";
export { type ErrorCode, ObjscopeError } from "./error.ts";
