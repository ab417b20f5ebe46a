import { ObjscopeError } from "../../bytes/error.ts";
import { AtomicFile } from "../output/atomic_file.ts";
import { onFile } from "../file.ts";
import { directoryName } from "../host.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Download {
  readonly url: string;
  /** What messages call the URL. */
  readonly name: string;
  readonly headers: Headers;
  readonly destination: string;
  /** How long the server may stay silent, before its answer or within it. */
  readonly timeoutMs: number;
  /** How long the whole download may take. */
  readonly maxTimeMs: number;
  readonly maxBytes: number;
  readonly onProgress?: (received: number, total: number | null) => void;
  /** Throws if the complete file, still under its temporary name, is not what was asked for. */
  readonly verify: (path: string) => void;
}

/** Downloads one file, which takes its name only once it is whole and verified. */
export async function download(
  { url, name, headers, destination, timeoutMs, maxTimeMs, maxBytes, onProgress, verify }: Download,
): Promise<void> {
  const fail = (code: "io" | "limit" | "not-found", cause: string) =>
    new ObjscopeError(code, cause, { path: name });
  const connection = new AbortController();
  const deadline = performance.now() + maxTimeMs;
  const patiently = async <T>(step: Promise<T>): Promise<T> => {
    const left = Math.max(0, deadline - performance.now());
    const timer = setTimeout(() => connection.abort(), Math.min(timeoutMs, left, LONGEST_TIMER_MS));
    try {
      return await step;
    } catch (error) {
      if (connection.signal.aborted && left < timeoutMs) {
        throw fail("limit", `not finished within DEBUGINFOD_MAXTIME, ${maxTimeMs / 1000} s`);
      }
      throw fail(
        "io",
        connection.signal.aborted
          ? `timed out after ${timeoutMs / 1000} s`
          : networkCause(error as Error).replaceAll(url, name),
      );
    } finally {
      clearTimeout(timer);
    }
  };
  try {
    const response = await patiently(fetch(url, { headers, signal: connection.signal }));
    if (response.status === 404) throw fail("not-found", "not found (HTTP 404)");
    if (response.status !== 200 || !response.body) throw fail("io", `HTTP ${response.status}`);
    const total =
      Number(response.headers.get("x-debuginfod-size") ?? response.headers.get("content-length")) || null;
    const tooLarge = () => fail("limit", `the file is larger than the cap of ${maxBytes} bytes`);
    if (total !== null && total > maxBytes) throw tooLarge();
    onFile(destination, () => Deno.mkdirSync(directoryName(destination), { recursive: true, mode: 0o700 }));
    using file = new AtomicFile(destination, 0o666, { replaces: "anything" });
    const reader = response.body.getReader();
    for (let received = 0, chunk; (chunk = (await patiently(reader.read())).value);) {
      if ((received += chunk.length) > maxBytes) throw tooLarge();
      file.write(chunk);
      onProgress?.(received, total);
    }
    verify(file.partialPath);
    file.commit();
  } finally {
    connection.abort();
  }
}

function networkCause(error: Error): string {
  return (error.cause instanceof Error ? error.cause : error).message.replace(
    /^error sending request.*?\): /,
    "",
  );
}
