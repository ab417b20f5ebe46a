import { PLUGIN, ROOT, WORK } from "../../../profile/support.ts";
import { walkRecording } from "../../../profile/walk.ts";
import { hwpmcBuilder } from "../../../recording/builders.ts";

export function seeds() {
  return [{}, { version: 9, pointerBytes: 4 }, { version: "old", littleEndian: false }].map((layout) => {
    const log = hwpmcBuilder(layout);
    const bytes = log.log([
      [log.allocate(1, 2, 3), log.allocateNamed(2, "cycles"), log.exec(5, 3, WORK.path, { entry: 0x5000 })],
      [
        log.mapIn(5, 4, PLUGIN.path, 0x8000),
        log.mapIn(-1, 4, "kernel", 0x9000),
        log.thread(5, 4, 6, "worker"),
      ],
      [log.fork(6, 5, 5), log.mapOut(6, 6, 0x8000, 0x8500), log.drop(7), log.exit(5, 7)],
      [
        log.sample(5, 8, [0x8000 + PLUGIN.sum, WORK.main + 9]),
        log.sample(6, 9, [0x9100], { isUser: false, ibsWords: 2 }),
      ],
    ]);
    return { bytes };
  });
}

export function walk(bytes) {
  walkRecording(bytes, { root: ROOT });
}
