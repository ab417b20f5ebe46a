// Stopping threads takes system calls, which `space` does not make, so the public process lives in `linux`.
export { openProcess, type Process, type ProcessThread } from "../linux/threads/process.ts";
