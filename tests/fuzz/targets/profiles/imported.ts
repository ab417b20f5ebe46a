import { gunzipSync } from "node:zlib";
import { toFolded, toPprof } from "../../../../lib/render/mod.ts";
import { recorded } from "../../../profile/support.ts";
import { walkRecording } from "../../../profile/walk.ts";

export function seeds() {
  const stacks = recorded("events").stacks({ inline: true, perThread: true }).toArray();
  return [new TextEncoder().encode(toFolded(stacks)), new Uint8Array(gunzipSync(toPprof(stacks)))]
    .map((bytes) => ({ bytes, regions: [{ offset: 0, size: bytes.length }] }));
}

export function walk(bytes) {
  walkRecording(bytes, {});
}
