export type { Btf } from "./btf.ts";
export type {
  BtfCoreRecord,
  BtfExt,
  BtfExtRecord,
  BtfFunctionRecord,
  BtfLineRecord,
  CoreKind,
} from "./ext.ts";
export type { BtfKind } from "./kinds.ts";
export type { BtfEnumerator, BtfMember, BtfParameter, BtfType, BtfVariable } from "./type.ts";
export type { BtfValue } from "./decode.ts";
export type { BtfHole, BtfLayout, BtfLayoutMember } from "./layout.ts";
