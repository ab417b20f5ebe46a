// Writes lib/viewer/bundle.ts, the profile page's script and style: `deno task bundle`.
// The result is committed, since an installed package has no bundler, and a checkout must run without a build step.
import { decodeText } from "../lib/bytes/text.ts";
import { execute, ROOT } from "./build.ts";

export const BUNDLE_PATH = `${ROOT}/lib/viewer/bundle.ts`;

function minified(entry: string): string {
  const code = decodeText(
    execute([Deno.execPath(), "bundle", "--quiet", "--minify", "--platform=browser", entry]),
  ).trim();
  if (/<\/(script|style)|<!--/i.test(code)) {
    throw new Error(`${entry} has text that would end its element in the page`);
  }
  return code;
}

export function bundleText(): string {
  const license = Deno.readTextFileSync(`${ROOT}/node_modules/preact/LICENSE`).trim();
  const script = `/* This page includes Preact.\n${license}\n*/\n(() => {${
    minified("lib/viewer/main.tsx")
  }})();`;
  return `// deno-fmt-ignore-file
// Written by \`deno task bundle\` from the other files of this folder. Do not edit it.
export const STYLE: string = ${JSON.stringify(minified("lib/viewer/style.css"))};
export const SCRIPT: string = ${JSON.stringify(script)};
`;
}

if (import.meta.main) Deno.writeTextFileSync(BUNDLE_PATH, bundleText());
