import { concatBytes } from "../../lib/bytes/source.ts";

/** Little-endian fields: `fields([4, 1], [8, 2n])` is a 32-bit 1 and a 64-bit 2. */
export function fields(...list) {
  return Uint8Array.from(
    list.flatMap(([bytes, value]) =>
      Array.from({ length: bytes }, (_, at) => Number((BigInt(value) >> BigInt(8 * at)) & 255n))
    ),
  );
}

/**
 * A 64-bit little-endian ELF file, for shapes that no compiler makes. A section is
 * `{ name, type, flags, address, data, size, link }`; a segment is `{ address, data }`.
 */
export function elfBytes({ type = 3, machine = 62, sections = [], segments = [] }) {
  const names = new TextEncoder().encode(`\0${sections.map(({ name }) => `${name}\0`).join("")}`);
  const all = [...sections, { name: "", type: 3, data: names }];
  const contents = [];
  let offset = 64 + 56 * segments.length;
  const place = (data = new Uint8Array()) => (contents.push(data), (offset += data.length) - data.length);
  const segmentTable = segments.map(({ address, data }) =>
    fields([4, 1], [4, 5], [8, place(data)], [8, address], [8, 0], [8, data.length], [8, data.length], [8, 1])
  );
  const isExtended = all.length + 1 >= 0xff00;
  let nameOffset = 1;
  const sectionTable = all.map(
    ({ name, type = 1, flags = 0, address = 0, data, size = data?.length ?? 0, link = 0 }) => {
      const start = name ? (nameOffset += name.length + 1) - name.length - 1 : 0;
      return fields(
        [4, start],
        [4, type],
        [8, flags],
        [8, address],
        [8, place(data)],
        [8, size],
        [4, link],
        [4, 0],
        [8, 1],
        [8, 0],
      );
    },
  );
  const header = fields(
    ...[[4, 0x464c457f], [12, 0x010102], [2, type], [2, machine], [4, 1], [8, 0], [8, 64], [8, offset], [
      4,
      0,
    ], [2, 64]],
    ...[[2, 56], [2, segments.length], [2, 64], [2, isExtended ? 0 : all.length + 1], [
      2,
      isExtended ? 0xffff : all.length,
    ]],
  );
  const nullSection = isExtended
    ? fields([32, 0], [8, all.length + 1], [24, all.length])
    : new Uint8Array(64);
  return concatBytes([header, ...segmentTable, ...contents, nullSection, ...sectionTable]);
}

export function symbolBytes({ name, info = 0x12, section, address, size }) {
  return fields([4, name], [2, info], [2, section], [8, address], [8, size]);
}
