// BTF, the kernel's type format. `table/` indexes the raw records, and `Btf` hands them out as `BtfType`
// objects, which extend the `Type` of `lib/ctype`. `BtfExt` reads the function, line and CO-RE records of a
// BPF object. `dump/` prints all the types, as text or as vmlinux.h.
export type { Btf } from "./btf.ts";
export type {
  BtfCoreRecord,
  BtfExt,
  BtfExtRecord,
  BtfFunctionRecord,
  BtfLineRecord,
  CoreKind,
} from "./ext.ts";
export type { BtfKind } from "./table/kinds.ts";
export type { BtfEnumerator, BtfMember, BtfParameter, BtfType, BtfVariable } from "./type.ts";
export type { BtfValue } from "../ctype/decode.ts";
export type { BtfHole, BtfLayout, BtfLayoutMember } from "./layout.ts";
