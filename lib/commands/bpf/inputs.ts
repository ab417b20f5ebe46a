// What `bpf test` and `bpf trace` are given besides the object: a context, and entries for its maps.
import type { BpfObject } from "../../bpf/mod.ts";
import type { BtfValue } from "../../btf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { readFileOrPipe } from "../../host/file.ts";
import type { LoadedBpf, LoadedBpfMap } from "../../open/bpf/live.ts";
import { readPackets } from "../../open/bpf/packets.ts";
import { assignments, parseJson } from "./load_flags.ts";

export const MAP_FLAG = {
  map: {
    help: "Put the entries of a JSON file into a map first: [{key, value}...] or {KEY: VALUE}",
    value: "MAP=FILE",
    repeats: true,
  },
} as const;

type Entry = { key?: unknown; value?: unknown; values?: { value: unknown }[] };

const STARTS_AS_JSON = /^\s*[[{]/;

/** `word` is JSON itself, or names a file of JSON, of hex digits or of bytes. */
export function readContext(word: string): BtfValue {
  if (STARTS_AS_JSON.test(word)) return parseJson(word, "--context");
  const bytes = readFileOrPipe(word, "bpfTestInputBytes");
  const text = decodeText(bytes).replace(/^\ufeff/, "");
  if (/^\s*(\{\s*["}\w']|\[\s*[-"\d])[^\0]*$/.test(text)) return parseJson(text, word);
  // A few bytes of a struct may happen to be printable.
  const isLikeDump = /^[\s\da-f]+$/i.test(text) || (/\n/.test(text) && !bytes.includes(0));
  return isLikeDump ? readPackets(bytes, { name: word })[0].data : bytes;
}

/** What one `--map` puts into a map. */
interface MapInput {
  readonly name: string;
  readonly path: string;
  readonly entries: readonly Entry[];
}

export function readMapInputs(object: BpfObject, words: readonly string[]): MapInput[] {
  return words.map((word) => {
    const [[name, source]] = Object.entries(assignments("--map MAP=FILE", [word], String));
    const [text, path] = STARTS_AS_JSON.test(source)
      ? [source, `--map ${name}`]
      : [decodeText(readFileOrPipe(source, "bpfCaptureBytes")), source];
    return { name, path, entries: entriesIn(parseJson(text, path), object.map(name).type, path) };
  });
}

/** The programs that the inputs put into program arrays, which must be loaded too. */
export function tailCallsIn(object: BpfObject, inputs: readonly MapInput[]): string[] {
  return inputs.filter(({ name }) => object.map(name).type === "prog_array")
    .flatMap(({ entries }) => entries.map(({ value }) => value))
    .filter((value) => typeof value === "string");
}

export function fillMaps(loaded: LoadedBpf, inputs: readonly MapInput[]): void {
  for (const { name, path, entries } of inputs) {
    const map = loaded.map(name);
    entries.forEach((entry, index) => {
      try {
        store(map, entry);
      } catch (error) {
        if (!(error instanceof ObjscopeError)) throw error;
        throw new ObjscopeError(error.code, `entry ${index + 1}: ${error.message}`, { path });
      }
    });
  }
}

/** Takes the JSON of `bpf map` and of `bpftool map dump` too. */
function entriesIn(json: unknown, mapType: string, path: string): Entry[] {
  if (typeof json !== "object" || json === null) {
    throw new ObjscopeError("malformed", "expected [{key, value}...] or {KEY: VALUE}", { path });
  }
  const list = "entries" in json && Array.isArray(json.entries) ? json.entries : json;
  if (!Array.isArray(list)) return Object.entries(list).map(([key, value]) => ({ key, value }));
  const isEntry = (item: unknown) =>
    typeof item === "object" && item && ("value" in item || "values" in item);
  // A plain list has the values of an array or a queue, in order.
  const isList = /array$|^(queue|stack|bloom_filter)$/.test(mapType);
  return list.map((item, key) => isEntry(item) ? item : isList ? { key, value: item } : {});
}

function store(map: LoadedBpfMap, { key, value, values }: Entry): void {
  const given = Array.isArray(values) ? values.map((each) => plain(each?.value)) : plain(value);
  const hasKeys = map.definition.keySize > 0;
  if (given === undefined || given === null || (hasKeys && (key === undefined || key === null))) {
    throw new ObjscopeError("malformed", 'expected {"key": ..., "value": ...}');
  }
  if (hasKeys) map.set(plain(key), given);
  else map.push(given);
}

/** bpftool writes bytes as a list such as ["0x0a", "0x00"]. */
function plain(value: unknown): BtfValue {
  const isBytes = Array.isArray(value) && value.length > 0 &&
    value.every((item) => /^0x[\da-f]{2}$/.test(item));
  return isBytes ? Uint8Array.from(value, Number) : value as BtfValue;
}
