// The notices that an executable must carry for the code of others that it embeds. `objscope --licenses` prints them.
import { existsSync } from "node:fs";
import lock from "../package-lock.json" with { type: "json" };
import { ROOT } from "./build.ts";

/** The viewer's bundle is committed, so its one library is only a development dependency. */
const BUNDLED_EARLIER = ["node_modules/preact"];

/** What a package has compiled to WebAssembly, and leaves out of its own licence file. */
const COMPILED_IN: Record<string, string> = {
  "@alexaltea/capstone-js":
    "It contains Capstone, by Nguyen Anh Quynh. Copyright (c) 2013, COSEINC. All rights " +
    "reserved. Capstone has the three BSD conditions and the disclaimer below, and takes its instruction tables " +
    "from LLVM. Source and notices: https://github.com/capstone-engine/capstone",
  "@hpcc-js/wasm-graphviz":
    "It contains Graphviz, which is under the Eclipse Public License. Source and notices: " +
    "https://gitlab.com/graphviz/graphviz",
  "deno": "It contains V8 and Rust crates under their own licences. Source and notices: " +
    "https://github.com/denoland/deno",
};

function licenseFileIn(folder: string): string | undefined {
  const file = [...Deno.readDirSync(folder)].find(({ name }) => /^licen[cs]e(\.txt|\.md)?$/i.test(name));
  return file && Deno.readTextFileSync(`${folder}/${file.name}`).trim();
}

/** objscope's licence, and then that of each package that it runs with. */
export function licenseNotices(): string {
  const packages: Record<string, { version: string; license?: string; dev?: boolean; optional?: boolean }> =
    lock.packages;
  const notices = Object.entries(packages)
    .filter(([path, { dev, optional }]) =>
      path !== "" && (BUNDLED_EARLIER.includes(path) || !(dev || optional))
    )
    .map(([path, { version, license }]) => {
      const name = path.split("node_modules/").at(-1)!;
      // Deno links only the direct dependencies at the top of node_modules.
      const folders = [`${ROOT}/${path}`, `${ROOT}/node_modules/.deno/node_modules/${name}`];
      const text = licenseFileIn(folders.find((folder) => existsSync(folder)) ?? folders[0]) ??
        `The package has no licence file. Its terms: https://spdx.org/licenses/${license}.html`;
      return [`${name} ${version} (${license})`, COMPILED_IN[name], text].filter(Boolean).join("\n\n");
    });
  return `${[`objscope\n\n${licenseFileIn(ROOT)}`, ...notices].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}

/** Writes the notices where `main.ts` looks for them, and returns the path. */
export function writeLicenses(folder: string): string {
  Deno.writeTextFileSync(`${folder}/licenses.txt`, licenseNotices());
  return `${folder}/licenses.txt`;
}
