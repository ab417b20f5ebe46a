// Finding a thread's copy of a thread-local. The program's own block lies at a distance from the thread pointer
// that the ABI fixes. A library's is wherever the loader put it, which glibc tells debuggers through its
// `_thread_db_*` symbols: each describes one field of its private structs.
import { ObjscopeError } from "../../bytes/error.ts";
import { builtinType } from "../../ctype/builtin.ts";
import { Cell, Unavailable } from "../../value/cell.ts";
import { chain } from "../../value/containers/contents.ts";
import type { Storage, ValueScope, VariableOptions } from "../../value/scope.ts";
import type { Space } from "../space.ts";
import type { SpaceState } from "../state.ts";
import type { Loaded } from "./scope.ts";

/** By CPU: the bytes between the thread pointer and the program's block, or null where blocks lie below it. */
const CONTROL_BLOCK_BYTES: Readonly<Record<string, bigint | null | undefined>> = {
  EM_X86_64: null,
  EM_386: null,
  EM_AARCH64: 16n,
};

function alignUp(value: bigint, alignment: bigint): bigint {
  return (value + alignment - 1n) / alignment * alignment;
}

export class ThreadLocals {
  readonly #word: Cell;
  readonly #symbols = new Map<string, bigint | undefined>();

  constructor(
    readonly space: Space,
    readonly state: SpaceState,
    readonly scope: ValueScope,
    readonly program: Loaded,
  ) {
    this.#word = new Cell(scope, scope.types.type("unsigned long"), 0n);
  }

  storageOf(owner: Loaded, offset: bigint, thread: VariableOptions["thread"]): Storage {
    try {
      if (CONTROL_BLOCK_BYTES[this.scope.machine] === undefined) {
        return { reason: `thread-locals are found on x86-64, i386 and arm64, not on ${this.scope.machine}` };
      }
      const pointer = this.#threadPointer(typeof thread === "object" ? thread.id : thread);
      const elf = owner.dso.elf ?? owner.dso.debugElf;
      const isProgram = owner === this.program &&
        (elf?.header.type === "EXEC" || elf?.dynamic().some(({ tag }) => tag === "DEBUG"));
      return {
        address: offset + (isProgram ? this.#programBlock(pointer) : this.#libraryBlock(owner, pointer)),
      };
    } catch (error) {
      if (error instanceof Unavailable) return { reason: error.reason };
      throw error;
    }
  }

  get #isBelow(): boolean {
    return CONTROL_BLOCK_BYTES[this.scope.machine] === null;
  }

