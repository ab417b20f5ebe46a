// What to do about a miss or a broken stack. The remedy depends on the code's language and on the recorder.
import { unlessUnreachable } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { type Miss, MISSES } from "../model/misses.ts";
import { type Binary, type Runtime, runtimeOfFile } from "../replay/binary.ts";
import { isPackaged } from "../identity/mapped_file.ts";
import type { Session } from "../replay/session.ts";
import type { StackFault } from "./stack_faults.ts";

/** `c` stands for all that gcc and clang compile. */
type Language = Runtime | "c" | "rust" | "go";

const LARGEST_STACK_COPY = 65528;

const JIT_MAP_ADVICE: Record<Runtime, string> = {
  java:
    "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (JDK 17 or later), and let it exit normally. " +
    "For a JVM that goes on running, use jcmd PID Compiler.perfmap. Without -XX:+PreserveFramePointer, stacks skip compiled callers.",
  node: "Run node with --perf-basic-prof.",
  python: "Run python with -X perf (Python 3.12 or later).",
};

const JITDUMP_FLAGS: Partial<Record<Runtime, string>> = {
  node: "Run node with --perf-prof",
  python: "Run python with -X perf_jit (Python 3.13 or later)",
};

const UNSTRIPPED_BUILDS: Partial<Record<Language, string>> = {
  c: "Build it without -s and do not strip it",
  rust: "Build it without -C strip (strip = false in Cargo.toml's profile)",
  go: "Build it without -ldflags=-s",
};

function languageOf(binary: Binary | undefined): Language | undefined {
  if (binary?.key.kind !== "user") return binary?.runtime;
  const { elf } = binary.dso;
  if (elf?.section(".go.buildinfo") || elf?.section(".note.go.buildid")) return "go";
  const comment = elf?.section(".comment") &&
    unlessUnreachable(() => decodeText(elf.sectionData(".comment")));
  return runtimeOfFile(binary.key.path) ?? (comment?.includes("rustc") ? "rust" : "c");
}

export class Adviser {
  readonly #recorder: "objscope" | "perf" | "pmcstat";
  readonly #wasRoot: boolean;
  readonly #stackBytes: number;
  readonly #maxStack: number;
  readonly #javaKeepsFramePointers: boolean;

  constructor({ recording: { format, facts }, source }: Session) {
    this.#recorder = format === "hwpmc"
      ? "pmcstat"
      : facts.commandLine[0] === "objscope"
      ? "objscope"
      : "perf";
    this.#wasRoot = source.file?.owner === 0;
    this.#javaKeepsFramePointers = facts.commandLine.includes("-XX:+PreserveFramePointer");
    this.#stackBytes = Math.max(0, ...facts.counters.map(({ stackBytes }) => stackBytes ?? 0));
    this.#maxStack = Math.max(0, ...facts.counters.map(({ maxStack }) => maxStack ?? 0));
  }

  /** `general` is the advice that holds whatever the language and the recorder. */
  forMiss(miss: Miss, binary: Binary | undefined, general: string | null): string | null {
    if (miss === MISSES.unmapped && this.#recorder !== "perf") {
      return "If records were lost, record again at a lower rate.";
    }
    if (miss === MISSES.unmappedKernel && this.#wasRoot) {
      return "Load modules and BPF programs before the recording starts.";
    }
    if (miss === MISSES.hiddenKernel && this.#wasRoot) {
      return "Set kernel.kptr_restrict=1 (a container also needs CAP_SYSLOG), and record again.";
    }
    const runtime = binary?.runtime;
    if (miss === MISSES.ambiguousPerfMap) {
      const flags = runtime && JITDUMP_FLAGS[runtime] || "Have the runtime write a jitdump";
      return `${flags}, which dates each function${
        this.#recorder === "perf" ? ", and record with perf record -k mono" : ""
      }.`;
    }
    if (miss.advice) return general;
    if (miss.reason === "no-jit-map" && runtime) return JIT_MAP_ADVICE[runtime];
    if (miss.reason === "not-in-jit-map" && runtime === "java") {
      return "Java lists only the code that is left when it writes the map. Run it with -XX:-UseCodeCacheFlushing to keep more.";
    }
    if (miss.reason === "no-debug-file" && binary && !isPackaged(binary.key.path)) {
      const build = UNSTRIPPED_BUILDS[languageOf(binary)!];
      if (build) return `${build}, and record again. Or: ${general}`;
    }
    if (miss.reason === "binary-changed" && this.#recorder === "perf") {
      return `${general} objscope record keeps a copy of each binary as it runs.`;
    }
    return general;
  }

