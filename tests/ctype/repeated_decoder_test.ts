import assert from "node:assert/strict";
import { repeatedDecoder } from "../../lib/ctype/repeated_decoder.ts";
import { openBtf } from "../../lib/mod.ts";
import { testWith } from "../support/needs.ts";

const KERNEL = "/sys/kernel/btf/vmlinux";

testWith([KERNEL], "the decoder for maps agrees with the general one on the kernel's small types", () => {
  const btf = openBtf(KERNEL);
  const types = [...btf.types("int"), ...btf.types("struct")].filter(({ size }) => size > 0 && size <= 24);
  assert.ok(types.length > 1000);
  for (const type of types) {
    const bytes = Uint8Array.from({ length: type.size }, (_, index) => type.id * 31 + index * 89);
    assert.deepEqual(repeatedDecoder(type)(bytes), type.decode(bytes), type.name);
  }
});
