// Where does a command spend its time? Leaves no recording behind.
// Usage: objscope run examples/hot_spots.ts COMMAND [ARGUMENT...]
import { openProfile, record } from "objscope";

if (Deno.args.length === 0) {
  console.error("usage: hot_spots.ts COMMAND [ARGUMENT...]");
  Deno.exit(2);
}
const folder = Deno.makeTempDirSync();
try {
  const { path, samples } = await record({ command: Deno.args, output: `${folder}/perf.data` });
  for (const row of openProfile(path).report().rows.slice(0, 10)) {
    console.log(`${(100 * row.samples / samples).toFixed(0).padStart(3)}%`, JSON.stringify(row.symbol));
  }
} finally {
  Deno.removeSync(folder, { recursive: true });
}
