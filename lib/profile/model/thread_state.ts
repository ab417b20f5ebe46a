/** What a thread was doing. The sample table stores the index, so `running`, the state of a plain sample, is first. */
export const THREAD_STATES = ["running"] as const;

export type ThreadState = typeof THREAD_STATES[number];
