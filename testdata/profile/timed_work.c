// The functions of work.c, each run for a set CPU time, so that a fresh recording has as many samples on a
// fast machine as on a slow one. work.c itself counts iterations, and stays as the stored recordings had it.
// Usage: timed_work MILLISECONDS PLUGIN
#define main counted_main
#include "work.c"
#undef main
#include <time.h>

static long thread_milliseconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

#define FOR_CPU_TIME(milliseconds) \
  for (long end = thread_milliseconds() + (milliseconds); thread_milliseconds() < end;)

static long step_milliseconds;

static void *timed_helper(void *unused) {
  FOR_CPU_TIME(step_milliseconds) helper(unused);
  return unused;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  step_milliseconds = atol(arguments[1]);
  // Enough for reading the clock to be a small part of the time.
  rounds = 1000000;
  FOR_CPU_TIME(2 * step_milliseconds) parse(3);
  FOR_CPU_TIME(2 * step_milliseconds) render();
  pthread_t thread;
  pthread_create(&thread, 0, timed_helper, 0);
  pthread_join(thread, 0);
  void (*plugin_run)(long) = dlsym(dlopen(arguments[2], RTLD_NOW), "plugin_run");
  if (fork() == 0) {
    FOR_CPU_TIME(step_milliseconds) plugin_run(rounds);
    _exit(0);
  }
  wait(0);
  return 0;
}
