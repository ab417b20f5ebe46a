import type { BtfValue } from "../../../ctype/decode.ts";
import { type AddressLike, toAddress } from "../../../bytes/address.ts";
import { addWarning, ObjscopeError } from "../../../bytes/error.ts";
import { checkInterrupt } from "../../../bytes/interrupt.ts";
import { printsAsSummary } from "../../../bytes/summary.ts";
import type { SymbolizeOptions } from "../../../dso/location.ts";
import type { SpaceLocation } from "../../../space/records.ts";
import { waitForInput } from "../../sys/libc.ts";
import { AddressNames } from "./address_names.ts";
import { attachGuarded, type BpfAttachment, planAttachments } from "./attach_programs.ts";
import type { BpfEvent, EventReader } from "./events.ts";
import { ProcessGate } from "./gate.ts";
import type { ObjectState } from "../load/object_state.ts";
import type { BpfTraceOptions } from "../options.ts";
import type { ProgramLoader } from "../load/program_loader.ts";
import { releaseWithSemaphores } from "./semaphores.ts";
import { stackOfAddresses, stackOfId } from "./stacks.ts";
import { TracedProcess } from "./traced_process.ts";

const DEFAULT_FREQUENCY = 999;
/** How soon the end of a process, or a record that came without a wake-up, is noticed. */
const CHECK_MS = 50;
/** A command that got the terminal's Ctrl-C as we did may be ending by itself. */
const GRACE_MS = 200;
const NO_MAIN_THREAD =
  "the main thread ended before the others, and uprobes may have missed their later calls";

/** Starts or finds the process, and attaches the programs. The class sets this function, which users cannot reach. */
export let startTrace: (
  loader: ProgramLoader,
  reader: EventReader,
  options: BpfTraceOptions,
) => Promise<BpfTrace>;

/**
 * BPF programs that are attached to one process and all its threads. They are detached when the process ends,
 * when `stop()` is called, or when the trace or its loaded object is disposed. Disposing also ends the
 * command, if the trace started one.
 *
 * @example
 * using loaded = loadBpf("trace.bpf.o", { eventTypes: "event" });
 * await using trace = await loaded.trace({ command: ["./server"] });
 * for await (const event of trace.events()) console.log(event.value);
 */
export class BpfTrace implements AsyncDisposable {
  /** The id of the traced process. */
  readonly pid: number;
  readonly #state: ObjectState;
  readonly #reader: EventReader;
  readonly #process: TracedProcess;
  readonly #names: AddressNames;
  /** All that keeps a program attached. */
  readonly #attached = new DisposableStack();
  readonly #detached = Promise.withResolvers<void>();
  #attachments: BpfAttachment[] = [];
  #pending: IteratorObject<BpfEvent> = [].values();

