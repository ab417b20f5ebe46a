import { bytesToHex, printable } from "../../bytes/text.ts";
import type { BpfRun } from "../../linux/bpf/test_run.ts";
import { valueText } from "./values.ts";

export function formatRun(run: BpfRun): string {
  const { program, returnValue, action, nanoseconds, repeat, data, isChanged, context } = run;
  const time = `${nanoseconds} ns${repeat > 1 ? `, the mean of ${repeat} runs` : ""}`;
  const lines = [`${printable(program)} returned ${returnValue}${action ? ` (${action})` : ""} in ${time}\n`];
  if (data) {
    const state = isChanged === null ? "a struct bpf_flow_keys" : isChanged ? "changed" : "unchanged";
    lines.push(`output: ${data.length} bytes, ${state}\n`, hexDump(data));
  }
  if (context instanceof Uint8Array) lines.push(`context: ${context.length} bytes\n`, hexDump(context));
  else if (context !== null) lines.push(`context: ${valueText(withoutZeros(context), null)}\n`);
  return lines.join("");
}

/** One line for one of many packets. `given` is the packet that went in. */
export function formatPacketRun(number: number, given: Uint8Array, run: BpfRun): string {
  const { returnValue, action, nanoseconds, data, isChanged } = run;
  const change = !isChanged
    ? ""
    : data!.length === given.length
    ? ", changed"
    : `, changed to ${data!.length}`;
  const verdict = action ?? `returned ${returnValue}`;
  return `packet ${number}: ${verdict} in ${nanoseconds} ns, ${given.length} bytes${change}\n`;
}

export function formatTally(count: number, verdicts: ReadonlyMap<string, number>, refused: number): string {
  const parts = [...verdicts].sort((a, b) => b[1] - a[1]).map(([verdict, times]) =>
    `${times} ${/^-?\d/.test(verdict) ? `returned ${verdict}` : verdict}`
  );
  return `${count} packets: ${[...parts, ...refused > 0 ? [`${refused} not run`] : []].join(", ")}\n`;
}

/** A kernel context has dozens of members, of which a test sets few. */
function withoutZeros(context: NonNullable<BpfRun["context"]>): typeof context {
  if (typeof context !== "object" || Array.isArray(context)) return context;
  return Object.fromEntries(Object.entries(context).filter(([, value]) => [value].flat().some(Boolean)));
}

function hexDump(bytes: Uint8Array): string {
  return Array.from({ length: Math.ceil(bytes.length / 16) }, (_, row) => {
    const digits = bytesToHex(bytes.subarray(row * 16, row * 16 + 16)).replace(/..(?!$)/g, "$& ");
    return `  ${(row * 16).toString(16).padStart(4, "0")}  ${digits}\n`;
  }).join("");
}
