/* Burns CPU time in known places. Usage: spin MILLISECONDS [WORKERS [held]]
   With WORKERS, that many threads and that many child processes burn as long as the main thread does.
   With "held", they all start burning only when standard input ends.
   Build with -DNAME=x to rename the innermost function. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef NAME
#define NAME burn
#endif

static long budget_ms;
static int is_held;
static volatile unsigned long sink;

__attribute__((noinline)) void NAME(void) {
  struct timespec used;
  for (char byte; is_held && read(0, &byte, 1) > 0;) {}
  do {
    for (int i = 0; i < 1000000; i++) sink += i;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < budget_ms);
}

/* The increments keep these calls from becoming jumps. */
__attribute__((noinline)) void in_main(void) { NAME(); sink += 1; }
__attribute__((noinline)) void in_child(void) { NAME(); sink += 2; }
__attribute__((noinline)) void *in_thread(void *unused) { NAME(); sink += 3; return unused; }

int main(int count, char **words) {
  pthread_t threads[64];
  int workers = count > 2 ? atoi(words[2]) % 64 : 0;
  budget_ms = atol(words[1]);
  is_held = count > 3;
  for (int i = 0; i < workers; i++) {
    if (fork() == 0) { in_child(); return 0; }
  }
  for (int i = 0; i < workers; i++) pthread_create(&threads[i], NULL, in_thread, NULL);
  puts("spinning");
  fflush(stdout);
  in_main();
  for (int i = 0; i < workers; i++) { pthread_join(threads[i], NULL); wait(NULL); }
  return 0;
}
