import { ROUTES, type Routes } from "../lib/commands/routes.ts";

/** The library's commands, and around them those that run users' code or know of all commands. */
export const ALL_ROUTES: Routes = {
  "repl": () => import("./commands/repl.ts"),
  "run": () => import("./commands/run.ts"),
  "test": () => import("./commands/test.ts"),
  "eval": () => import("./commands/eval.ts"),
  "init": () => import("./commands/init.ts"),
  ...ROUTES,
  "completions": () => import("./commands/completions.ts"),
};
