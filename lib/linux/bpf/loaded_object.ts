import type { BpfObject } from "../../bpf/object.ts";
import type { BtfValue } from "../../ctype/decode.ts";
import type { Type } from "../../ctype/type.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { printsAsSummary } from "../../bytes/summary.ts";
import { type BpfEvent, EventReader, eventTypesOf } from "./trace/events.ts";
import { loadObject } from "./load_object.ts";
import type { LoadedBpfMap } from "./maps/loaded_map.ts";
import type { ObjectState } from "./load/object_state.ts";
import type { BpfLoadOptions, BpfTraceOptions } from "./options.ts";
import { meaningOf } from "./load/program_kind.ts";
import type { ProgramLoader } from "./load/program_loader.ts";
import { type BpfRun, type BpfRunOptions, testRun } from "./test_run.ts";
import { type BpfTrace, startTrace } from "./trace/trace.ts";
import type { BpfVerifierVerdict } from "./load/verdict.ts";

/**
 * A BPF object whose maps and programs are loaded in the kernel. Loading attaches and pins nothing, and
 * disposing of the object unloads everything.
 *
 * @example
 * using loaded = loadBpf("filter.bpf.o"); loaded.run("filter", { data: Deno.readFileSync("packet.bin") })
 */
export class LoadedBpf implements Disposable {
  /** The object file that was loaded. */
  readonly object: BpfObject;
  /** The programs that were loaded, each with the verifier's statistics. */
  readonly programs: readonly BpfVerifierVerdict[];
  readonly #state: ObjectState;
  readonly #loader: ProgramLoader;
  readonly #eventTypes: ReadonlyMap<string, Type>;
  #reader?: EventReader;

  /** @internal */
  constructor(object: BpfObject, options: BpfLoadOptions) {
    this.#eventTypes = eventTypesOf(object, options);
    const owner = new DisposableStack();
    try {
      ({ loader: this.#loader, verdicts: this.programs } = loadObject(object, options, owner));
    } catch (error) {
      owner.dispose();
      throw error;
    }
    this.object = object;
    this.#state = this.#loader.state;
  }

  /**
   * Problems that did not stop the load or a trace, such as damage in the object file, or BTF that the kernel
   * refused.
   */
  get warnings(): string[] {
    return [...this.object.warnings, ...this.#state.warnings];
  }

  /**
   * The number of events dropped because a perf buffer was full. A ring buffer's drops are not counted, since
   * only the BPF program sees them.
   */
  get lostEvents(): number {
    return this.#reader?.lost ?? 0;
  }

  /** With the option `printk`, the number of messages dropped because they were not taken in time. */
  get lostMessages(): number {
    return this.#state.printk?.lost ?? 0;
  }

  /** The maps that the object defines. */
  maps(): LoadedBpfMap[] {
    return [...this.#state.maps.values()];
  }

  /** The map with this name. Throws `not-found` if there is none. */
  map(name: string): LoadedBpfMap {
    return this.#state.maps.get(this.object.map(name).name)!;
  }

  /** The map with this name, or undefined if there is none. */
  findMap(name: string): LoadedBpfMap | undefined {
    return this.#state.maps.get(name);
  }

  /**
   * The current value of a global variable. A variable in `.percpu` gives a list with one value for each CPU.
   * Throws `not-found` if there is no such variable.
   */
  global(name: string): BtfValue {
    const { section, offset, size, codec } = this.#state.global(name);
    const bytes = this.#state.storeOf(section).read(offset, size);
    return Array.isArray(bytes) ? bytes.map((each) => codec.decode(each)) : codec.decode(bytes);
  }

  /** The current value of a global variable, or undefined if the object has no variable with this name. */
  findGlobal(name: string): BtfValue | undefined {
    return this.#state.findGlobal(name) && this.global(name);
  }

  /**
   * Sets a global variable, even while programs are running. To set a constant, use the `globals` option of
   * `loadBpf`.
   */
  setGlobal(name: string, value: BtfValue): void {
    const { section, offset, isReadOnly, codec } = this.#state.global(name);
    if (isReadOnly) {
      throw new ObjscopeError(
        "usage",
        `Cannot change ${name} after loading: it is a constant, so use the option globals`,
      );
    }
    this.#state.storeOf(section).write(offset, codec.encode(value));
  }

  /**
   * Runs a program on test input, with BPF_PROG_TEST_RUN. Changes that it makes to maps and globals are kept.
   *
   * @example
   * loaded.run("filter", { data: packet, repeat: 1000 }).nanoseconds
   */
  run(name: string, options: BpfRunOptions = {}): BpfRun {
    const program = this.object.program(name);
    const descriptor = this.#state.programs.get(program.name);
    if (!descriptor) throw new ObjscopeError("usage", `Cannot run ${name}: it was not loaded`);
    this.#events();
    const parameter = program.functions()[0].type?.parameters()[0]?.type.resolved;
    const contextType = parameter?.kind === "ptr" ? parameter.target : null;
    const { type, attachType } = meaningOf(program, this.#state.options);
    return testRun({ name: program.name, type: type!, attachType, fd: descriptor.fd, contextType }, options);
  }

  /** Removes and returns the events waiting in the ring and perf buffers, for example after `run`. */
  takeEvents(): BpfEvent[] {
    return this.#events().take();
  }

  /**
   * Attaches the programs to one process. They run for no other process and, without the option `children`,
   * not for its children either.
   *
   * @example
   * await using trace = await loaded.trace({ command: ["ls"], attach: { count: "libc.so.6:malloc" } })
   */
  async trace(options: BpfTraceOptions): Promise<BpfTrace> {
    return await startTrace(this.#loader, this.#events(), options);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    const state = this.#state.owner.disposed
      ? "disposed"
      : `${this.programs.length} programs, ${this.maps().length} maps`;
    return `LoadedBpf ${this.object.path}: ${state}`;
  }

  /** Detaches the programs, and removes them and their maps from the kernel. */
  [Symbol.dispose](): void {
    this.#state.owner.dispose();
  }

  /** A perf buffer drops what is written before it is opened, so this comes before anything runs. */
  #events(): EventReader {
    // The buffers' memory is gone by then, and touching it would end the process.
    if (this.#state.owner.disposed) {
      throw new ObjscopeError("usage", "Cannot use a kernel object after it was disposed");
    }
    return this.#reader ??= new EventReader(this.#state, this.#eventTypes);
  }
}
