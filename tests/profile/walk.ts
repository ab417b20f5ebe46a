import { ByteWriter } from "../../lib/bytes/writer.ts";
import { openProfile } from "../../lib/open/profile.ts";
import { profilePage } from "../../lib/open/profile_page.ts";
import { toFirefox, toFlameSvg, toFolded, toPprof, toSpeedscope } from "../../lib/render/mod.ts";
import { formatMisses, formatReport } from "../../lib/render/profile/report.ts";
import { formatCallTree } from "../../lib/render/profile/call_tree.ts";
import { SampleWriter } from "../../lib/render/profile/samples.ts";

const STYLE = { limit: 10, hasShortNames: true };
const VIEWS = [
  (profile) => formatReport(profile.report({ by: ["thread", "symbol"] }), STYLE),
  (profile) => formatCallTree(profile.callTree({ inline: true }), STYLE),
  (profile) => formatMisses(profile.why()),
  (profile) => [toFolded, toFlameSvg, toPprof].map((render) => render(profile.stacks({ inline: true }))),
  (profile) => [toFirefox, toSpeedscope].map((render) => render(profile.stacks({ perSample: true }))),
  (profile) => profilePage(profile),
  (profile) =>
    profile.samples().forEach(SampleWriter.prototype.write.bind(new SampleWriter(new ByteWriter(), false))),
  (profile) => profile.processes().slice(0, 1).map(({ pid }) => profile.process(pid).findSymbol("main")),
];

/** For the fuzz targets. Every view reads the whole recording, so each case takes one, chosen by its bytes. */
export function walkRecording(bytes, options) {
  const profile = openProfile(bytes, options);
  VIEWS[bytes.reduce((sum, byte) => sum + byte, 0) % VIEWS.length](profile);
  return [String(profile), profile.warnings];
}
