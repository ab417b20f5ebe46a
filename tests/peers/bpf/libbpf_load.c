// Loads an object with libbpf: whole or, failing that, one program at a time. Prints "NAME ok PROCESSED" for each
// program that loaded. Nothing is attached, run or pinned.
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG_BYTES (1 << 16)
#define LOG_STATISTICS 4

static int load(const char *path, const char *only) {
  struct bpf_object *object = bpf_object__open_file(path, NULL);
  struct bpf_program *program;
  struct bpf_map *map;
  bpf_object__for_each_map(map, object) bpf_map__set_pin_path(map, NULL);
  bpf_object__for_each_program(program, object) {
    bpf_program__set_autoload(program, !only || strcmp(bpf_program__name(program), only) == 0);
    bpf_program__set_log_buf(program, calloc(1, LOG_BYTES), LOG_BYTES);
    bpf_program__set_log_level(program, LOG_STATISTICS);
  }
  int is_loaded = bpf_object__load(object) == 0;
  bpf_object__for_each_program(program, object) {
    size_t size;
    const char *totals = strstr(bpf_program__log_buf(program, &size), "processed ");
    if (is_loaded && totals) printf("%s ok %d\n", bpf_program__name(program), atoi(totals + strlen("processed ")));
  }
  bpf_object__close(object);
  return is_loaded;
}

int main(int count, char **arguments) {
  libbpf_set_print(NULL);
  struct bpf_object *object = bpf_object__open_file(arguments[1], NULL);
  struct bpf_program *program;
  if (!object || load(arguments[1], NULL)) return 0;
  bpf_object__for_each_program(program, object) load(arguments[1], bpf_program__name(program));
}
