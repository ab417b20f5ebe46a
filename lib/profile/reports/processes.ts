import { KERNEL_PID } from "../../recording/stream/events.ts";
import { Space } from "../../space/space.ts";
import type { Session } from "../replay/session.ts";
import { SystemState } from "../replay/system_state.ts";
import type { Process } from "../replay/tasks.ts";

export interface RecordedProcess {
  readonly pid: number;
  /** Its name at its last sample. */
  readonly name: string;
  readonly samples: number;
}

export function listProcesses({ binaries, jitSources, recording }: Session): RecordedProcess[] {
  const state = new SystemState(binaries, jitSources);
  const sampled = new Map<Process, { pid: number; name: string; samples: number }>();
  const reader = recording.events(true, false);
  for (let event; (event = reader.next());) {
    if (event.kind !== "sample") {
      state.apply(event);
      continue;
    }
    const { process } = state.tasks.thread(event.pid, event.tid);
    const entry = sampled.getOrInsertComputed(process, ({ pid, name }) => ({ pid, name, samples: 0 }));
    entry.name = event.task?.process ?? process.name;
    entry.samples += event.count;
  }
  return [...sampled.values()].sort((a, b) => b.samples - a.samples);
}

/** The mappings that a process had last. If its pid was used again, those of the last process to have it. */
export function spaceAtEnd({ binaries, jitSources, recording }: Session, pid: number): Space | undefined {
  const state = new SystemState(binaries, jitSources);
  let process = pid === KERNEL_PID ? state.kernel : undefined;
  const reader = recording.events(false);
  for (let event; (event = reader.next());) {
    if (event.kind !== "sample") state.apply(event);
    if (pid !== KERNEL_PID) process = state.tasks.existing(pid) ?? process;
  }
  return process && new Space(process.space);
}
