// Which binaries in a folder can be symbolized, and why not the others?
// Usage: objscope run examples/debug_coverage.ts FOLDER
import { ObjscopeError, openDso } from "objscope";

const [folder = "."] = Deno.args;
const names = [...Deno.readDirSync(folder)].filter((entry) => entry.isFile).map((entry) => entry.name);

for (const name of names.sort()) {
  try {
    const { dwarfFile, symbolFile, explanation } = openDso(`${folder}/${name}`).debugSearch();
    console.log(
      JSON.stringify(name),
      dwarfFile ? "lines" : symbolFile ? "symbols only" : `none: ${explanation}`,
    );
  } catch (error) {
    // Scripts and data files lie among the binaries.
    if (!(error instanceof ObjscopeError)) throw error;
  }
}
