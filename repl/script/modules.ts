// Deno finds packages in a different way in each build, and a compiled executable finds none beside a script.
// So a loader hook resolves users' imports, by Node's rules, and all builds behave alike.
import { resolve as resolveAsNode } from "import-meta-resolve";
import { ObjscopeError, unlessUnreachable } from "../../lib/bytes/error.ts";
import { readText } from "../../lib/host/file.ts";
import { directoryName } from "../../lib/host/host.ts";
import { fileUrl, isOwnModule, nodeModule, pathOfUrl } from "../runtime.ts";
import { isCommonJs, packageTypeOf } from "./package_type.ts";

const REQUIRED_KEY = "objscope.requiredModules";
const STAND_IN = "?stand-in=";
const LIBRARY = import.meta.resolve("objscope");

/** Once one exists, it handles every import that is made by a user's file or by a package that one imports. */
export class Modules {
  /** Each of the user's files that was imported, with its text then. */
  readonly #versions = new Map<string, string>();
  /** How often files were found edited. Deno never loads one URL twice, so this number is added to URLs. */
  #edits = 0;
  /** The files of packages that we resolved, as opposed to those of objscope's own packages. */
  readonly #packageFiles = new Set<string>();
  readonly #required = new Map<string, unknown>();

  /** `standIns` has the source of modules that users' files get in place of others. */
  constructor(readonly standIns = new Map<string, string>()) {
    Object.assign(globalThis, { [Symbol.for(REQUIRED_KEY)]: this.#required });
    nodeModule().registerHooks({
      resolve: (specifier, context, next) => {
        // The prompt has resolved this one already. Deno would drop its query.
        if (this.#packageFiles.has(specifier)) return { url: specifier, shortCircuit: true };
        const parent = context.parentURL ?? "";
        const isOurs = isOwnModule(parent) || isInPackage(parent) && !this.#packageFiles.has(parent);
        const isForeign = !parent.startsWith("file:") || isOurs || context.conditions?.includes("require");
        if (isForeign) return next(specifier, context);
        const url = this.resolve(specifier, parent);
        return url.startsWith("file:") ? { url, shortCircuit: true } : next(url, context);
      },
      load: (url, context, next) => {
        const isRequired = context.conditions?.includes("require");
        // The user's own CommonJS files may be edited too, and so may those that they require.
        if (isRequired && url.startsWith("file:") && !isInPackage(url)) this.#watch(pathOfUrl(url));
        // Once any hook exists, Deno's `require` takes a file for JavaScript unless it is told otherwise.
        if (url.endsWith(".json") && isRequired) {
          return { format: "json", source: readText(pathOfUrl(url)), shortCircuit: true };
        }
        const source = this.#packageFiles.has(url)
          ? this.#packageSource(url)
          : this.standIns.get(url.split(STAND_IN)[1]);
        return source === undefined ? next(url, context) : { format: "module", source, shortCircuit: true };
      },
    });
  }

  /** The URL that `specifier` stands for in the file, or the folder, at the URL `parent`. */
  resolve(specifier: string, parent: string): string {
    if (specifier === "objscope") return LIBRARY;
    // Deno loads only what has a file's URL, so a stand-in borrows its importer's. The extension makes it
    // an ES module in a CommonJS package too.
    if (this.standIns.has(specifier)) return `${parent.split("?")[0]}.mjs${STAND_IN}${specifier}`;
    if (/^(jsr|https?):/.test(specifier)) {
      throw new ObjscopeError(
        "usage",
        `cannot import "${specifier}": nothing is fetched, so install it with npm`,
      );
    }
    if (/^(node|data|blob):/.test(specifier)) return specifier;
    const isPath = /^(\.{0,2}\/|file:)/.test(specifier);
    const url = isPath ? new URL(specifier, parent).href : findPackage(specifier, parent);
    if (!url.startsWith("file:") || isOwnModule(url)) return url;
    if (isInPackage(url) || isCommonJs(pathOfUrl(url)) || !isPath) {
      // A query keeps the user's copy apart from one that objscope itself has loaded in Deno's own way.
      const own = `${url.split("?")[0]}?package${isInPackage(url) || this.#edits === 0 ? "" : this.#edits}`;
      this.#packageFiles.add(own);
      return own;
    }
    const path = pathOfUrl(url);
    this.#watch(path);
    return this.#edits === 0 || url.includes("?") ? url : `${url}?edit=${this.#edits}`;
  }

  /** Whether the URL is that of one of the user's files that was imported. */
  has(url: string): boolean {
    return this.#versions.has(pathOfUrl(url));
  }

  /** If any imported file has changed, later imports load all files afresh: any of them may import it. */
  forgetIfEdited(): void {
    if (this.#versions.entries().every(([path, version]) => versionOf(path) === version)) return;
    for (const path of this.#versions.keys()) {
      this.#versions.set(path, versionOf(path));
      delete nodeModule().createRequire(path).cache[path];
    }
    this.#edits++;
  }

  #watch(path: string): void {
    if (!this.#versions.has(path)) this.#versions.set(path, versionOf(path));
  }

  /** An ES module's own text, or for CommonJS a module that exports what `require` gives. */
  #packageSource(url: string): string | undefined {
    const path = pathOfUrl(url);
    if (!/\.(c|m)?js$|\.node$/.test(path)) return undefined;
    if (path.endsWith(".mjs") || path.endsWith(".js") && packageTypeOf(path) === "module") {
      return readText(path);
    }
    const exports = nodeModule().createRequire(path)(path);
    this.#required.set(url, exports);
    const names = Object.keys(Object(exports)).filter((name) => name !== "default" && name.isWellFormed());
    return [
      `const all = globalThis[Symbol.for("${REQUIRED_KEY}")].get(${JSON.stringify(url)});`,
      'export default all?.[Symbol.toStringTag] === "Module" ? all.default : all;',
      ...names.map((name) => JSON.stringify(name)).map((name, index) =>
        `const value${index} = all[${name}]; export { value${index} as ${name} };`
      ),
    ].join("\n");
  }
}

function isInPackage(url: string): boolean {
  return url.includes("/node_modules/");
}

/** The text itself, since a quick edit by a program can keep both the size and the time. */
function versionOf(path: string): string {
  return unlessUnreachable(() => readText(path)) ?? "";
}

/** `npm:name@version` means the installed `name`, whatever its version. */
function findPackage(specifier: string, parent: string): string {
  const name = specifier.replace(/^npm:\/?((?:@[^/]+\/)?[^@/]+)(@[^/]*)?/, "$1");
  try {
    const url = resolveAsNode(name, parent);
    // Packages without an export map are documented with paths such as "lodash/sum", which `require` completes.
    const isWhole = !url.startsWith("file:") || /\.([cm]?js|json|node)$/.test(url);
    return isWhole ? url : fileUrl(nodeModule().createRequire(`${parent}_`).resolve(name));
  } catch (error) {
    const { code, message } = error as Error & { code?: string };
    const cause = code === "ERR_MODULE_NOT_FOUND"
      ? `it is not installed: run "npm install" for it in ${
        directoryName(pathOfUrl(`${parent}_`))
      } or a folder above`
      : message.split("\n")[0];
    throw new ObjscopeError("not-found", `cannot import "${specifier}": ${cause}`);
  }
}