  forFault(fault: StackFault, binary: Binary | undefined): string {
    const language = languageOf(binary);
    const isJit = binary?.key.kind === "jit";
    const byFramePointers = language === "java"
      ? "Run java with -XX:+PreserveFramePointer, and record with -g."
      : language === "node" && isJit
      ? "Record with -g: Node's JIT code keeps frame pointers."
      : language === "go"
      ? "Record with -g: Go keeps frame pointers, which also lead from the runtime's stack back to a goroutine's."
      : undefined;
    switch (fault) {
      case "no-frame-pointers":
        return language === "java"
          ? "Run java with -XX:+PreserveFramePointer."
          : this.#forFramePointers(language, binary);
      case "no-unwind-info":
      case "guessed-callers":
        if (isJit && language === "python") {
          return `${JITDUMP_FLAGS.python}, which gives its code unwind tables.`;
        }
        if (fault === "guessed-callers" && language === "java" && this.#javaKeepsFramePointers) {
          return "None is needed: java ran with -XX:+PreserveFramePointer, so its compiled code keeps frame pointers.";
        }
        return byFramePointers ??
          (isJit
            ? "Give that code unwind tables, or make sure that it keeps frame pointers."
            : "Make its file available, or build it with -fasynchronous-unwind-tables.");
      case "short-stack-copy":
        return this.#stackBytes < LARGEST_STACK_COPY
          ? `Record with a larger copy, such as --call-graph dwarf,${LARGEST_STACK_COPY}.`
          : byFramePointers ??
            "No larger copy is possible. Build the code with frame pointers, and record with -g.";
      case "depth-limit":
        return this.#forDepth(language);
    }
  }

  #forFramePointers(language: Language | undefined, binary: Binary | undefined): string {
    const build = language === "rust"
      ? "build it with -C force-frame-pointers=yes (in RUSTFLAGS)"
      : "build it with -fno-omit-frame-pointer";
    if (this.#recorder === "pmcstat") return `Re${build}.`;
    if (binary?.key.kind === "jit" && language !== "python") {
      return "Have the runtime keep frame pointers in its JIT code.";
    }
    if (language === "python") {
      return "Record with --call-graph dwarf. For Python's own functions, run it with -X perf_jit (3.13 or later).";
    }
    if (language === "go" || language === "node" || isPackaged(binary?.key.path ?? "")) {
      return "Record with --call-graph dwarf.";
    }
    const caveat = language === "c" ? ", though gcc may then still lose a leaf function's direct caller" : "";
    return `Record with --call-graph dwarf. Or ${build}${caveat}.`;
  }

  #forDepth(language: Language | undefined): string {
    if (this.#recorder === "pmcstat") return "Raise the tunable kern.hwpmc.callchaindepth, and record again.";
    if (this.#stackBytes > 0) return "No more frames are unwound than the stackFrames limit allows.";
    const raise = this.#maxStack > 0 && this.#maxStack < 127
      ? "Record without a depth after --call-graph fp"
      : `Raise the limit with sysctl kernel.perf_event_max_stack=1024, and record again${
        this.#maxStack > 0 ? " with --call-graph fp,1024" : ""
      }`;
    const hasTables = language === "c" || language === "rust" || language === "go";
    return `${raise}.${
      hasTables ? ` Or record with --call-graph dwarf,${LARGEST_STACK_COPY}, which has no such limit.` : ""
    }`;
  }
}
