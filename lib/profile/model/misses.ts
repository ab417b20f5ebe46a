import type { MissReason } from "../../dso/location.ts";

/** Why some code has no name. `advice` is absent where the binary's own search has it. */
export interface Miss {
  readonly reason: MissReason;
  readonly explanation: string;
  readonly advice?: string;
}

/** The misses that come from the recording, rather than from the search for a binary's files. */
export const MISSES = {
  unmapped: {
    reason: "unmapped",
    explanation: "the recording has no mapping at these addresses",
    advice: "If records were lost, record again with a larger buffer (perf record -m) or a lower rate.",
  },
  unmappedKernel: {
    reason: "unmapped",
    explanation: "these kernel addresses are in no recorded module or BPF program",
    advice: "Record as root, and load modules before the recording starts.",
  },
  hiddenKernel: {
    reason: "restricted-kallsyms",
    explanation: "the recording does not say where the kernel was: kernel.kptr_restrict hid its addresses",
    advice: "Record as root, or set kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1 first.",
  },
  otherMachine: {
    reason: "no-kernel-symbols",
    explanation: "the code ran in a virtual machine or a hypervisor, whose mappings are not followed",
    advice: "Record inside the guest.",
  },
  unnamedByWriter: {
    reason: "no-debug-file",
    explanation: "the tool that wrote this file gave the code no name",
    advice: "Export it again with the symbols at hand, or open the recording that it was made from.",
  },
  noFile: {
    reason: "binary-missing",
    explanation: "the kernel provides this code, and it is in no file",
  },
  outsideFile: {
    reason: "outside-file",
    explanation: "the file loads nothing at the mapped offset, so it is probably not the one that ran",
    advice: "Put the binary that ran under --root.",
  },
  ambiguousJit: {
    reason: "not-in-jit-map",
    explanation:
      "several functions had these addresses in turn, and the recording's clock is not the jitdump's",
    advice: "Record with perf record -k mono.",
  },
  ambiguousPerfMap: {
    reason: "not-in-jit-map",
    explanation:
      "the perf map lists several functions at these addresses, and does not say which was there when",
    advice:
      "Have the runtime write a jitdump, which has times, and record with objscope record or perf record -k mono.",
  },
  noJitDump: {
    reason: "no-jit-map",
    explanation: "the runtime wrote this jitdump, which is now missing or unreadable",
    advice: "Put it back at this path, or under --root.",
  },
  notInJitDump: {
    reason: "not-in-jit-map",
    explanation: "the jitdump has no function at these addresses at that time",
    advice: "Let the runtime exit normally, so that it writes the end of its jitdump.",
  },
} as const satisfies Record<string, Miss>;
