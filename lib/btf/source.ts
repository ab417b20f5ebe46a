import { canonicalName } from "../symbol/typed_name.ts";
import type { TypeSource } from "../ctype/types.ts";
import type { Btf } from "./btf.ts";
import { storeOf } from "./store.ts";
import type { BtfKind } from "./table/kinds.ts";
import type { BtfType } from "./type.ts";

const DATA_KINDS: readonly BtfKind[] = [
  "struct",
  "union",
  "typedef",
  "enum",
  "enum64",
  "int",
  "float",
  "fwd",
];

/** A file's BTF, and that of its base, as a place to look types up. */
export function btfSource(btf: Btf): TypeSource {
  const ofKinds = (kinds: readonly BtfKind[]): BtfType[] =>
    [btf, btf.base].flatMap((each) => each ? kinds.flatMap((kind) => each.types(kind)) : []);
  return {
    origin: storeOf(btf).origin,
    withKey: (key) =>
      key.includes(" ")
        ? ofKinds(["int", "float"]).filter(({ name }) => canonicalName(name) === key)
        : DATA_KINDS.flatMap((kind) => btf.findTypes(key, kind)),
    keys: () => ofKinds(DATA_KINDS).map(({ name }) => name),
    matching: (test) => ofKinds(DATA_KINDS).filter(({ name }) => name !== "" && test(name)),
    enums: () => ofKinds(["enum", "enum64"]),
  };
}
