/** What unwinding needs to know about a CPU. Registers are numbered as DWARF numbers them. */
export interface RegisterSet {
  readonly wordBytes: number;
  readonly names: readonly string[];
  readonly programCounter: number;
  readonly stackPointer: number;
  readonly framePointer: number;
  /** Where a call leaves the return address, unless it pushes it. */
  readonly linkRegister?: number;
  /** The register of a function's first argument, unless that is on the stack. */
  readonly firstArgument?: string;
  /** Matches, in hex, the instruction with which a function's prologue sets the frame pointer. */
  readonly framePointerSetup: RegExp;
  /** The registers that a function must restore before it returns. */
  readonly calleeSaved: readonly number[];
  /** Runs of 16-byte registers in NT_FPREGSET: their name, the first one's number, how many there are, and their offset. */
  readonly floatRuns: readonly (readonly [name: string, first: number, count: number, offset: number])[];
  /** The registers that hold the number of the system call in progress, and then its arguments. */
  readonly systemCall: readonly string[];
  /** The order of a Linux core's NT_PRSTATUS. */
  readonly coreOrder: readonly string[];
  /** The bits of perf's sample_regs_user. */
  readonly perfOrder: readonly string[];
  /** The code that a signal handler returns to, and where above the stack pointer Linux saved registers. */
  readonly signalReturn?: {
    readonly code: string;
    readonly offset: number;
    readonly order: readonly string[];
  };
}

const words = (text: string) => text.split(" ");
const ARM64_NAMES = [...Array.from({ length: 31 }, (_, number) => `x${number}`), "sp", "pc"];

const REGISTER_SETS: Readonly<Record<string, RegisterSet>> = {
  EM_X86_64: {
    wordBytes: 8,
    names: words("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip"),
    programCounter: 16,
    stackPointer: 7,
    framePointer: 6,
    firstArgument: "rdi",
    framePointerSetup: /^(..)*(4889e5|488bec|488d6c24)/, // mov %rsp, %rbp, or older Go's lea
    calleeSaved: [3, 6, 12, 13, 14, 15],
    floatRuns: [["xmm", 17, 16, 160], ["st", 33, 8, 32]],
    systemCall: words("orig_rax rdi rsi rdx r10 r8 r9"),
    coreOrder: words(
      "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags rsp ss fs_base gs_base ds es fs gs",
    ),
    perfOrder: words(
      "rax rbx rcx rdx rsi rdi rbp rsp rip eflags cs ss ds es fs gs r8 r9 r10 r11 r12 r13 r14 r15",
    ),
    signalReturn: {
      code: "48c7c00f0000000f05", // mov $15, %rax; syscall
      offset: 40, // uc_mcontext
      order: words("r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip"),
    },
  },
  EM_386: {
    wordBytes: 4,
    names: words("eax ecx edx ebx esp ebp esi edi eip"),
    programCounter: 8,
    stackPointer: 4,
    framePointer: 5,
    framePointerSetup: /^(..)*(89e5|8bec)/, // mov %esp, %ebp
    calleeSaved: [3, 5, 6, 7],
    floatRuns: [],
    systemCall: words("orig_eax ebx ecx edx esi edi ebp"),
    coreOrder: words("ebx ecx edx esi edi ebp eax ds es fs gs orig_eax eip cs eflags esp ss"),
    perfOrder: words("eax ebx ecx edx esi edi ebp esp eip"),
  },
  EM_AARCH64: {
    wordBytes: 8,
    names: ARM64_NAMES,
    programCounter: 32,
    stackPointer: 31,
    framePointer: 29,
    framePointerSetup: /^(.{8})*fd.[37bf]..91/, // add x29, sp, #n
    linkRegister: 30,
    firstArgument: "x0",
    calleeSaved: [19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76, 77, 78, 79],
    floatRuns: [["v", 64, 32, 0]],
    systemCall: words("x8 x0 x1 x2 x3 x4 x5"),
    coreOrder: [...ARM64_NAMES, "pstate"],
    perfOrder: ARM64_NAMES,
    signalReturn: {
      code: "681180d2010000d4", // mov x8, #139; svc #0
      offset: 128 + 176 + 8, // past siginfo, to uc_mcontext, past fault_address
      order: ARM64_NAMES,
    },
  },
};

export function registerSetOf(machine: string): RegisterSet | undefined {
  return REGISTER_SETS[machine];
}

/** The name of a register by its DWARF number. */
export function registerName({ names, floatRuns }: RegisterSet, number: number): string {
  const run = floatRuns.find(([, first, count]) => number >= first && number < first + count);
  return names[number] ?? (run ? run[0] + (number - run[1]) : String(number));
}
