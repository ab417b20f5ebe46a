export const LIBBPF = "/usr/lib/x86_64-linux-gnu/libbpf.so.1";

const of = (result, ...more) => ({ parameters: ["pointer", ...more], result });
const MAP_NUMBERS = ["type", "key_size", "value_size", "max_entries", "map_flags"];

/** Debian's libbpf, as an oracle. It attaches nothing and pins nothing. */
export function openLibbpf() {
  const library = Deno.dlopen(LIBBPF, {
    libbpf_set_print: of("pointer"),
    libbpf_prog_type_by_name: { parameters: ["buffer", "buffer", "buffer"], result: "i32" },
    bpf_object__open_file: { parameters: ["buffer", "pointer"], result: "pointer" },
    bpf_object__close: of("void"),
    bpf_object__load: of("i32"),
    bpf_object__next_program: of("pointer", "pointer"),
    bpf_object__next_map: of("pointer", "pointer"),
    bpf_program__name: of("pointer"),
    bpf_program__section_name: of("pointer"),
    bpf_program__insn_cnt: of("u32"),
    bpf_program__type: of("u32"),
    bpf_program__set_type: of("i32", "u32"),
    bpf_program__expected_attach_type: of("u32"),
    bpf_program__flags: of("u32"),
    bpf_program__set_autoload: of("i32", "bool"),
    bpf_program__set_log_level: of("i32", "u32"),
    bpf_program__set_log_buf: of("i32", "buffer", "usize"),
    bpf_map__name: of("pointer"),
    bpf_map__is_internal: of("bool"),
    bpf_map__set_pin_path: of("i32", "pointer"),
    ...Object.fromEntries(MAP_NUMBERS.map((name) => [`bpf_map__${name}`, of("u32")])),
  });
  const c = library.symbols;
  c.libbpf_set_print(null);
  const text = (pointer) => Deno.UnsafePointerView.getCString(pointer);
  const cString = (string) => new TextEncoder().encode(`${string}\0`);
  const log = new Uint8Array(1 << 24);

  /** Null where libbpf refuses the file. */
  function withObject(path, use) {
    const object = c.bpf_object__open_file(cString(path), null);
    if (!object) return null;
    const all = (next) => {
      const list = [];
      for (let each = null; (each = next(object, each));) list.push(each);
      return list;
    };
    try {
      return use(object, all(c.bpf_object__next_program), all(c.bpf_object__next_map));
    } finally {
      c.bpf_object__close(object);
    }
  }

  return {
    [Symbol.dispose]: () => library.close(),
    /** The numbers of a section name's program type and attach type, or null. */
    typesOf(section) {
      const [type, attachType] = [new Uint32Array(1), new Uint32Array(1)];
      return c.libbpf_prog_type_by_name(cString(section), type, attachType) === 0
        ? [type[0], attachType[0]]
        : null;
    },
    describe: (path) =>
      withObject(path, (_, programs, maps) => ({
        programs: programs.map((each) => ({
          name: text(c.bpf_program__name(each)),
          section: text(c.bpf_program__section_name(each)),
          instructionCount: c.bpf_program__insn_cnt(each),
          numbers: [
            c.bpf_program__type(each),
            c.bpf_program__expected_attach_type(each),
            c.bpf_program__flags(each),
          ],
        })),
        maps: maps.filter((each) => !c.bpf_map__is_internal(each))
          .map((each) => [
            text(c.bpf_map__name(each)),
            ...MAP_NUMBERS.map((name) => c[`bpf_map__${name}`](each)),
          ]),
      })),
    /** Loads one program and closes it again. Gives the verifier's full log, or null if it does not load. */
    verifierLog: (path, name) =>
      withObject(path, (object, programs, maps) => {
        for (const map of maps) c.bpf_map__set_pin_path(map, null);
        for (const program of programs) {
          c.bpf_program__set_autoload(program, text(c.bpf_program__name(program)) === name);
        }
        const program = programs.find((each) => text(c.bpf_program__name(each)) === name);
        if (!program) return null;
        if (c.bpf_program__type(program) === 0) c.bpf_program__set_type(program, 1);
        c.bpf_program__set_log_level(program, 2 | 4);
        c.bpf_program__set_log_buf(program, log, BigInt(log.length));
        return c.bpf_object__load(object) === 0
          ? new TextDecoder().decode(log.subarray(0, log.indexOf(0)))
          : null;
      }),
  };
}
