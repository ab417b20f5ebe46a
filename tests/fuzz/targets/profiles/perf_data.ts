import { memorySource } from "../../../../lib/bytes/source.ts";
import { readTar } from "../../../../lib/archive/tar.ts";
import { inputOf } from "../../../../lib/recording/stream/input.ts";
import { readPerfHeader } from "../../../../lib/recording/perf/header.ts";
import { ROOT, WORK } from "../../../profile/support.ts";
import { walkRecording } from "../../../profile/walk.ts";
import { perfBuilder } from "../../../recording/builders.ts";
import { fixture } from "../../../support/run.ts";

/** The header, the attributes, the features, and each record by itself. */
function regionsOf(bytes) {
  const { dataStart, dataEnd, metadata } = readPerfHeader(inputOf(memorySource(bytes)));
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const end = Math.min(dataEnd, bytes.length);
  const records = [];
  for (let offset = dataStart; offset < end; offset += records.at(-1).size) {
    records.push({ offset, size: view.getUint16(offset + 6, metadata.byteOrder === "little") });
  }
  const outer = [{ offset: 0, size: dataStart }, { offset: end, size: 400 }, {
    offset: end,
    size: bytes.length - end,
  }];
  return [...records.slice(0, 24), ...outer, ...outer, ...outer];
}

export function seeds() {
  const system = readTar(memorySource(Deno.readFileSync(fixture("profile/version-1-system.tar")))).get(
    "recording/data",
  );
  const big = perfBuilder({ littleEndian: false });
  return [
    ...["frames", "dwarf", "events", "group", "deferred", "inherited"].map((name) =>
      Deno.readFileSync(fixture(`profile/${name}.data`))
    ),
    ...["kept-version-1", "wall-version-1", "all-switches"].map((name) =>
      Deno.readFileSync(fixture(`record/${name}.data`))
    ),
    system.read(0, system.size),
    big.pipe([
      big.mmap(1, 1, WORK.path, 0x1000, 0x1000),
      big.fork(2, 2, 1),
      big.round,
      big.sample(2, 3, [0x1a50, 0x1b20]),
    ]),
  ].map((bytes) => ({ bytes, regions: regionsOf(bytes) }));
}

export function walk(bytes) {
  walkRecording(bytes, { root: ROOT });
}
