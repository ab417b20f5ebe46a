import { isRoot } from "../host/local_system.ts";
import type { MissReason } from "./location.ts";
import { hasCodeBesidesGo } from "./search/go.ts";
import type { Attempt, AttemptOutcome, Search } from "./search/search.ts";
import type { SearchScope } from "./search/scope.ts";

/** What a search failed to find, and what the user can do about it. */
export interface Diagnosis {
  readonly reason: MissReason;
  readonly explanation: string;
  readonly advice: string;
}

/** How to see the kernel's addresses. Root is kept from them by kernel.kptr_restrict=2, or by lacking CAP_SYSLOG. */
export function kernelAddressAdvice(isRoot: boolean): string {
  return isRoot
    ? "Set kernel.kptr_restrict=1 (a container also needs CAP_SYSLOG)"
    : "Run as root, or set kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1";
}

/** Undefined when a full symbol table was found. */
export function diagnose(search: Search, scope: SearchScope): Diagnosis | undefined {
  const isPartlyGo = search.symbols?.rule === "gopclntab" && hasCodeBesidesGo(search.go!);
  if (search.symbols && !isPartlyGo) return undefined;
  const { kind, path } = scope.request;
  const first = (...outcomes: AttemptOutcome[]) =>
    search.attempts.find(({ outcome }) => outcomes.includes(outcome));
  const stale = first("wrong-build-id", "wrong-crc", "wrong-layout", "wrong-release", "changed");
  const unreadable = first("denied", "unreadable");
  const versioned = scope.release ? "" : " Paths that hold the kernel release were skipped: give --release.";
  if (kind === "jit" && !unreadable) {
    const advice = "Have the runtime write one: node --perf-basic-prof, python -X perf, or " +
      "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.";
    const explanation = stale
      ? `the JIT map is not this process's: ${describe(stale)}`
      : `there is no JIT map at ${search.attempts[0].path}`;
    return { reason: "no-jit-map", explanation, advice };
  }
  if (kind === "kernel" && first("restricted")) {
    const advice = `${kernelAddressAdvice(isRoot())}, or give --vmlinux.`;
    const explanation = `${first("restricted")!.path} shows every address as zero (kernel.kptr_restrict)`;
    return { reason: "restricted-kallsyms", explanation, advice };
  }
  if (kind === "kernel" && !search.runtime) {
    const refused = stale ?? unreadable;
    const explanation = `no vmlinux or kallsyms of this kernel was found${
      refused ? `: ${describe(refused)}` : ""
    }`;
    const advice = `Install the kernel's debug package, or give --vmlinux or --kallsyms.${versioned}`;
    return { reason: "no-kernel-symbols", explanation, advice };
  }
  const fetching = search.buildId ? `, or fetch build id ${search.buildId} with --debuginfod` : "";
  if (search.runtime && stale) {
    const advice = `Replace it with the debug file of this very build${fetching}.`;
    return { reason: "stale-debug-file", explanation: `the debug file is stale: ${describe(stale)}`, advice };
  }
  if (search.runtime) {
    const found = unreadable ? describe(unreadable) : "no debug file was found";
    const advice = `Install its debug package (-dbgsym, -dbg or -debuginfo) or give --debug-dir${fetching}.`;
    const stripped = isPartlyGo ? "the file is stripped of all but its Go names" : "the file is stripped";
    return { reason: "no-debug-file", explanation: `${stripped}, and ${found}`, advice };
  }
  const advice = kind === "vdso"
    ? `Give its file with --vdso.${versioned}`
    : `Put the binary that ran under --root${fetching}.${kind === "module" ? versioned : ""}`;
  if (stale) {
    return {
      reason: "binary-changed",
      explanation: `the binary is not the one that ran: ${describe(stale)}`,
      advice,
    };
  }
  if (unreadable) return { reason: "binary-unreadable", explanation: describe(unreadable), advice };
  return { reason: "binary-missing", explanation: `${path} was not found`, advice };
}

const IDENTITIES: Partial<Record<AttemptOutcome, string>> = {
  "wrong-build-id": "build id ",
  "wrong-crc": "CRC ",
  "wrong-release": "release ",
};

function describe({ path, outcome, expected, actual, detail }: Attempt): string {
  if (expected === undefined) return outcome === "changed" ? `${path}: ${detail}` : detail ?? path;
  const what = IDENTITIES[outcome] ?? "";
  return `${path} has ${actual ? what + actual : `no ${what.trim()}`}, not ${expected}`;
}
