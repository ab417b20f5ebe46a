// Writes a self-contained executable from the running Deno: `deno task compile:offline [FILE]`.
import { createHash } from "node:crypto";
import { concatBytes } from "../lib/bytes/source.ts";
import { encodeText } from "../lib/bytes/text.ts";
import { writeFileAtomically } from "../lib/host/output/atomic_file.ts";
import { execute, outputPath, ROOT, writeApi, writeEngines } from "./build.ts";
import { writeLicenses } from "./licenses.ts";
import { writeProgram } from "./program/program.ts";

interface Archive {
  /** The one folder in it, named for its content. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

function programArchive(scratch: string): Archive {
  const folder = `${scratch}/program`;
  writeProgram(folder);
  writeApi(`${folder}/api.json`);
  writeEngines(folder);
  writeLicenses(folder);
  const content = execute(["sh", "-c", 'cd "$0" && find . -type f | sort | xargs cat', folder]);
  const name = `program-${createHash("sha256").update(content).digest("hex").slice(0, 16)}`;
  Deno.renameSync(folder, `${scratch}/${name}`);
  return { name, bytes: execute(["tar", "-czf", "-", "-C", scratch, name]) };
}

/** Compressing Deno takes most of a build, so the result is kept. */
function runtimeArchive(scratch: string): Archive {
  const name = `deno-${Deno.version.deno}-${Deno.build.target}`;
  const kept = `${ROOT}/node_modules/.cache/${name}.tar.gz`;
  try {
    return { name, bytes: Deno.readFileSync(kept) };
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
  Deno.mkdirSync(`${scratch}/${name}`);
  Deno.copyFileSync(Deno.execPath(), `${scratch}/${name}/deno`);
  const bytes = execute(["tar", "-czf", "-", "-C", scratch, name]);
  Deno.mkdirSync(`${ROOT}/node_modules/.cache`, { recursive: true });
  writeFileAtomically(kept, bytes);
  return { name, bytes };
}

function header(scratch: string, runtime: Archive, program: Archive): Uint8Array {
  const files = [...Deno.readDirSync(`${scratch}/${program.name}`)].map(({ name }) => name).sort();
  const template = Deno.readTextFileSync(`${ROOT}/scripts/offline_header.sh`)
    .replace(/#@(\w+\.sh)/g, (_, name) => Deno.readTextFileSync(`${ROOT}/bin/${name}`))
    .replaceAll("@FILES@", files.join(" "))
    .replaceAll("@RUNTIME@", runtime.name)
    .replaceAll("@PROGRAM@", program.name);
  // Padded, so that the header's length does not depend on the numbers in it.
  const range = (start: number, { bytes }: Archive) => `${start + 1} ${bytes.length}`.padEnd(20);
  const withRanges = (start: number) =>
    encodeText(
      template.replace("@RUNTIME_RANGE@", range(start, runtime))
        .replace("@PROGRAM_RANGE@", range(start + runtime.bytes.length, program)),
    );
  return withRanges(withRanges(0).length);
}

const output = outputPath();
const scratch = Deno.makeTempDirSync({ dir: ROOT, prefix: ".build." });
try {
  const program = programArchive(scratch);
  const runtime = runtimeArchive(scratch);
  writeFileAtomically(
    output,
    concatBytes([header(scratch, runtime, program), runtime.bytes, program.bytes]),
    0o777,
  );
  console.error(`Wrote ${output}`);
} finally {
  Deno.removeSync(scratch, { recursive: true });
}
