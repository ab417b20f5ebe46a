import { SourceFiles, type SourceOptions } from "../dso/source_files.ts";

/**
 * Gives the source lines around frames.
 *
 * @example
 * openSources({ sourceMap: { "/build": "." } }).around({ file: "/build/README.md", line: 1 }, 2)
 */
export function openSources(options: SourceOptions = {}): SourceFiles {
  return new SourceFiles(options);
}
