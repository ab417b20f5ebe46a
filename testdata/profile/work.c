// A program to profile: it recurses, inlines, starts a thread, forks, and calls into a library it loads.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned long sink;
static long rounds;

static inline __attribute__((always_inline)) void mix(long index) {
  sink = sink * 31 + index;
}

__attribute__((noinline)) void checksum(long count) {
  // A variable on the stack makes even this leaf keep a frame.
  for (volatile long index = 0; index < count; index++) mix(index);
}

__attribute__((noinline)) void parse(int depth) {
  if (depth > 0) parse(depth - 1);
  else checksum(2 * rounds);
  sink++;
}

__attribute__((noinline)) void render(void) {
  checksum(rounds);
  for (long index = 0; index < rounds; index++) mix(index);
}

__attribute__((noinline)) void *helper(void *unused) {
  pthread_setname_np(pthread_self(), "helper");
  checksum(rounds);
  return unused;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  rounds = atol(arguments[1]);
  parse(3);
  render();
  pthread_t thread;
  pthread_create(&thread, 0, helper, 0);
  pthread_join(thread, 0);
  void (*plugin_run)(long) = dlsym(dlopen(arguments[2], RTLD_NOW), "plugin_run");
  if (fork() == 0) {
    plugin_run(rounds);
    _exit(0);
  }
  wait(0);
  return 0;
}
