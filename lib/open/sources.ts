import { SourceFiles, type SourceOptions } from "../dso/sources/source_files.ts";

/**
 * Opens a reader of source files, which gives the lines around a frame's location.
 *
 * @example
 * openSources({ sourceMap: { "/build": "." } }).around({ file: "/build/README.md", line: 1 }, 2)
 */
export function openSources(options: SourceOptions = {}): SourceFiles {
  return new SourceFiles(options);
}
