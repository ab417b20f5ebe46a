import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { Elf } from "../../elf/elf.ts";
import { directoryName, type Host, normalize } from "../../host/host.ts";

const MULTIARCH: Readonly<Record<string, string | undefined>> = {
  EM_X86_64: "x86_64-linux-gnu",
  EM_386: "i386-linux-gnu",
  EM_AARCH64: "aarch64-linux-gnu",
  EM_RISCV: "riscv64-linux-gnu",
  EM_S390: "s390x-linux-gnu",
  EM_PPC64: "powerpc64le-linux-gnu",
};

/**
 * The paths of the libraries that a file names as needed, looked for in its run path and in the usual folders.
 * The environment and the loader's cache are left out, so that a file reads the same for everyone.
 */
export function neededLibraries(elf: Elf, path: string, host: Host): string[] {
  const texts = (...tags: string[]) =>
    elf.dynamic().flatMap(({ tag, text }) => tags.includes(tag) && text ? [text] : []);
  const origin = directoryName(unlessUnreachable(() => host.realPath(path)) ?? path);
  const own = texts("RUNPATH", "RPATH").flatMap((list) =>
    list.replace(/\$ORIGIN|\$\{ORIGIN\}/g, () => origin).split(":")
  );
  const usual = ["/usr/lib", "/lib"].flatMap((
    base,
  ) => [`${base}/${MULTIARCH[elf.machine] ?? ""}`, `${base}64`, base]);
  const folders = [
    ...own.filter((folder) => folder.startsWith("/")).slice(0, LIMITS.neededLibraries),
    ...usual,
  ];
  const fits = (candidate: string) =>
    unlessUnreachable(() => new Elf(host.open(candidate)).machine) === elf.machine;
  return texts("NEEDED").slice(0, LIMITS.neededLibraries).flatMap((name) =>
    (name.startsWith("/") ? [name] : folders.map((folder) => normalize(`${folder}/${name}`))).find(fits) ?? []
  );
}
