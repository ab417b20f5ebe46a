# Run by gdb: prints, as one line of JSON, every scalar that it can read in the first thread's variables.
import json, struct
import gdb

INTEGERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_CHAR)


def scalars(value, offset=0, width=0):
    """Yields [bit offset, width, bits as a decimal string]."""
    try:
        kind = value.type.strip_typedefs()
        width = width or 8 * kind.sizeof
        if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
            for field in kind.fields():
                if getattr(field, "bitpos", None) is not None:
                    yield from scalars(value[field], offset + field.bitpos, field.bitsize)
        elif kind.code == gdb.TYPE_CODE_ARRAY:
            for index in range(min(kind.range()[1] + 1, 8)):
                yield from scalars(value[index], offset + 8 * index * kind.target().sizeof)
        elif value.is_optimized_out or "synthetic" in value.format_string(raw=True, deref_refs=False):
            return
        elif kind.code in INTEGERS:
            yield [offset, width, str(int(value) % 2**width)]
        elif kind.code == gdb.TYPE_CODE_FLT and width <= 64:
            bits = struct.pack("<f" if width == 32 else "<d", float(value))
            yield [offset, width, str(int.from_bytes(bits, "little"))]
        elif kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            yield [offset, width, str(int(value.referenced_value().address))]
    except (gdb.error, TypeError):
        return


def variables(frame):
    try:
        block = frame.block()
    except RuntimeError:
        return
    while block:
        for symbol in block:
            if (symbol.is_variable or symbol.is_argument or symbol.is_constant) and symbol.addr_class != gdb.SYMBOL_LOC_LABEL:
                try:
                    yield symbol, list(scalars(symbol.value(frame)))
                except gdb.error:
                    yield symbol, []
        block = None if block.function else block.superblock


frames, inlined = [], []
frame = gdb.newest_frame()
while frame:
    if frame.type() != gdb.TAILCALL_FRAME:
        inlined.append([{"name": symbol.name, "isArgument": symbol.is_argument, "isConstant": symbol.is_constant, "scalars": found}
                        for symbol, found in variables(frame)])
        if frame.type() != gdb.INLINE_FRAME:
            frames.append({"address": str(frame.pc()), "functions": inlined})
            inlined = []
    frame = frame.older()
print("\n" + json.dumps(frames))
