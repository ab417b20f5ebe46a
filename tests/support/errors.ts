import assert from "node:assert/strict";
import { ObjscopeError } from "../../lib/bytes/error.ts";

/** For `assert.throws` and `assert.rejects`: an ObjscopeError with this code, whose message matches. */
export function refusal(code, message) {
  return (error) => {
    assert.ok(error instanceof ObjscopeError, error.stack);
    assert.match(error.message, message);
    assert.equal(error.code, code);
    return true;
  };
}
