import { ObjscopeError } from "../bytes/error.ts";
import { AtomicFile } from "./atomic_file.ts";
import { onFile } from "./file.ts";
import { directoryName } from "./host.ts";

export interface Download {
  readonly url: string;
  readonly destination: string;
  /** How long the server may stay silent, before its answer or within it. */
  readonly timeoutMs: number;
  readonly maxBytes: number;
  readonly onProgress?: (received: number, total: number | null) => void;
  /** Throws if the complete file, still under its temporary name, is not what was asked for. */
  readonly verify: (path: string) => void;
}

/** The settings that elfutils' client reads from the environment. */
export function debuginfodSettings(): { urls: string[]; timeoutMs?: number; maxBytes?: number } {
  const positive = (name: string, scale: number) =>
    Number(Deno.env.get(name)) > 0 ? Number(Deno.env.get(name)) * scale : undefined;
  return {
    urls: (Deno.env.get("DEBUGINFOD_URLS") ?? "").split(/\s+/).filter((url) =>
      url && !url.startsWith("ima:")
    ),
    timeoutMs: positive("DEBUGINFOD_TIMEOUT", 1000),
    maxBytes: positive("DEBUGINFOD_MAXSIZE", 1),
  };
}

/** Downloads one file, which takes its name only once it is whole and verified. */
export async function download(
  { url, destination, timeoutMs, maxBytes, onProgress, verify }: Download,
): Promise<void> {
  const fail = (code: "io" | "limit" | "not-found", cause: string) =>
    new ObjscopeError(code, cause, { path: url });
  const connection = new AbortController();
  const patiently = async <T>(step: Promise<T>): Promise<T> => {
    const timer = setTimeout(() => connection.abort(), timeoutMs);
    try {
      return await step;
    } catch (error) {
      throw fail(
        "io",
        connection.signal.aborted ? `timed out after ${timeoutMs / 1000} s` : networkCause(error as Error),
      );
    } finally {
      clearTimeout(timer);
    }
  };
  try {
    const response = await patiently(fetch(url, { signal: connection.signal }));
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
