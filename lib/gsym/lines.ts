import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { countAtMost } from "../bytes/tables/search.ts";
import { FrameTable, NO_FRAME } from "../symbol/frame_table.ts";
import { LineFinder } from "../symbol/line_finder.ts";
import type { LineCode, LineLookup } from "../symbol/lookup.ts";
import { StringPool } from "../symbol/string_pool.ts";
import type { GsymFile } from "./file.ts";
import { type FunctionInfo, readFunctionInfo, type Scope } from "./function_info.ts";

/** The source lines and inlined calls in a GSYM file. */
export class GsymLines implements LineLookup {
  readonly #strings = new StringPool();
  readonly #infos = new Map<number, FunctionInfo | undefined>();
  readonly #stringAt: (offset: number) => number;
  /** Records do not overlap in a sound file, so decoding each one once reads no more than the file has. */
  #unread: number;

  constructor(readonly file: GsymFile, readonly warnings: string[]) {
    this.#stringAt = this.#strings.idsOf(file.strings, { path: file.path }, warnings);
    this.#unread = file.size;
  }

  frames(addresses: BigUint64Array): FrameTable {
    const frames = new FrameTable(addresses.length, this.#strings);
    addresses.forEach((address, position) => {
      const index = this.file.functionAt(address);
      const info = index < 0 ? undefined : this.#infoOf(index);
      const offset = info ? Number(address - this.file.address(index)) : 0;
      if (info && offset < info.size) frames.innermost[position] = this.#addChain(frames, info, offset);
    });
    return frames;
  }

  findLine(path: string, line: number): LineCode {
    const finder = new LineFinder(path, line);
    for (let index = 0; index < this.file.count; index++) {
      const { rows = [], size = 0 } = this.#infoOf(index) ?? {};
      const at = (offset = size) => this.file.address(index) + BigInt(Math.min(offset, size));
      rows.forEach((row, position) => {
        const file = this.#strings.text(this.#pathOf(row.file));
        if (finder.wants(file)) finder.add(file, row.line, at(row.offset), at(rows[position + 1]?.offset));
      });
    }
    return finder.result();
  }

  #infoOf(index: number): FunctionInfo | undefined {
    const read = () => {
      checkInterrupt();
      if (this.#unread < 0) {
        throw new ObjscopeError("malformed", "functions overlap", { path: this.file.path });
      }
      const cursor = this.file.record(index);
      const start = cursor.offset;
      try {
        return readFunctionInfo(cursor);
      } finally {
        this.#unread -= cursor.offset - start;
      }
    };
    return this.#infos.getOrInsertComputed(index, () => tolerate(this.warnings, read));
  }

  #pathOf(file: number): number {
    const [folder, name] = this.file.sourceFile(file);
    return this.#strings.joinPath(this.#stringAt(folder), this.#stringAt(name));
  }

  /** Adds the frames from the function inwards, and returns the innermost. */
  #addChain(frames: FrameTable, { rows, calls, name }: FunctionInfo, offset: number): number {
    const row = rows[countAtMost(rows.length, (position) => rows[position].offset, offset) - 1];
    if (!row) return NO_FRAME;
    const covers = ({ ranges }: Scope) => ranges.some(([start, end]) => start <= offset && offset < end);
    for (let caller = NO_FRAME, call = calls.find(covers);; call = call.children.find(covers)) {
      const frame = frames.add(this.#pathOf(call?.callFile ?? row.file), call?.callLine ?? row.line, 0, 0);
      frames.setFunction(frame, this.#stringAt(name), caller, 0);
      if (!call) return frame;
      [caller, name] = [frame, call.name];
    }
  }
}
