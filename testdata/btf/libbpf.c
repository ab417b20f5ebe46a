// Asks libbpf about an object.
//   libbpf OBJECT BTF   prints its log of the CO-RE relocations against BTF. Nothing reaches the kernel.
//   libbpf OBJECT       loads each program by itself, attaches none, and prints which the verifier took.
#define _GNU_SOURCE
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

int ftruncate(int, long);
static bool is_offline;

// Offline, bpf(2) always succeeds, and its objects are files that can be mapped.
long syscall(long number, long a, long b, long c, long d, long e)
{
	if (number != SYS_bpf || !is_offline)
		return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e);
	if (a != BPF_MAP_CREATE && a != BPF_PROG_LOAD && a != BPF_BTF_LOAD)
		return 0;
	int file = memfd_create("bpf", 0);
	return ftruncate(file, 1 << 26) ?: file;
}

static int print(enum libbpf_print_level level, const char *format, va_list arguments)
{
	bool is_wanted = strstr(format, "patched insn") || strstr(format, "substituting") || strstr(format, "ambiguity");
	return is_offline && is_wanted ? vprintf(format, arguments) : 0;
}

int main(int count, char **arguments)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = arguments[2]);
	struct bpf_program *program, *other;
	struct bpf_map *map;
	is_offline = count > 2;
	libbpf_set_print(print);
	struct bpf_object *object = bpf_object__open_file(arguments[1], &options);
	if (!object)
		return 2;
	if (is_offline) {
		bpf_object__for_each_map(map, object) bpf_map__set_pin_path(map, NULL);
		return bpf_object__load(object) != 0;
	}
	bpf_object__for_each_program(program, object) {
		const char *name = bpf_program__name(program);
		struct bpf_object *copy = bpf_object__open(arguments[1]);
		bpf_object__for_each_program(other, copy)
			bpf_program__set_autoload(other, strcmp(bpf_program__name(other), name) == 0);
		printf("%s %s\n", name, bpf_object__load(copy) ? "fails" : "ok");
		bpf_object__close(copy);
	}
}
