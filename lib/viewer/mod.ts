// The profile page: the code that runs in the browser. It knows only the data that `schema.ts` describes.
// `model/` decodes that data and adds it up for a selection, and `views/` draws it with Preact and canvases.
// `main.tsx` starts it. `bundle.ts` is all of it as one script, which `deno task bundle` writes and a test
// compares with the sources. The library imports only the files at this level.
export { SCRIPT, STYLE } from "./bundle.ts";
