// The settings of elfutils' client, as debuginfod-client-config(7) describes them.
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { encodeText } from "../../bytes/text.ts";
import { writeFileAtomically } from "../output/atomic_file.ts";
import { onFile, readText } from "../file.ts";
import { directoryName } from "../host.ts";

export interface Server {
  /** The server's URL without its user and password. Undefined if the address cannot be parsed. */
  readonly url?: string;
  /** What messages call it. */
  readonly name: string;
  readonly authorization?: string;
  /** True for a server that is listed after `ima:enforcing`, which demands signed files. */
  readonly needsSignature: boolean;
}

export interface DebuginfodSettings {
  readonly urls: string[];
  readonly timeoutMs: number;
  readonly maxTimeMs: number;
  readonly maxBytes?: number;
  readonly retries: number;
  readonly headers: Headers;
}

const DEFAULT_TIMEOUT_SECONDS = 90;
const DEFAULT_RETRIES = 2;
const DEFAULT_MISS_SECONDS = 600;

function numberIn(text: string | undefined): number | undefined {
  const value = parseFloat(text ?? "");
  return Number.isFinite(value) ? value : undefined;
}

export function debuginfodSettings(): DebuginfodSettings {
  const setting = (name: string) => numberIn(Deno.env.get(`DEBUGINFOD_${name}`));
  const limit = (value = 0) => value > 0 ? value : Infinity;
  const maxBytes = limit(setting("MAXSIZE"));
  return {
    urls: (Deno.env.get("DEBUGINFOD_URLS") ?? "").split(/\s+/).filter(Boolean),
    timeoutMs: 1000 * limit(setting("TIMEOUT") ?? DEFAULT_TIMEOUT_SECONDS),
    maxTimeMs: 1000 * limit(setting("MAXTIME")),
    maxBytes: maxBytes < Infinity ? maxBytes : undefined,
    retries: Math.max(0, setting("RETRY_LIMIT") ?? DEFAULT_RETRIES),
    headers: headersIn(Deno.env.get("DEBUGINFOD_HEADERS_FILE")),
  };
}

function headersIn(path: string | undefined): Headers {
  const headers = new Headers();
  for (const [index, line] of (path ? readText(path) : "").split(/\r\n?|\n/).entries()) {
    if (line.trim() === "") continue;
    const [, name = "", value = ""] = /^\s*([^:]*):(.*)$/.exec(line) ?? [];
    try {
      headers.append(name, value);
    } catch {
      // The message does not quote the line, since the line may hold a secret token.
      throw new ObjscopeError("malformed", `line ${index + 1} is not a header: expected NAME: VALUE`, {
        path,
      });
    }
  }
  return headers;
}

/** The servers of a list in which an `ima:` word sets the policy for those that follow it. */
export function serversOf(words: readonly string[]): Server[] {
  let needsSignature = false;
  return words.flatMap((word) => {
    if (!word.startsWith("ima:")) return [{ ...parseServer(word), needsSignature }];
    needsSignature = word !== "ima:ignore";
    return [];
  });
}

function parseServer(word: string): Omit<Server, "needsSignature"> {
  const address = (word.includes("://") ? word : `http://${word}`).replace(/\/+$/, "");
  // A password may hold an unescaped slash, so everything up to the last @ is left out of the name.
  const name = address.replace(/:\/\/([^/]*:.*|[^/]*)@/, "://");
  const url = URL.parse(address);
  if (!url) return { name };
  const { username, password } = url;
  url.username = url.password = "";
  const credentials = process.getBuiltinModule("node:querystring").unescape(`${username}:${password}`);
  const authorization = username || password ? `Basic ${encodeText(credentials).toBase64()}` : undefined;
  return { url: url.href.replace(/\/+$/, ""), name, authorization };
}

/** Whether the cache says that the servers lacked this file a short while ago. An empty file marks that. */
export function isRecentMiss(cache: string, path: string): boolean {
  const info = unlessUnreachable(() => onFile(path, () => Deno.statSync(path)));
  if (info?.size !== 0) return false;
  const seconds = numberIn(unlessUnreachable(() => readText(`${cache}/cache_miss_s`))) ??
    DEFAULT_MISS_SECONDS;
  return seconds > 0 && Date.now() - info.mtime!.getTime() < 1000 * seconds;
}

/**
 * Marks a miss with an empty file. A failure to write it is ignored: the servers are then just asked again.
 */
export function rememberMiss(path: string): void {
  unlessUnreachable(() => {
    onFile(path, () => Deno.mkdirSync(directoryName(path), { recursive: true, mode: 0o700 }));
    writeFileAtomically(path, new Uint8Array(0), 0o666, { replaces: "anything" });
  });
}