  static async #start(
    loader: ProgramLoader,
    reader: EventReader,
    options: BpfTraceOptions,
  ): Promise<BpfTrace> {
    for (
      const [name, amount] of Object.entries({ frequency: options.frequency, duration: options.duration })
    ) {
      if (amount === undefined || (amount > 0 && (name === "duration" || Number.isInteger(amount)))) continue;
      throw new ObjscopeError("usage", `Cannot use ${amount} as the ${name}: expected a positive number`);
    }
    const plans = planAttachments(loader.state, options);
    const process = await TracedProcess.open(options);
    const trace = new BpfTrace(loader.state, reader, process, options);
    try {
      const owner = trace.#attached;
      const gate = new ProcessGate(process.pid, owner);
      if (options.children) gate.followChildren();
      const context = {
        followsChildren: options.children === true,
        maps: loader.state.maps,
        childWarnings: trace.#names.childWarnings,
        process,
        kernel: loader.state.kernel,
        frequency: options.frequency ?? DEFAULT_FREQUENCY,
        search: options,
        owner,
      };
      trace.#attachments = plans.flatMap((plan) => attachGuarded(plan, loader, gate, context));
      trace.#begin(gate, options);
      return trace;
    } catch (error) {
      trace.stop();
      await process.child?.end();
      throw error;
    }
  }

  private constructor(
    state: ObjectState,
    reader: EventReader,
    process: TracedProcess,
    options: BpfTraceOptions,
  ) {
    this.pid = process.pid;
    this.#state = state;
    this.#reader = reader;
    this.#process = process;
    this.#names = new AddressNames(process, options, state.warnings);
  }

  /** Where each program was attached. */
  get attachments(): readonly BpfAttachment[] {
    return this.#attachments;
  }

  /** False once the programs are detached. */
  get isAttached(): boolean {
    return !this.#attached.disposed;
  }

  /**
   * Yields the events of all ring and perf buffers until the programs are detached. Events from the same
   * buffer come in order.
   */
  async *events(): AsyncGenerator<BpfEvent, void> {
    for (const batches = this.batches();;) {
      // A loop that is left early leaves the rest of its batch for the next one.
      for (const event of this.#pending) yield event;
      const { done, value } = await batches.next();
      if (done) return;
      this.#pending = value.values();
    }
  }

  /** Yields the same events as `events`, in arrays of all that have arrived so far. */
  async *batches(): AsyncGenerator<BpfEvent[], void> {
    while (!this.#state.owner.disposed) {
      checkInterrupt();
      const isLast = !this.isAttached;
      const batch = this.#reader.take();
      if (batch.length > 0) yield batch;
      if (isLast) return;
      if (this.isAttached) await waitForInput(this.#reader.fds, CHECK_MS);
    }
  }

  /** Resolves when the programs are detached. It reads no events, so a buffer may fill up meanwhile. */
  wait(): Promise<void> {
    return this.#detached.promise;
  }

  /** Detaches the programs, and leaves the process running. Maps, events and stacks can still be read. */
  stop(): void {
    this.#attached.dispose();
    this.#detached.resolve();
  }

  /**
   * Detaches the programs, and ends the traced command if it is still running. Returns the command's exit
   * status as a shell would report it, or null if the trace was attached by `pid`.
   */
  async end(): Promise<number | null> {
    this.stop();
    return await this.#process.child?.end(GRACE_MS) ?? null;
  }

  /**
   * Symbolizes a stack, innermost frame first. Pass an id from `bpf_get_stackid`, or the addresses that
   * `bpf_get_stack` wrote. `map` is needed only if the object has several stack_trace maps. This still works
   * after the process has ended.
   *
   * @example
   * for (const { key, value } of loaded.map("counts").entries()) console.log(value, trace.stack(key))
   */
  stack(idOrAddresses: BtfValue, map?: string): SpaceLocation[] {
    if (Array.isArray(idOrAddresses)) return stackOfAddresses(idOrAddresses, this.#names);
    const { maps, object } = this.#state;
    const candidates = map ? [object.map(map)] : object.maps().filter(({ type }) => type === "stack_trace");
    if (typeof idOrAddresses !== "number" && typeof idOrAddresses !== "bigint") {
      throw new ObjscopeError("usage", "Cannot use that as a stack: expected an id or a list of addresses");
    }
    if (candidates.length !== 1) {
      throw new ObjscopeError(
        "usage",
        `Cannot look up a stack id: the object has ${candidates.length} stack_trace maps`,
      );
    }
    return stackOfId(idOrAddresses, maps.get(candidates[0].name)!, this.#names);
  }

  /**
   * Symbolizes an address in the traced process or the kernel. This still works after the process has ended.
   */
  symbolize(address: AddressLike, options: SymbolizeOptions = {}): SpaceLocation {
    return this.#names.symbolize(toAddress(address), options);
  }

  static {
    printsAsSummary(this);
    startTrace = this.#start;
  }

  /** A one-line summary. */
  toString(): string {
    return `BpfTrace of process ${this.pid}: ${
      this.isAttached ? `attached at ${this.attachments.length} places` : "detached"
    }`;
  }

  /** The same as `end()`. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.end();
  }

  #begin(gate: ProcessGate, { duration = Infinity, signal }: BpfTraceOptions): void {
    const owner = this.#attached;
    const { child } = this.#process;
    const stop = () => this.stop();
    this.#names.follow(owner);
    this.#state.owner.defer(stop);
    // The command is still held, and so never runs.
    if (signal?.aborted) return stop();
    if (child) gate.openAtExec();
    else gate.open();
    owner.defer(() => gate.close());
    const deadline = performance.now() + duration * 1000;
    // Once the process is gone its id may become another's, so this does not wait for a reader of events.
    const check = () =>
      this.#process.hasEnded || performance.now() >= deadline ? stop() : this.#names.update();
    owner.adopt(setInterval(check, CHECK_MS), clearInterval);
    if (this.#attachments.some(({ kind }) => kind.startsWith("u"))) this.#watchMainThread();
    signal?.addEventListener("abort", stop);
    owner.defer(() => signal?.removeEventListener("abort", stop));
    child?.status.then(stop);
    if (child) releaseWithSemaphores(child, this.#process.shadowedSemaphores, this.#state.warnings);
  }

  /** The kernel knows a uprobe's process by the memory of its main thread, and removes the probe without it. */
  #watchMainThread(): void {
    let wasGone = false;
    const check = () => {
      const isGone = this.#process.outlivesMainThread;
      if (wasGone && isGone) addWarning(this.#state.warnings, NO_MAIN_THREAD);
      wasGone = isGone;
    };
    this.#attached.adopt(setInterval(check, CHECK_MS), clearInterval);
  }
}
