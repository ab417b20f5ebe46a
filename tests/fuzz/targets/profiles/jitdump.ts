import { memorySource } from "../../../../lib/bytes/source.ts";
import { CodeHistory } from "../../../../lib/profile/replay/code_history.ts";
import { arrivalsOf } from "../../../../lib/profile/replay/jit_code.ts";
import { JitDump } from "../../../../lib/recording/jitdump.ts";
import { openElf } from "../../../../lib/open/elf.ts";
import { JitTables } from "../../../../lib/unwind/jit_tables.ts";
import { fixture } from "../../../support/run.ts";
import { jitdumpBuilder } from "../../../recording/builders.ts";

export function seeds() {
  return [true, false].map((littleEndian) => {
    const dump = jitdumpBuilder({ littleEndian });
    const lines = dump.lines(1, 0x7000, [[0x7000, 3, "app.js"], [0x7008, 4, null]]);
    return {
      bytes: dump.file([
        lines,
        dump.unwinding(1, openElf(fixture("elf/hello")).sectionData(".eh_frame")),
        dump.load(1, 1, "first", 0x7000, 17),
        dump.move(2, 1, 0x7000, 0x8000, 17),
        dump.load(3, 2, "second", 0x7000, 9),
      ]),
    };
  });
}

export function walk(bytes) {
  const dump = new JitDump(memorySource(bytes), []);
  for (const timeOf of [Number, undefined]) {
    const history = new CodeHistory(arrivalsOf(dump, timeOf));
    for (const code of dump.code) {
      history.find(code.start, 2);
      dump.lineAt(code, code.size);
      dump.bytesOf(code);
      new JitTables(dump).rowAt(code, 4);
    }
  }
}
