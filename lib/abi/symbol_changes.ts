import type { Build } from "./read.ts";
import type { AbiChange, AbiChangeKind, AbiExport } from "./records.ts";

export type ExportPair = readonly [old: AbiExport, now: AbiExport];

/** The changes that the dynamic sections and symbols show, and the exports that both builds have. */
export function compareSymbols(
  oldBuild: Build,
  newBuild: Build,
): { changes: AbiChange[]; pairs: ExportPair[] } {
  const changes: AbiChange[] = [];
  const note = (kind: AbiChangeKind, name: string, breaks: boolean, detail: string) =>
    changes.push({ kind, name, breaks, detail, path: [] });
  const [old, now] = [oldBuild.abi, newBuild.abi];
  const [oldMachine, newMachine] = [oldBuild, newBuild].map(({ elf }) =>
    `${elf.header.bits}-bit ${elf.byteOrder}-endian ${elf.machine}`
  );
  if (oldMachine !== newMachine) {
    note("machine-changed", old.machine, true, `${oldMachine} became ${newMachine}`);
  }
  if (old.soname !== now.soname) {
    const detail = `the soname is now ${now.soname ?? "missing"}`;
    note("soname-changed", old.soname ?? now.soname!, old.soname !== null, detail);
  }
  for (const version of new Set(old.versions).difference(new Set(now.versions))) {
    note("version-removed", version, true, "the version is no longer defined");
  }

  const pairs: ExportPair[] = [];
  const [oldNames, newNames] = [old, now].map(({ exports }) =>
    Map.groupBy(exports, ({ rawName }) => rawName)
  );
  for (const before of old.exports) {
    const { name, version } = before;
    const namesakes = newNames.get(before.rawName) ?? [];
    // A reference without a version gets the symbol that has none, else the oldest version, else the default.
    const after = namesakes.find((each) => each.version === version) ?? (version !== null ? undefined : (
      namesakes.find((each) => each.version === now.versions[0]) ??
        namesakes.find((each) => each.isDefaultVersion)
    ));
    if (!after && namesakes.length === 0) {
      note("symbol-removed", name, true, described(before, "was removed"));
    } else if (!after) {
      const versions = namesakes.map((each) => each.version ?? "none").join(", ");
      note("symbol-reversioned", name, true, `it had version ${version ?? "none"}, and now has ${versions}`);
    } else {
      if (after.version !== version) {
        note("symbol-reversioned", name, false, `it now has version ${after.version}`);
      }
      const detail = symbolDifference(before, after);
      if (detail) note("symbol-changed", name, true, detail);
      pairs.push([before, after]);
    }
  }
  const paired = new Set(pairs.map(([, after]) => after));
  for (const each of now.exports) {
    const wasReported = oldNames.get(each.rawName)?.length &&
      !newNames.get(each.rawName)!.some((one) => paired.has(one));
    if (!paired.has(each) && !wasReported) {
      note("symbol-added", each.name, false, described(each, "was added"));
    }
  }

  for (const library of new Set(now.libraries).difference(new Set(old.libraries))) {
    note("need-added", library, false, "the library is now needed");
  }
  const oldNeeds = new Set(old.needs.map(({ version }) => version));
  for (const { library, version, symbols } of now.needs.filter(({ version }) => !oldNeeds.has(version))) {
    const reason = symbols.length > 0
      ? `, for ${symbols.slice(0, 3).join(", ")}${symbols.length > 3 ? " and more" : ""}`
      : "";
    note("need-added", version, false, `it is now needed from ${library}${reason}`);
  }
  return { changes, pairs };
}

function described({ kind, version }: AbiExport, fate: string): string {
  return `the ${kind === "untyped" ? "symbol" : kind}${version ? ` of version ${version}` : ""} ${fate}`;
}

function symbolDifference(old: AbiExport, now: AbiExport): string | undefined {
  if (old.kind === "untyped" || now.kind === "untyped") return undefined;
  if (old.kind !== now.kind) return `a ${old.kind} became a ${now.kind}`;
  // A program reserves room for a library's variable by the size that it had at link time.
  const isResized = old.kind !== "function" && old.size !== now.size;
  return isResized ? `its size changed from ${old.size} to ${now.size} bytes` : undefined;
}
