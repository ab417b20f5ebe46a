import { decompress } from "./decompress.ts";
import { ObjscopeError } from "../error.ts";
import { type ByteSource, memorySource } from "../source.ts";
import { bytesToHex } from "../text.ts";
import { sparseCore } from "./sparse_core.ts";
import { decompressXz } from "./xz.ts";

const MAGICS = [["1f8b", "gzip"], ["fd377a585a00", "xz"], ["28b52ffd", "zstd"]] as const;

/** The content of a gzip, xz or zstd file, told by its magic. Any other source is returned as it is. */
export function uncompressed(source: ByteSource): ByteSource {
  const start = bytesToHex(source.read(0, Math.min(source.size, 6)));
  const format = MAGICS.find(([magic]) => start.startsWith(magic))?.[1];
  if (!format) return source;
  const place = { path: source.name };
  const input = source.read(0, source.size);
  try {
    return memorySource(
      format === "xz" ? decompressXz(input, place) : decompress(format, input, place),
      source.name,
    );
  } catch (error) {
    if (!(error instanceof ObjscopeError && error.code === "limit")) throw error;
    return sparseCore(format, input, source.name);
  }
}
