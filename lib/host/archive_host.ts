import { ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, memorySource, sliceSource } from "../bytes/source.ts";
import { type Host, normalize } from "./host.ts";

/**
 * The host for a pack, whose files are a table of paths. No path is passed to the file system, so none can
 * lead out of the pack. `realPaths` says where the symbolic links of the original tree led.
 */
export function archiveHost(
  name: string,
  files: ReadonlyMap<string, ByteSource>,
  realPaths: ReadonlyMap<string, string>,
): Host {
  const display = (path: string) => `${name}:${normalize(path)}`;
  const missing = (path: string) =>
    new ObjscopeError("not-found", "no such file in the pack", { path: display(path) });
  const realPath = (path: string) => {
    const real = realPaths.get(normalize(path)) ?? (files.has(normalize(path)) ? path : undefined);
    if (real === undefined) throw missing(path);
    return normalize(real);
  };
  const open = (path: string) => {
    const source = files.get(normalize(path)) ?? files.get(realPath(path));
    if (!source) throw missing(path);
    return { ...sliceSource(source, 0, source.size, display(path)), modifiedAt: source.modifiedAt };
  };
  return {
    isLocal: false,
    isPack: true,
    display,
    realPath,
    open,
    readFile(path) {
      const source = open(path);
      checkLimit("textFileBytes", source.size, "file size", { path: source.name });
      return source.read(0, source.size);
    },
    list: () => [],
  };
}

/** Logs the files that were read from a host, in the form that `archiveHost` takes. */
export class HostLog {
  readonly files = new Map<string, ByteSource>();
  readonly realPaths = new Map<string, string>();

  /** Wraps `host` so that each file that it opens is added to this log. */
  watch(host: Host): Host {
    const note = <T>(table: Map<string, T>, path: string, value: T) => {
      table.set(normalize(path), value);
      return value;
    };
    return {
      ...host,
      realPath: (path) => note(this.realPaths, path, host.realPath(path)),
      open: (path) => note(this.files, path, host.open(path)),
      readFile: (path) => {
        const bytes = host.readFile(path);
        note(this.files, path, memorySource(bytes, host.display(path)));
        return bytes;
      },
    };
  }
}
