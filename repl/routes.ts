import { ROUTES, type Routes } from "../lib/commands/routes.ts";

/** The library's commands, and around them those that run users' code or know of all commands. */
export const ALL_ROUTES: Routes = {
  "run": () => import("./commands/run.ts"),
  ...ROUTES,
};
