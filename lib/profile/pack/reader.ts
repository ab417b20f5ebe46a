import { ObjscopeError } from "../../bytes/error.ts";
import type { ByteSource } from "../../bytes/source.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { archiveHost } from "../../host/archive_host.ts";
import { normalize } from "../../host/host.ts";
import { readTar } from "../../archive/tar.ts";
import { inputOf } from "../../recording/stream/input.ts";
import { readRecording } from "../../recording/recording.ts";
import { keyText } from "../replay/binary.ts";
import { MANIFEST_NAME, readManifest } from "../model/pack_manifest.ts";
import type { ProfileSource } from "../replay/session.ts";

/** Opens a pack in place. Nothing is unpacked, and no name in it is ever given to the file system. */
export function readPack(archive: ByteSource, options: SearchOptions): ProfileSource {
  const path = archive.name;
  const members = readTar(archive);
  const manifest = readManifest(members.get(MANIFEST_NAME), path);
  const member = (name = "a recording") => {
    const source = members.get(name);
    if (!source) throw new ObjscopeError("malformed", `the pack lacks ${name}`, { path });
    return source;
  };
  const newer = new Set(manifest.newerSources);
  const dated = (path: string, source: ByteSource) =>
    newer.has(path) ? { ...source, modifiedAt: Infinity } : source;
  const host = archiveHost(
    path,
    new Map(manifest.files.map((file) => [normalize(file.path), dated(file.path, member(file.member))])),
    new Map(manifest.links.map((link) => [normalize(link.path), link.target])),
  );
  const [main, ...others] = new Set(manifest.recording);
  const inputs = [main, ...others].map((name) => inputOf(member(name)));
  // This machine's files and caches take part only when the user points at some.
  const addsFiles = options.root ?? options.debugDirs?.[0] ?? options.vmlinux ?? options.kallsyms ??
    options.vdso ??
    options.buildIdCache;
  return {
    path,
    recording: readRecording(inputs[0], () => inputs.slice(1)),
    inputs,
    host,
    isHere: false,
    options: {
      ...options,
      release: options.release ?? manifest.release,
      arch: options.arch ?? manifest.arch,
      userHost: addsFiles ? undefined : host,
    },
    packed: new Map(manifest.binaries.flatMap((binary) => binary.keys.map((key) => [keyText(key), binary]))),
  };
}
