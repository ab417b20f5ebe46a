# Run by gdb on a stopped program: prints each integer, float and pointer that the globals of the main source
# file lead to, as JSON from its path to its values. A struct's own path has null.
import json

leaves = {}
SCALARS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_PTR)


def walk(value, path, hops):
    type = value.type.strip_typedefs()
    # gdb cannot index an array of empty values, such as those of a Rust set.
    if value.is_optimized_out or type.sizeof == 0:
        return
    if type.code in SCALARS and type.sizeof <= 8:
        leaves.setdefault(path, []).append(str(int(value)))
        if type.code == gdb.TYPE_CODE_PTR and hops > 0 and type.target().strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
            attempt(value.dereference, "(*%s)" % path, hops - 1)
    elif type.code == gdb.TYPE_CODE_FLT:
        leaves.setdefault(path, []).append(float(value))
    elif type.code == gdb.TYPE_CODE_ARRAY:
        for index in range(min(type.range()[1] + 1, 4)):
            attempt(lambda: value[index], "%s[%d]" % (path, index), hops)
    elif type.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        fields = [field for field in type.fields() if hasattr(field, "bitpos")]
        is_rust_enum = len(fields) == 2 and fields[0].artificial and not fields[0].name
        for field in fields[is_rust_enum:]:
            if is_rust_enum and [each.name for each in field.type.fields()] == ["__0"]:
                attempt(lambda: value[field][field.type.fields()[0]], "%s.%s" % (path, field.name), hops)
            elif not (field.name or "").startswith("_vptr"):
                is_named = field.name and not field.is_base_class
                if is_named and field.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
                    leaves.setdefault("%s.%s" % (path, field.name), []).append(None)
                attempt(lambda: value[field], "%s.%s" % (path, field.name) if is_named else path, hops)


def attempt(read, path, hops):
    try:
        walk(read(), path, hops)
    except gdb.MemoryError:
        pass


for name in NAMES:
    attempt(lambda: gdb.parse_and_eval(name), name, 2)
print(json.dumps(leaves))
