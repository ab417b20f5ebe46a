// Whether a stack lacks some of its callers, where it ends, and why.
import type { UnwindStop } from "../../unwind/unwind.ts";
import { MISSES } from "../model/misses.ts";
import type { Routine } from "../model/sites.ts";
import type { Session } from "../replay/session.ts";

export type StackFault =
  | "no-frame-pointers"
  | "no-unwind-info"
  | "short-stack-copy"
  | "guessed-callers"
  | "depth-limit";

/** Where threads begin. The C library's own start-up code keeps no frame pointer, and needs none. */
const ENTRY_FUNCTION =
  /^(main|_*(dl_)?start(_\w+)?|__libc_start\w+|_*clone3?|thread_start|runtime\.(goexit|mstart).*)$/;
const START_UP_LIBRARY = /\/(libc|libpthread|libthr|ld)[-.][^/]*$/;
/** The default of kernel.perf_event_max_stack. A recording does not say what the setting was. */
const DEFAULT_MAX_STACK = 127;

export class StackJudge {
  /** The depths at which call chains were cut. */
  readonly #limits: number[];
  readonly #isEntry = new Map<Routine, boolean>();

  /** `deepest` is the depth of the deepest call chain, which shows the limit if the kernel's was reached. */
  constructor(parts: readonly Session[], deepest: number) {
    const asked = parts.flatMap(({ recording }) =>
      recording.facts.counters.map(({ maxStack }) => maxStack ?? 0)
    );
    this.#limits = [...asked, deepest >= DEFAULT_MAX_STACK ? deepest : 0];
  }

  /** The frame at which a stack ends too early, with the cause. `routines` are innermost first. */
  faultOf(routines: readonly Routine[], stop: UnwindStop | undefined): [Routine, StackFault] | undefined {
    // Stacks that came as text or pprof have no code to judge them by.
    if (!routines.some(({ binary }) => binary)) return undefined;
    const user = routines.filter(({ frame }) => frame.kind !== "kernel");
    const stray = user.findIndex(({ miss }) => miss === MISSES.unmapped);
    const sound = stray < 0 ? user : user.slice(0, stray);
    const last = sound.at(-1);
    if (last && stop === "guessed") {
      return [sound.find(({ frame, miss }) => frame.kind === "jit" || miss) ?? sound[0], "guessed-callers"];
    }
    if (stop === "end" || sound.some((routine) => this.#startsThreads(routine))) return undefined;
    if (sound.length > 1 && START_UP_LIBRARY.test(last!.frame.dso) && sound.at(-2)!.binary !== last!.binary) {
      return undefined;
    }
    if (stop === "limit" || (!stop && stray < 0 && this.#limits.includes(routines.length))) {
      return [routines.at(-1)!, "depth-limit"];
    }
    if (!last) return undefined;
    if (stop) return [last, stop === "no-memory" ? "short-stack-copy" : "no-unwind-info"];
    return stray >= 0 || sound.length === 1 ? [last, "no-frame-pointers"] : undefined;
  }

  #startsThreads(routine: Routine): boolean {
    return this.#isEntry.getOrInsertComputed(routine, ({ frame }) => ENTRY_FUNCTION.test(frame.name));
  }
}
