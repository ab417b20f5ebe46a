// Writes the split BTF of two modules over a kernel's: `module KERNEL MODULE EMPTY`.
#include <bpf/btf.h>
#include <stdio.h>

static void save(struct btf *btf, const char *path)
{
	__u32 size;
	const void *bytes = btf__raw_data(btf, &size);
	FILE *file = fopen(path, "w");
	fwrite(bytes, 1, size, file);
	fclose(file);
}

int main(int count, char **arguments)
{
	struct btf *kernel = btf__parse_raw(arguments[1]);
	struct btf *module = btf__new_empty_split(kernel);
	int integer = btf__find_by_name_kind(kernel, "int", BTF_KIND_INT);
	btf__add_struct(module, "nf_conn", 24);
	btf__add_field(module, "tasks", btf__find_by_name_kind(kernel, "list_head", BTF_KIND_STRUCT), 0, 0);
	btf__add_field(module, "mark", integer, 128, 0);
	btf__add_func(module, "bpf_ct_count", BTF_FUNC_STATIC, btf__add_func_proto(module, integer));
	save(module, arguments[2]);
	save(btf__new_empty_split(kernel), arguments[3]);
}
