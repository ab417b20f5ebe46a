import { registerSetOf } from "../../arch/registers.ts";
import { LONGEST_INSTRUCTION } from "../../disasm/decode.ts";
import type { DisassembleOptions, ListedInstruction } from "../../dso/code/listing.ts";
import { uncompressed } from "../../bytes/compress/compressed_file.ts";
import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { pathInRoot } from "../../dso/search/scope.ts";
import { Elf } from "../../elf/elf.ts";
import { elfSource } from "../../elf/internals.ts";
import { sourceOf } from "../../host/file.ts";
import { identityOfFile } from "../../host/file_identity.ts";
import { openHost } from "../../host/host.ts";
import { SpaceState } from "../state.ts";
import { filesByLinkMap } from "./link_map.ts";
import { coreMappings } from "./mappings.ts";
import { CoreMemory } from "./memory.ts";
import { readCoreNotes } from "./notes.ts";
import { DsoCache } from "../dso_cache.ts";
import type { CoreSignal } from "./signals.ts";
import { Space, stateOf } from "../space.ts";
import { unwinderFor } from "../../unwind/unwind.ts";
import type { ThreadContext } from "../threads/state.ts";
import { CoreThread, unwoundOf } from "../threads/thread.ts";
import { scopeOf } from "../values/scope.ts";
import { type CrashCause, crashCauseOf } from "./cause/cause.ts";
import { LIMITS } from "../../bytes/limits.ts";

/** Options of `openCore`. */
export interface CoreOptions extends SearchOptions {
  /** The program's file, when it is not at the path that the core gives. Its build id is still checked. */
  readonly executable?: string;
}

/**
 * Opens a Linux core file, which may be compressed or truncated.
 *
 * @example
 * openCore("core.4121").threads()[0].stack()
 */
export function openCore(file: string | Uint8Array, options: CoreOptions = {}): Core {
  const writtenAt = typeof file === "string" ? identityOfFile(file)?.writtenAt : undefined;
  return new Core(new Elf(uncompressed(sourceOf(file))), options, writtenAt);
}

/** A core file: the address space of a dead process, with its threads and the signal that ended it. */
export class Core extends Space {
  readonly path: string;
  /** The CPU that the process ran on, such as `EM_X86_64`. */
  readonly machine: string;
  readonly pid: number | null;
  /** The first 80 bytes of the command line. */
  readonly command: string | null;
  /** The signal that ended the process, or null if the core was taken from a running process. */
  readonly signal: CoreSignal | null;
  /** True if the file is shorter than its headers say, which means that some memory is missing. */
  readonly isTruncated: boolean;
  readonly #threads: readonly CoreThread[];

  /** @internal */
  constructor(elf: Elf, options: CoreOptions, writtenAt?: number) {
    const { path, machine, header } = elf;
    const source = elfSource(elf);
    if (header.type !== "CORE") {
      throw new ObjscopeError("malformed", `not a core file: its ELF type is ${header.type}`, { path });
    }
    const host = openHost(options.root);
    const executable = options.executable && pathInRoot(options.executable, options.root);
    if (executable) host.open(executable);
    const cache = new DsoCache(options, host);
    const state = new SpaceState(path, cache);
    super(state);
    const { warnings } = state;
    const notes = readCoreNotes(elf, warnings);
    const memory = state.memory = new CoreMemory(elf);
    const threadWith = (id: number) => notes.threads.find((thread) => thread.id === id);
    state.threads = {
      first: notes.threads[0]?.id,
      ownIdOf: (id) => threadWith(id)?.id,
      pointerOf: (id) => notes.threadPointers.get(id) ?? threadWith(id)?.registers.fs_base,
    };
    this.path = path;
    this.machine = machine;
    this.pid = notes.pid;
    this.command = notes.command;
    this.signal = notes.signal;
    this.isTruncated = source.size < memory.fullSize;
    const context: ThreadContext = {
      space: this,
      machine,
      unwinder: elf.byteOrder === "little"
        ? unwinderFor(machine, notes.addressBits, LIMITS.threadFrames)
        : undefined,
      windowAt: (address) => memory.windowAt(address),
      scope: () => scopeOf(this),
      threadWithOwnId: (id) => threadWith(id)?.id,
    };
    this.#threads = notes.threads.map((thread) => new CoreThread(thread, context));
    if (this.isTruncated) {
      addWarning(warnings, `${path} is truncated: it has ${source.size} of ${memory.fullSize} bytes`);
    } else for (const warning of elf.warnings) addWarning(warnings, warning);
    const files = notes.files.length > 0
      ? notes.files
      : filesByLinkMap(elf, memory, notes, { host, executable, warnings });
    for (const request of coreMappings(memory, notes, files, state, executable, writtenAt)) {
      state.map(request);
    }
  }

  /** The threads of the process. The thread that received the signal comes first. */
  threads(): CoreThread[] {
    return [...this.#threads];
  }

  /**
   * The instruction at which the process faulted. Null if the signal is not a fault or nothing is mapped where it
   * struck, as after a call through a null pointer. Throws if neither the core nor a matching file has the code.
   *
   * @example
   * openCore("core.4121").faultingInstruction()
   */
  faultingInstruction(options: DisassembleOptions = {}): ListedInstruction | null {
    const set = registerSetOf(this.machine);
    const address = set && this.#threads[0]?.registers[set.names[set.programCounter]];
    const { name = "", senderPid = null } = this.signal ?? {};
    // After x86's int3 the program counter is past it. Other CPUs stop at their trap.
    const isFault = /^SIG(SEGV|BUS|ILL|FPE)$/.test(name) || (name === "SIGTRAP" && !/86/.test(this.machine));
    if (!isFault || senderPid !== null || address === undefined || !stateOf(this).isMapped(address)) {
      return null;
    }
    const range = { start: address, end: address + BigInt(LONGEST_INSTRUCTION) };
    return this.eachInstruction(range, options).next().value ?? null;
  }

  /**
   * Why the process died: a bad access with the variable behind it, a stack overflow, a call through a bad
   * pointer, or an abort with its message. Null if the core proves none of these.
   *
   * @example
   * openCore("core.4121").crashCause()?.text
   */
  crashCause(): CrashCause | null {
    const [thread] = this.#threads;
    return this.signal && thread ? crashCauseOf(this.signal, this.pid, unwoundOf(thread)) : null;
  }

  /** A one-line summary. */
  override toString(): string {
    const count = this.#threads.length;
    const facts = [this.command, this.signal?.name, `${count} thread${count === 1 ? "" : "s"}`];
    return `Core ${this.path}: ${facts.filter(Boolean).join(", ")}`;
  }

  /** @internal */
  override toJSON(): object {
    const { path, machine, pid, command, signal, isTruncated } = this;
    return { path, machine, pid, command, signal, isTruncated };
  }
}
