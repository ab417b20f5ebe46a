import { architectureNamed } from "../../arch/machines.ts";
import { addWarning } from "../../bytes/error.ts";
import { IS_RETURN, MODE, MODE_MASK, type RawSample, type Recording } from "../../recording/stream/events.ts";
import type { JitDump } from "../../recording/jitdump.ts";
import { JitTables } from "../../unwind/jit_tables.ts";
import { type Code, type Unwinder, unwinderFor, type UnwindStop } from "../../unwind/unwind.ts";
import type { Process } from "./tasks.ts";

const ABI_32 = 1;
const COMPATIBLE_MACHINES: Record<string, string> = { EM_X86_64: "EM_386", EM_AARCH64: "EM_ARM" };

/** Unwinds the copies of the user stack that `perf record --call-graph dwarf` saves. */
export class UserStacks {
  readonly #unwinders = new Map<number, Unwinder | undefined>();
  readonly #jitTables = new Map<JitDump, JitTables>();

  constructor(readonly recording: Recording, readonly arch: string) {}

  /** Puts the unwound frames in place of the sample's user frames. */
  unwind(sample: RawSample, process: Process): UnwindStop | undefined {
    const unwinder = this.#unwinders.get(sample.registerAbi) ?? this.#unwinderOf(sample.registerAbi);
    if (unwinder === undefined) return undefined;
    unwinder.setPerfRegisters(sample.registerMask, sample.view, sample.registersAt);
    const count = unwinder.unwindSnapshot(
      this.#codeOf(process, sample.time),
      sample.view,
      sample.stackAt,
      sample.stackBytes,
    );
    if (count === 0) return unwinder.stop;
    // A sample taken in user code keeps its own address, which is more precise than the registers'.
    const isInUserCode = sample.flags[0] === MODE.user;
    let depth = 1;
    while (!isInUserCode && depth < sample.depth && (sample.flags[depth] & MODE_MASK) !== MODE.user) depth++;
    sample.depth = depth;
    for (let frame = isInUserCode ? 1 : 0; frame < count; frame++) {
      const address = unwinder.addresses[frame];
      // A signal handler "returns" to the first instruction of its trampoline, with no call before it.
      const isTrampoline = frame + 1 < count && unwinder.method(frame + 1) === "signal";
      sample.push(
        address / 2 ** 32,
        address >>> 0,
        unwinder.isReturnAddress(frame) && !isTrampoline ? MODE.user | IS_RETURN : MODE.user,
      );
    }
    return unwinder.stop;
  }

  #codeOf(process: Process, time: number): Code {
    const { space, jit, inheritedJits } = process;
    let code = space.code;
    if (!jit) return code;
    for (const source of [jit, ...inheritedJits.map(({ source }) => source)]) {
      const tables = this.#jitTables.getOrInsertComputed(source.dump!, (dump) => new JitTables(dump));
      code = tables.over(code, (address) => {
        const found = process.jitCodeAt(BigInt(address), time);
        return found?.source === source && found.code !== "ambiguous" ? found.code : undefined;
      });
    }
    return code;
  }

  #unwinderOf(abi: number): Unwinder | undefined {
    return this.#unwinders.getOrInsertComputed(abi, () => {
      const native = architectureNamed(this.arch).machine;
      const machine = abi === ABI_32 ? COMPATIBLE_MACHINES[native] ?? native : native;
      const unwinder = this.recording.byteOrder === "little" ? unwinderFor(machine) : undefined;
      if (!unwinder) {
        addWarning(this.recording.facts.warnings, `saved stacks of ${machine} cannot be unwound`);
      }
      return unwinder;
    });
  }
}
