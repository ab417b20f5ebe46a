import type { Cursor } from "../../bytes/cursor.ts";
import type { RecordedEvent } from "../stream/events.ts";
import { type Layout, TYPE } from "./layout.ts";

/** The events of any record but a sample or a counter's allocation. `cursor` is past the header. */
export function readProcessRecord(type: number, cursor: Cursor, layout: Layout): RecordedEvent[] {
  const pointer = () => cursor.address(layout.pointerBytes);
  const text = () => cursor.paddedString(cursor.remaining);
  const paddedPid = () => cursor.sub(layout.isOld ? 4 : 8).i32();
  const named = (pid: number, path: string, isExec: boolean): RecordedEvent => (
    { kind: "name", pid, tid: pid, name: path.slice(path.lastIndexOf("/") + 1), isExec }
  );
  switch (type) {
    case TYPE.drop:
      // Only some kernels say how many records they dropped.
      return [{ kind: "lost", what: "records", count: cursor.remaining >= 16 ? cursor.seek(28).u32() : 1 }];
    case TYPE.attach: {
      cursor.skip(4);
      const [pid, path] = [cursor.i32(), text()];
      return [named(pid, path, false)];
    }
    case TYPE.exec: {
      const pid = paddedPid();
      const placement = layout.majorVersion >= 10 && !layout.isOld
        ? { interpreterBase: pointer(), programBase: pointer() }
        : { entry: pointer() };
      if (layout.isOld) cursor.skip(4);
      const path = text();
      return [named(pid, path, true), { kind: "image", pid, path, placement }];
    }
    case TYPE.fork: {
      const [parentPid, pid] = [cursor.i32(), cursor.i32()];
      return [{ kind: "fork", pid, tid: pid, parentPid, parentTid: parentPid, inheritsMappings: true }];
    }
    case TYPE.processExit: {
      const pid = cursor.i32();
      return [{ kind: "exit", pid, tid: pid }];
    }
    case TYPE.mapIn:
      return [{ kind: "image", pid: paddedPid(), placement: { start: pointer() }, path: text() }];
    case TYPE.mapOut:
      return [{ kind: "unmap", pid: paddedPid(), start: pointer(), end: pointer() }];
    case TYPE.threadCreate: {
      const [tid, pid] = [cursor.i32(), cursor.i32()];
      cursor.skip(8);
      return [{ kind: "name", pid, tid, name: text(), isExec: false }];
    }
    case TYPE.processCreate: {
      const pid = cursor.sub(8).i32();
      return [{ kind: "name", pid, tid: pid, name: text(), isExec: false }];
    }
  }
  return [];
}
