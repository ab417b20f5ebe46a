static long (*ktime_get_ns)(void) = (void *)5;
static long (*get_current_pid_tgid)(void) = (void *)14;

__attribute__((section("kprobe/vfs_read"))) int elapsed(void *context) {
  return ktime_get_ns() - ktime_get_ns();
}

__attribute__((section("kprobe/vfs_write"))) int stamp(void *context) {
  return ktime_get_ns() + get_current_pid_tgid();
}

char LICENSE[] __attribute__((section("license"))) = "GPL";
