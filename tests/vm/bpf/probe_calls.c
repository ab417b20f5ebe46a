// Asks the verifier what each type of program may call. Prints a line for each type: its name, the numbers of the
// helpers that it is refused, and the names of the refused kfuncs among the arguments.
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LAST_HELPER 211

static char log_text[4096];

static int try_call(int type, struct bpf_prog_load_opts *options, int kind, int id) {
  struct bpf_insn code[] = {{.code = id ? 0x85 : 0xb7, .src_reg = kind, .imm = id}, {.code = 0xb7}, {.code = 0x95}};
  log_text[0] = 0;
  int fd = bpf_prog_load(type, NULL, "GPL", code, 3, options);
  if (fd >= 0) close(fd);
  return fd >= 0;
}

int main(int count, char **kfuncs) {
  struct btf *kernel = btf__load_vmlinux_btf();
  int ids[count];
  for (int index = 1; index < count; index++) ids[index] = btf__find_by_name_kind(kernel, kfuncs[index], BTF_KIND_FUNC);
  for (int type = 1; libbpf_bpf_prog_type_str(type); type++) {
    LIBBPF_OPTS(bpf_prog_load_opts, options, .log_buf = log_text, .log_size = sizeof log_text, .log_level = 1);
    switch (type) {
    case BPF_PROG_TYPE_CGROUP_SOCK_ADDR: options.expected_attach_type = BPF_CGROUP_INET4_CONNECT; break;
    case BPF_PROG_TYPE_CGROUP_SOCKOPT: options.expected_attach_type = BPF_CGROUP_SETSOCKOPT; break;
    case BPF_PROG_TYPE_SK_LOOKUP: options.expected_attach_type = BPF_SK_LOOKUP; break;
    case BPF_PROG_TYPE_NETFILTER: options.expected_attach_type = BPF_NETFILTER; break;
    case BPF_PROG_TYPE_SYSCALL: options.prog_flags = BPF_F_SLEEPABLE; break;
    case BPF_PROG_TYPE_TRACING:
      options.attach_btf_id = libbpf_find_vmlinux_btf_id("vfs_read", options.expected_attach_type = BPF_TRACE_FENTRY);
      break;
    case BPF_PROG_TYPE_LSM:
      options.attach_btf_id = libbpf_find_vmlinux_btf_id("file_open", options.expected_attach_type = BPF_LSM_MAC);
    }
    if (!try_call(type, &options, 0, 0)) continue;
    printf("%s", libbpf_bpf_prog_type_str(type));
    for (int helper = 1; helper <= LAST_HELPER; helper++) {
      try_call(type, &options, 0, helper);
      if (strstr(log_text, "unknown func") || strstr(log_text, "invalid func") || strstr(log_text, "cannot use helper"))
        printf(" %d", helper);
    }
    for (int index = 1; index < count; index++) {
      if (ids[index] > 0) try_call(type, &options, BPF_PSEUDO_KFUNC_CALL, ids[index]);
      if (ids[index] <= 0 || (strstr(log_text, "calling kernel function") && strstr(log_text, "is not allowed")))
        printf(" %s", kfuncs[index]);
    }
    putchar('\n');
  }
}
