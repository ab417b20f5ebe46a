// Typed values of a stopped or running program, with no knowledge of where memory comes from. A `Value` is a
// type plus a `Storage`, and reads through a `ValueScope` only when asked. `containers/` knows the insides of
// the C++ and Rust libraries' types. `describe.ts` turns a value into a bounded `View`, which `text.ts` prints
// and `plain.ts` turns into JavaScript. `expression.ts` parses paths such as `g_head->next->name`.
export type { PlainValue } from "./plain.ts";
export type { Value, ValueOptions } from "./value.ts";
export type { VariableOptions } from "./scope.ts";
