import { unlessUnreachable } from "../../../../lib/bytes/error.ts";
import { openDso, toJson } from "../../../../lib/mod.ts";
import { formatType, typeRecord } from "../../../../lib/render/types.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

const FILES = [
  "values/bin/plain",
  ...["gcc-2", "gcc-types", "clang-cxx", "clang-lto", "clang-s390x"].map((name) => `dwarf/built/${name}`),
];

export function seeds() {
  return FILES.flatMap((name) => {
    const bytes = Deno.readFileSync(fixture(name));
    const parts = [
      /debug_(info|types)$/,
      /debug_abbrev$/,
      ...name === FILES[0] ? [/debug_info$/, /debug_|data|rela/] : [],
    ];
    return parts.map((sections) => ({ bytes, regions: elfRegions(bytes, sections) }));
  });
}

export function walk(bytes) {
  const dso = openDso(bytes);
  const steps = [
    () => toJson([dso.units(), dso.inlinedAt("step"), dso.types.findEnumerators("*")]),
    ...dso.types.findTypes("*").map((type) => () => {
      toJson([
        formatType(type, { cacheLine: 64 }),
        typeRecord(type),
        type.methods(),
        type.templateArguments(),
      ]);
      if (type.size <= 256) type.decode(new Uint8Array(256).fill(1));
    }),
    ...dso.variableNames().map((name) => () => {
      const value = dso.variable(name);
      toJson([value.format({ follow: 3 }), value.toJsonValue({ items: 100 }), value.fields()]);
    }),
  ];
  steps.forEach(unlessUnreachable);
}
