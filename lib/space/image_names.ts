import { unlessUnreachable } from "../bytes/error.ts";
import { moduleName } from "../dso/search/modules.ts";
import { baseName, type Host } from "../host/host.ts";
import type { Area } from "./areas.ts";
import type { Image } from "./dso_cache.ts";

const KERNEL = /^\[(guest\.)?kernel\.kallsyms\]/;

/**
 * A test for the images that a user means by a name. The first of these that any area passes decides: path
 * or base name, the path behind a symbolic link, soname, and a short name such as `libc`, `ext4` or `vmlinux`.
 */
export function areasNamed(areas: readonly Area[], name: string, host: Host): (area: Area) => boolean {
  const pathsOf = ({ path, image }: Area) => [path.replace(/ \(deleted\)$/, ""), path, image!.path];
  const real = name.includes("/") ? unlessUnreachable(() => host.realPath(name)) : undefined;
  const sonames = new Map<Image, string | null | undefined>();
  const sonameOf = (image: Image) => {
    if (!sonames.has(image)) sonames.set(image, unlessUnreachable(() => image.dso.elf?.soname));
    return sonames.get(image);
  };
  const tests: ((area: Area) => boolean)[] = [
    (area) => pathsOf(area).some((path) => path === name || baseName(path) === name),
    (area) => real !== undefined && pathsOf(area).includes(real),
    (area) => sonameOf(area.image!) === name,
    ({ path }) => KERNEL.test(path) && /^(vmlinux|kernel)$/.test(name),
    ({ path }) => !name.includes("/") && moduleName(path).replace(/\.so(\..*)?$/s, "") === moduleName(name),
  ];
  const test = tests.find((each) => areas.some((area) => area.image && each(area)));
  return (area) => area.image !== undefined && test !== undefined && test(area);
}

/** Splits `DSO!NAME`. The `!` of `operator!` and of a glob's `[!a]` is part of the name. */
export function splitImageName(text: string, given?: string): { dso?: string; name: string } {
  if (given !== undefined) return { dso: given, name: text };
  const [, dso, name] = /^([^!]+)!(.+)$/s.exec(text) ?? [];
  return dso && !/(\boperator ?|\[)$/.test(dso) ? { dso, name } : { name: text };
}

/** A library may have nothing but data, and so no executable mapping. */
export const LIBRARY_NAME = /\.so(\.[\d.]+)?$/;
