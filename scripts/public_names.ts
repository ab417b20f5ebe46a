// Prints each export of "objscope" and each public member of its types, one a line.
import { extractApi } from "../repl/api/extract.ts";
import { publicNames } from "../repl/api/model.ts";
import { ROOT } from "./build.ts";

console.log(publicNames(extractApi(ROOT)).join("\n"));