  #threadPointer(wanted: number | undefined): bigint {
    const { threads } = this.state;
    const id = wanted ?? threads?.first;
    const ownId = Number.isInteger(id) ? threads?.ownIdOf(id!) : undefined;
    if (ownId === undefined) {
      throw new ObjscopeError("not-found", `it has no thread ${id ?? "at all"}`, { path: this.space.name });
    }
    return threads!.pointerOf?.(id!) ?? this.#listedThreads().get(ownId) ??
      this.#word.unavailable("the C library does not list its thread");
  }

  /** The thread pointers by thread id, from glibc's lists of threads. Reading them stops nothing. */
  #listedThreads(): Map<number, bigint> {
    const pointers = new Map<number, bigint>();
    const descriptorBytes = this.#isBelow
      ? 0n
      : this.#integerAt(this.#symbol("_thread_db_sizeof_pthread"), 4);
    for (const list of ["_dl_stack_user", "_dl_stack_used"]) {
      // A static program has the lists as variables of their own.
      const head = this.#findSymbol(list) ??
        this.#symbol("_rtld_global") + this.#field(`rtld_global_${list}`).offset;
      const next = (link: bigint) => this.#read(link, "list_t_next");
      for (const link of chain(this.#word, next(head), next, head)) {
        const descriptor = link - this.#field("pthread_list").offset;
        pointers.set(Number(this.#read(descriptor, "pthread_tid")), descriptor + descriptorBytes);
      }
    }
    return pointers;
  }

  #programBlock(pointer: bigint): bigint {
    const { elf, debugElf } = this.program.dso;
    const segment = (elf ?? debugElf)!.segments().find(({ type }) => type === "TLS") ??
      this.#word.unavailable("the program has no thread-local segment");
    const alignment = BigInt(segment.alignment || 1);
    const skew = segment.address % alignment;
    if (this.#isBelow) return pointer - (alignUp(BigInt(segment.memorySize) + skew, alignment) - skew);
    return pointer + alignUp(CONTROL_BLOCK_BYTES[this.scope.machine]! - skew + alignment, alignment) -
      alignment + skew;
  }

  #libraryBlock({ regions: [{ bias }] }: Loaded, pointer: bigint): bigint {
    const wordBytes = BigInt(this.#word.type.size!);
    // struct r_debug has r_map second; struct link_map has l_addr first and l_next fourth.
    const first = this.#integerAt(this.#symbol("_r_debug") + wordBytes);
    const library = chain(this.#word, first, (map) => this.#integerAt(map + 3n * wordBytes))
      .find((map) => this.#integerAt(map) === BigInt.asUintN(8 * Number(wordBytes), bias)) ??
      this.#word.unavailable("the loader does not list its library");
    const fixed = BigInt.asIntN(8 * Number(wordBytes), this.#read(library, "link_map_l_tls_offset"));
    if (fixed > 0n) return this.#isBelow ? pointer - fixed : pointer + fixed;
    const module = this.#read(library, "link_map_l_tls_modid");
    // The vector of blocks is the second word at the thread pointer on x86, and the first on arm64.
    const vector = this.#integerAt(this.#isBelow ? pointer + wordBytes : pointer);
    // A vector that is older than the library may be too short, or hold the block of one that was unloaded.
    const isCurrent = this.#integerAt(vector) >= this.#generationOf(module);
    const block = isCurrent ? this.#integerAt(vector + module * this.#field("dtv_dtv").bytes) : 0n;
    return block !== 0n && block % 2n === 0n
      ? block
      : this.#word.unavailable("this thread has not used it yet");
  }

  #generationOf(module: bigint): bigint {
    const own = this.#findSymbol("_dl_tls_dtv_slotinfo_list");
    const first = own
      ? this.#integerAt(own)
      : this.#read(this.#symbol("_rtld_global"), "rtld_global__dl_tls_dtv_slotinfo_list");
    let index = module;
    for (const list of chain(this.#word, first, (each) => this.#read(each, "dtv_slotinfo_list_next"))) {
      const length = this.#read(list, "dtv_slotinfo_list_len");
      const slots = this.#field("dtv_slotinfo_list_slotinfo");
      if (index < length) return this.#read(list + slots.offset + index * slots.bytes, "dtv_slotinfo_gen");
      index -= length;
    }
    return this.#word.unavailable("the loader has no slot for its library");
  }

  #findSymbol(name: string): bigint | undefined {
    if (!this.#symbols.has(name)) {
      const homes = this.space.dsos().map(({ path }) => path).filter((path) =>
        /(^|\/)(libc|libpthread|ld)[-.][^/]*$/.test(path)
      );
      const found = [...homes, this.program.dso.path].values().map((dso) =>
        this.space.findSymbol(name, { dso, exact: true })
      ).find(Boolean);
      this.#symbols.set(name, found?.address);
    }
    return this.#symbols.get(name);
  }

  #symbol(name: string): bigint {
    return this.#findSymbol(name) ??
      this.#word.unavailable(`finding this thread-local takes glibc's ${name}, which is missing`);
  }

  /** A description is three 32-bit words: the field's size in bits, its number of elements, and its offset. */
  #field(name: string): { bytes: bigint; offset: bigint } {
    const description = this.#symbol(`_thread_db_${name}`);
    return { bytes: this.#integerAt(description, 4) / 8n, offset: this.#integerAt(description + 8n, 4) };
  }

  #read(struct: bigint, field: string): bigint {
    const { bytes, offset } = this.#field(field);
    return this.#integerAt(struct + offset, bytes === 4n ? 4 : undefined);
  }

  #integerAt(address: bigint, bytes?: 4): bigint {
    const { type } = this.#word;
    return this.#word.at(bytes ? builtinType("uint32_t", type.origin)! : type, address).integer();
  }
}
