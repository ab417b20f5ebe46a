// Loads each object with libbpf: whole or, failing that, one program at a time. Prints a line for each program, with
// tabs between the object, the program, and "ok" or the cause. Nothing is attached, run or pinned.
#include <bpf/libbpf.h>
#include <stdio.h>
#include <string.h>

#define MOST_HASH_ENTRIES 1024
#define CAUSE_BYTES 400

static char log_text[1 << 16], complaint[CAUSE_BYTES];

static int keep_first_complaint(enum libbpf_print_level level, const char *format, va_list arguments) {
  if (level == LIBBPF_WARN && !complaint[0]) vsnprintf(complaint, sizeof complaint, format, arguments);
  return 0;
}

static int load(const char *path, const char *only) {
  LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = log_text, .kernel_log_size = sizeof log_text);
  struct bpf_object *object = bpf_object__open_file(path, &options);
  struct bpf_program *program;
  struct bpf_map *map;
  bpf_object__for_each_map(map, object) {
    bpf_map__set_pin_path(map, NULL);
    // An emulated machine takes seconds to fill a large table, and its size changes no verdict.
    if (strstr(libbpf_bpf_map_type_str(bpf_map__type(map)) ?: "", "hash") && bpf_map__max_entries(map) > MOST_HASH_ENTRIES)
      bpf_map__set_max_entries(map, MOST_HASH_ENTRIES);
  }
  bpf_object__for_each_program(program, object)
    bpf_program__set_autoload(program, !only || strcmp(bpf_program__name(program), only) == 0);
  log_text[0] = complaint[0] = 0;
  int is_loaded = bpf_object__load(object) == 0;
  bpf_object__close(object);
  return is_loaded;
}

static void print_on_one_line(const char *text) {
  for (; *text; text++) putchar(*text == '\n' || *text == '\t' ? '|' : *text);
}

static void report(const char *path, const char *program, int is_loaded) {
  size_t length = strlen(log_text);
  printf("%s\t%s\t%s", path, program, is_loaded ? "ok" : "");
  if (!is_loaded) print_on_one_line(complaint), print_on_one_line(log_text + (length > CAUSE_BYTES ? length - CAUSE_BYTES : 0));
  putchar('\n');
}

int main(int count, char **paths) {
  libbpf_set_print(keep_first_complaint);
  while (*++paths) {
    log_text[0] = complaint[0] = 0;
    struct bpf_object *object = bpf_object__open_file(*paths, NULL);
    struct bpf_program *program;
    if (!object) {
      report(*paths, "*", 0);
      continue;
    }
    int is_whole = load(*paths, NULL);
    bpf_object__for_each_program(program, object)
      report(*paths, bpf_program__name(program), is_whole || load(*paths, bpf_program__name(program)));
    bpf_object__close(object);
  }
}
