import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import { type KernelBpfMap, listBpfMaps, openBpfMap } from "../../open/bpf/kernel.ts";
import type { BpfEntry } from "../../open/bpf/live.ts";
import { entryPrinter } from "../../render/bpf/content.ts";
import { formatHistogram } from "../../render/bpf/histogram.ts";
import { formatMaps } from "../../render/bpf/loaded.ts";
import { toJson } from "../../render/json.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell } from "../cli/output.ts";
import { isUnused } from "./content.ts";
import { valueOfWord } from "./load_flags.ts";

/** Reading these would take their content from its owner, or the kernel has no way to list them. */
const UNLISTED =
  /^(.*ringbuf|queue|stack|bloom_filter|arena|(sk|inode|task|cgrp)_storage|perf_event_array|cgroup_array|xskmap)$/;
/** The kernel reads out a socket only as its cookie, which does not fit a value of 4 bytes. */
const HOLDS_SOCKETS = /^(sockmap|sockhash|reuseport_sockarray)$/;
/** Entries are printed in groups, since each call that prints costs more than an entry does. */
const GROUP_ENTRIES = 512;

export const command = defineCommand({
  summary: "List the BPF maps in the kernel, or print one's entries, decoded by its BTF",
  operands: ["[ID|PIN]"],
  flags: {
    pid: { help: "List the maps that this process or its programs hold", value: "N", short: "p" },
    key: { help: "Print only this entry: a number, an address, text, or JSON for a struct", value: "KEY" },
    zeros: { help: "Print an array's entries that are all zeros too, as --json does" },
    hist: { help: "Print the counts as a histogram, with a slot for each power of two" },
    linear: { help: "Print a histogram whose slots are the values themselves" },
    ...JSON_FLAG,
  },
  details: "With no operand and no --pid, every map is listed. The command only reads, and needs root.",
  examples: ["objscope bpf map --pid 4121", "objscope bpf map /sys/fs/bpf/deny --key 10.0.0.1"],
  run(flags, [what]) {
    const pid = flags.pid === undefined ? undefined : Number(flags.pid);
    if (what === undefined) {
      if (flags.key !== undefined || flags.hist || flags.linear) {
        throw new ObjscopeError("usage", "--key, --hist and --linear need a map's id or pin");
      }
      const maps = listBpfMaps({ pid });
      if (flags.json) return printJson(maps);
      if (maps.length > 0) return print(formatMaps(maps));
      return tell(pid === undefined ? "there is no BPF map" : `process ${pid} holds no BPF map`);
    }
    if (pid !== undefined) throw new ObjscopeError("usage", "give either a map or --pid N");
    using map = openBpfMap(what);
    const { name, isPerCpu, definition: { type, keyType, valueType, valueSize } } = map;
    const isListed = !UNLISTED.test(type) && !(HOLDS_SOCKETS.test(type) && valueSize < 8);
    if (flags.key === undefined && !isListed) {
      if (flags.json) printJson({ ...map.info, isPerCpu, entries: null });
      else print(formatMaps([map.info]));
      return tell(
        `the entries of ${type} maps cannot be listed, or not without taking them from their owner`,
      );
    }
    const entries = flags.key === undefined ? map.eachEntry() : [lookUp(map, flags.key)].values();
    if (flags.json) return printAsJson(map, entries);
    if (flags.hist || flags.linear) {
      const content = { name, type, keyType, valueType, isPerCpu, entries: [...entries] };
      return print(formatHistogram(content, flags.linear ? "linear" : "log2"));
    }
    printAsText(map, entries, /^(percpu_)?array$/.test(type) && !flags.zeros && flags.key === undefined);
  },
});

function lookUp(map: KernelBpfMap, word: string): BpfEntry {
  const key = valueOfWord(word, "--key");
  const value = map.get(key);
  if (value === undefined) throw new ObjscopeError("not-found", `map ${map.name} has no entry for ${word}`);
  const { keyType } = map.definition;
  return { key: keyType ? keyType.decode(keyType.encode(key)) : key, value };
}

function printAsText(map: KernelBpfMap, entries: Iterable<BpfEntry>, skipsZeros: boolean): void {
  const { id, name, type } = map.info;
  const lineOf = entryPrinter({ ...map.definition, isPerCpu: map.isPerCpu });
  let [text, count, skipped] = [`map ${id} ${printable(name)} (${type}):\n`, 0, 0];
  for (const { key, value } of entries) {
    if (skipsZeros && isUnused(map, value)) skipped++;
    else text += lineOf(key, value);
    if (++count % GROUP_ENTRIES > 0) continue;
    print(text);
    text = "";
  }
  const zeros = skipped > 0
    ? `, of which ${skipped} ${skipped === 1 ? "is" : "are"} all zeros and not shown`
    : "";
  print(`${text}${count} ${count === 1 ? "entry" : "entries"}${zeros}\n`);
}

/** One document, written as the entries come, so that a large map is never in memory at once. */
function printAsJson(map: KernelBpfMap, entries: IteratorObject<BpfEntry>): void {
  let before = `${toJson({ ...map.info, isPerCpu: map.isPerCpu }).slice(0, -1)},"entries":[`;
  let group: BpfEntry[] = [];
  const printGroup = () => {
    print(`${before}\n${toJson(group).slice(1, -1)}`);
    [before, group] = [",", []];
  };
  for (const entry of entries) {
    if (group.length === GROUP_ENTRIES) printGroup();
    group.push(entry);
  }
  printGroup();
  print("]}\n");
}
