import { cString } from "../../../bytes/text.ts";
import { PROGRAM_TYPES } from "../../../bpf/abi/kernel_names.ts";
import { call, encode, leave, move, moveNumber, OP, pointTo, skipIf, wide } from "../../../bpf/isa/encode.ts";
import { WIDE } from "../../../bpf/isa/slots.ts";
import { concatBytes } from "../../../bytes/source.ts";
import { onFile } from "../../../host/file.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import { checked, Descriptor } from "../../sys/libc.ts";
import { bpf, bytesOfWords } from "../../sys/bpf_call.ts";
import { createMap, plainDefinition } from "../maps/create_map.ts";
import { loadProgram } from "../load/program_loader.ts";

const HELPER = {
  LOOKUP: 1,
  UPDATE: 2,
  DELETE: 3,
  PID_TGID: 14,
  CURRENT_TASK: 35,
  NAMESPACE_PID_TGID: 120,
} as const;
/** PROC_PID_INIT_INO: the namespace in whose numbers the kernel itself counts. */
const INITIAL_NAMESPACE = 0xeffffffc;
/** The two words of the gate's map: the process that passes, and the one that will once it has exec'd. */
const [PASSING, WAITING] = [0, 4];
const NOBODY = -1;
/** The most threads of descendants that are followed at one time. */
const MOST_TASKS = 1 << 16;

/**
 * Confines programs to one process, or to it and its descendants. The kernel runs a program on a tracepoint or a kprobe for every task,
 * whatever process its perf event is for, so each gets a prologue that returns for any other.
 */
export class ProcessGate {
  readonly #map: Descriptor;
  /** The process's id, as the code of `#readPid` gives it. */
  readonly #pid: number;
  /** Leaves the current process's id in r0. */
  readonly #readPid: Uint8Array[];
  /** The addresses of the descendants' task structs. Unlike their ids, these are the same in every namespace. */
  #descendants?: Descriptor;

  /** It starts closed. */
  constructor(pid: number, readonly owner: DisposableStack) {
    this.#map = owner.use(createMap("objscope_gate", plainDefinition("array", { valueSize: 8 })));
    this.close();
    if (namespaceOf("self").ino === INITIAL_NAMESPACE) {
      this.#pid = pid;
      this.#readPid = [call(HELPER.PID_TGID), encode(OP.SHIFT_RIGHT_NUMBER, 0, 0, 0, 32)];
      return;
    }
    // In a container we do not know the kernel's own number. This helper gives 0 for a task of another namespace.
    const { dev, ino } = namespaceOf(pid);
    this.#pid = Number(/^NSpid:.*\t(\d+)$/m.exec(textOf(hostAt(), `/proc/${pid}/status`) ?? "")?.[1] ?? pid);
    this.#readPid = [
      // The kernel's own form of a device number whose major is 0.
      wide(1, WIDE.NUMBER, dev & 0xff | dev >>> 12 & 0xfff00, 0),
      wide(2, WIDE.NUMBER, ino! % 2 ** 32, Math.floor(ino! / 2 ** 32)),
      pointTo(3, 10, -8),
      moveNumber(4, 8),
      call(HELPER.NAMESPACE_PID_TGID),
      encode(OP.LOAD_32, 0, 10, -4),
    ];
  }

  /** Code to put in front of a program, which returns `otherwise` unless the process passes. */
  prologue(otherwise: number): Uint8Array {
    return this.#unlessPassing(leave(otherwise));
  }

  /** Lets through the processes that the process starts from now on, and theirs. Call it before `prologue`. */
  followChildren(): void {
    const NO_PREALLOCATION = 1;
    const shape = { keySize: 8, valueSize: 8, maxEntries: MOST_TASKS, flags: NO_PREALLOCATION };
    const { fd } = this.#descendants = this.owner.use(
      createMap("objscope_tasks", plainDefinition("hash", shape)),
    );
    const onTask = (argument: number, helper: number) =>
      concatBytes([
        wide(1, WIDE.MAP, fd),
        encode(OP.LOAD_64, 2, 6, 8 * argument),
        encode(OP.STORE_64, 10, 2, -8),
        pointTo(2, 10, -8),
        move(3, 2),
        moveNumber(4, 0),
        call(helper),
        leave(0),
      ]);
    this.#watch("sched_process_free", concatBytes([move(6, 1), onTask(0, HELPER.DELETE)]));
    // A stranger's child is removed, in case it has the memory of a task whose end was missed.
    this.#watch(
      "sched_process_fork",
      concatBytes([this.#unlessPassing(onTask(1, HELPER.DELETE)), onTask(1, HELPER.UPDATE)]),
    );
  }

  open(): void {
    this.#set(this.#pid, NOBODY);
  }

  /** Until its exec a command is the shell that holds it, whose calls are not the command's. */
  openAtExec(): void {
    this.#watch(
      "sched_process_exec",
      concatBytes([this.#ifPidIsNot(WAITING, leave(0)), encode(OP.STORE_32, 2, 0, PASSING), leave(0)]),
    );
    this.#set(NOBODY, this.#pid);
  }

  /** Stops all the programs at one moment, where detaching them takes a while for each. */
  close(): void {
    this.#set(NOBODY, NOBODY);
  }

  /** Code that runs `refusal`, which must exit, for any other task. It leaves the context in both r1 and r6. */
  #unlessPassing(refusal: Uint8Array): Uint8Array {
    const unlessDescendant = this.#descendants && concatBytes([
      skipIf(OP.IF_NOT_EQUAL_32_NUMBER, 1, NOBODY, refusal),
      call(HELPER.CURRENT_TASK),
      encode(OP.STORE_64, 10, 0, -8),
      wide(1, WIDE.MAP, this.#descendants.fd),
      pointTo(2, 10, -8),
      call(HELPER.LOOKUP),
      skipIf(OP.IF_NOT_EQUAL_NUMBER, 0, 0, refusal),
    ]);
    return concatBytes([move(6, 1), this.#ifPidIsNot(PASSING, unlessDescendant ?? refusal), move(1, 6)]);
  }

  /** Code that leaves the current process's id in r0, the address of the gate in r2 and its `word` in r1. */
  #ifPidIsNot(word: number, then: Uint8Array): Uint8Array {
    return concatBytes([
      ...this.#readPid,
      wide(2, WIDE.MAP_VALUE, this.#map.fd),
      encode(OP.LOAD_32, 1, 2, word),
      skipIf(OP.IF_EQUAL, 0, 1, then),
    ]);
  }

  #watch(tracepoint: string, code: Uint8Array): void {
    const type = PROGRAM_TYPES.indexOf("raw_tracepoint");
    const action = `cannot watch the traced process at ${tracepoint}`;
    const fields = {
      name: "objscope_gate",
      type,
      code,
      count: code.length / 8,
      license: cString("Dual MIT/GPL"),
    };
    using program = new Descriptor(checked(loadProgram(fields), action));
    const { result } = bpf("openRawTracepoint", { name: cString(tracepoint), program: program.fd });
    this.owner.use(new Descriptor(checked(result, action)));
  }

  #set(passing: number, waiting: number): void {
    const fields = { map: this.#map.fd, key: bytesOfWords([0]), value: bytesOfWords([passing, waiting]) };
    checked(bpf("update", fields).result, "cannot confine the programs to the process");
  }
}

function namespaceOf(pid: number | "self"): Pick<Deno.FileInfo, "dev" | "ino"> {
  const path = `/proc/${pid}/ns/pid`;
  return onFile(path, () => Deno.statSync(path));
}
