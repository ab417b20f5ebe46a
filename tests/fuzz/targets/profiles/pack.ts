import { walkRecording } from "../../../profile/walk.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  return ["version-1.tar", "version-1-system.tar"].map((name) => {
    const bytes = Deno.readFileSync(fixture(`profile/${name}`));
    const regions = [];
    for (let offset = 0; bytes[offset];) {
      const size = parseInt(new TextDecoder().decode(bytes.subarray(offset + 124, offset + 135)), 8);
      regions.push({ offset, size: 160 }, { offset: offset + 512, size });
      offset += 512 + Math.ceil(size / 512) * 512;
    }
    return { bytes, regions, headers: regions.filter((_, index) => index % 2 === 0) };
  });
}

/** Checksums are put right, so that a changed header is read rather than refused. */
export function walk(bytes, { headers }) {
  for (const { offset } of headers.filter(({ offset }) => offset + 512 <= bytes.length)) {
    const sum = bytes.fill(32, offset + 148, offset + 156).subarray(offset, offset + 512).reduce((a, b) =>
      a + b
    );
    bytes.set(new TextEncoder().encode(sum.toString(8).padStart(7, "0")), offset + 148);
  }
  walkRecording(bytes);
}
