// Lays real container types over made-up memory, whose words are small numbers and pointers into itself.
import { unlessUnreachable } from "../../../../lib/bytes/error.ts";
import { fileScopeOf } from "../../../../lib/dso/data/file_scope.ts";
import { openDso, toJson } from "../../../../lib/mod.ts";
import { makeValue } from "../../../../lib/value/value.ts";
import { fixture } from "../../../support/run.ts";

const START = 0x10000n;
const WORDS = 128;

export function seeds() {
  const [classes, kinds] = ["classes", "kinds"].map((name) => openDso(fixture(`values/bin/${name}.debug`)));
  const groups = [
    ...classes.variableNames("g_*").map((name) => [classes, classes.variable(name).type]),
    ...kinds.findType("kinds::State").members().map(({ type }) => [kinds, type]),
  ];
  return groups.flatMap(([dso, type], number) =>
    [1, 3].map((spacing) => {
      const wordAt = (index) =>
        index % 4 === spacing ? BigInt(index % 5) : START + 8n * BigInt((index * 3 + number) % WORDS);
      return {
        bytes: new Uint8Array(BigUint64Array.from({ length: WORDS }, (_, index) => wordAt(index)).buffer),
        dso,
        type,
      };
    })
  );
}

export function walk(bytes, { dso, type }) {
  const read = (address, length) =>
    address >= START && address - START + BigInt(length) <= bytes.length
      ? bytes.subarray(Number(address - START), Number(address - START) + length)
      : "not in the core";
  const scope = { ...fileScopeOf(dso), memory: { read } };
  const gaps = [{ bitOffset: 8 * (bytes[0] & 31), bitSize: 9, reason: "optimized out" }];
  for (const storage of [{ address: START }, { bytes: bytes.subarray(0, 40), gaps }]) {
    const value = makeValue(type, storage, scope);
    toJson([
      String(value),
      value.format({ follow: 2 }),
      value.format({ raw: true }),
      value.toJsonValue({ items: 1000 }),
    ]);
    const steps = [
      () => value.items().take(1000).toArray(),
      () => value.at(1),
      () => value.toText(),
      () => value.list().toArray(),
    ];
    steps.forEach(unlessUnreachable);
  }
}
