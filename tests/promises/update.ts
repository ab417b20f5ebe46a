// `deno task promise [--json] [--release] [COMMAND...]` rewrites unreleased.txt with all that promised.txt lacks.
// Running commands is the slow part, so JSON fields are read again only for each COMMAND named ("bpf list" is
// one argument) and for commands that have none listed. --json reads them all.
// --release reads them all too, and then moves the lines to promised.txt, where they stay for good.
import { extractApi } from "../../repl/api/extract.ts";
import { ROOT } from "../support/run.ts";
import { apiFacts } from "./api_facts.ts";
import { commandsAndFlags, isFieldOf, jsonFields, jsonRuns, readList, writeList } from "./surface.ts";

const [promised, unreleased] = [readList("promised.txt"), readList("unreleased.txt")];
const isRelease = Deno.args.includes("--release");
const allRuns = jsonRuns();
const runs = allRuns.filter((run) =>
  isRelease || Deno.args.includes("--json") || Deno.args.includes(run.command) ||
  ![...promised, ...unreleased].some((line) => isFieldOf([run], line))
);
const offered = new Set([
  ...apiFacts(extractApi(ROOT)),
  ...await commandsAndFlags(),
  ...await jsonFields(runs),
  ...unreleased.filter((line) => isFieldOf(allRuns, line) && !isFieldOf(runs, line)),
]);
if (isRelease) writeList("promised.txt", [...promised, ...offered]);
writeList("unreleased.txt", isRelease ? [] : offered.difference(new Set(promised)));
