import { ObjscopeError } from "./lib/bytes/error.ts";
import { dispatch } from "./lib/commands/cli/dispatch.ts";
import { flush, tell } from "./lib/commands/cli/output.ts";

try {
  const status = await dispatch(Deno.args);
  flush();
  if (status) Deno.exitCode = status;
} catch (error) {
  if (!(error instanceof ObjscopeError)) throw error;
  tell(error.message);
  Deno.exit(error.code === "usage" ? 2 : 1);
}
