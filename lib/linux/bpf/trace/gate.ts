import { PROGRAM_TYPES } from "../../../bpf/abi/kernel_names.ts";
import { OPCODE } from "../../../bpf/isa/slots.ts";
import { concatBytes } from "../../../bytes/source.ts";
import { onFile } from "../../../host/file.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import { checked, Descriptor } from "../../sys/libc.ts";
import { bpf, bytesOfWords, cString } from "../../sys/bpf_call.ts";
import { createMap, plainDefinition } from "../maps/create_map.ts";
import { loadProgram } from "../load/program_loader.ts";
import { WIDE } from "../load/relocate.ts";

const [MOVE_NUMBER, ADD_NUMBER, SHIFT_RIGHT, LOAD_WORD, STORE_WORD, JUMP_IF_EQUAL] = [
  0xb7,
  0x07,
  0x77,
  0x61,
  0x63,
  0x1d,
];
const HELPER = { PID_TGID: 14, NAMESPACE_PID_TGID: 120 } as const;
/** PROC_PID_INIT_INO: the namespace in whose numbers the kernel itself counts. */
const INITIAL_NAMESPACE = 0xeffffffc;
/** The two words of the gate's map: the process that passes, and the one that will once it has exec'd. */
const [PASSING, WAITING] = [0, 4];
const NOBODY = -1;

/**
 * Confines programs to one process. The kernel runs a program on a tracepoint or a kprobe for every task,
 * whatever process its perf event is for, so each gets a prologue that returns for any other.
 */
export class ProcessGate {
  readonly #map: Descriptor;
  /** The process's id, as the code of `#readPid` gives it. */
  readonly #pid: number;
  /** Leaves the current process's id in r0. */
  readonly #readPid: Uint8Array[];

  /** It starts closed. */
  constructor(pid: number, readonly owner: DisposableStack) {
    this.#map = owner.use(createMap("objscope_gate", plainDefinition("array", { valueSize: 8 })));
    this.close();
    if (namespaceOf("self").ino === INITIAL_NAMESPACE) {
      this.#pid = pid;
      this.#readPid = [call(HELPER.PID_TGID), encode(SHIFT_RIGHT, 0, 0, 0, 32)];
      return;
    }
    // In a container we do not know the kernel's own number. This helper gives 0 for a task of another namespace.
    const { dev, ino } = namespaceOf(pid);
    this.#pid = Number(/^NSpid:.*\t(\d+)$/m.exec(textOf(hostAt(), `/proc/${pid}/status`) ?? "")?.[1] ?? pid);
    this.#readPid = [
      // The kernel's own form of a device number whose major is 0.
      wide(1, WIDE.NUMBER, dev & 0xff | dev >>> 12 & 0xfff00, 0),
      wide(2, WIDE.NUMBER, ino! % 2 ** 32, Math.floor(ino! / 2 ** 32)),
      encode(OPCODE.MOVE, 3, 10),
      encode(ADD_NUMBER, 3, 0, 0, -8),
      encode(MOVE_NUMBER, 4, 0, 0, 8),
      call(HELPER.NAMESPACE_PID_TGID),
      encode(LOAD_WORD, 0, 10, -4),
    ];
  }

  /** Code to put in front of a program, which returns `otherwise` unless the process passes. */
  prologue(otherwise: number, word = PASSING): Uint8Array {
    return concatBytes([
      encode(OPCODE.MOVE, 6, 1),
      ...this.#readPid,
      wide(2, WIDE.MAP_VALUE, this.#map.fd, 0),
      encode(LOAD_WORD, 1, 2, word),
      encode(JUMP_IF_EQUAL, 0, 1, 2),
      ...leave(otherwise),
      encode(OPCODE.MOVE, 1, 6),
    ]);
  }

  open(): void {
    this.#set(this.#pid, NOBODY);
  }

  /** Until its exec a command is the shell that holds it, whose calls are not the command's. */
  openAtExec(): void {
    // The prologue leaves the process's id in r0 and the address of the gate in r2.
    const code = concatBytes([this.prologue(0, WAITING), encode(STORE_WORD, 2, 0, PASSING), ...leave(0)]);
    const type = PROGRAM_TYPES.indexOf("raw_tracepoint");
    const action = "cannot watch for the command's exec";
    const fields = {
      name: "objscope_gate",
      type,
      code,
      count: code.length / 8,
      license: cString("Dual MIT/GPL"),
    };
    using program = new Descriptor(checked(loadProgram(fields), action));
    const { result } = bpf("openRawTracepoint", { name: cString("sched_process_exec"), program: program.fd });
    this.owner.use(new Descriptor(checked(result, action)));
    this.#set(NOBODY, this.#pid);
  }

  /** Stops all the programs at one moment, where detaching them takes a while for each. */
  close(): void {
    this.#set(NOBODY, NOBODY);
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

function encode(opcode: number, destination = 0, source = 0, offset = 0, immediate = 0): Uint8Array {
  return bytesOfWords([opcode | destination << 8 | source << 12 | offset << 16, immediate]);
}

function wide(destination: number, source: number, low: number, high: number): Uint8Array {
  return concatBytes([encode(OPCODE.LOAD_WIDE, destination, source, 0, low), encode(0, 0, 0, 0, high)]);
}

function call(helper: number): Uint8Array {
  return encode(OPCODE.CALL, 0, 0, 0, helper);
}

function leave(value: number): Uint8Array[] {
  return [encode(MOVE_NUMBER, 0, 0, 0, value), encode(OPCODE.EXIT)];
}
