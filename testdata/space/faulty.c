// Faults below the C library and a signal handler, in one of three threads. Built by the tests.
// With an argument, the handler prints a glibc backtrace instead of aborting.
#include <execinfo.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
static sem_t started;
static volatile int counter, prints;
static int *volatile nowhere;

static void handler(int signal) {
  void *frames[32];
  if (!prints) abort();
  backtrace_symbols_fd(frames, backtrace(frames, 32), 1); // line:handler
  _exit(0);
}

NOINLINE int fault(int *target) {
  return *target; // line:fault
}

static inline __attribute__((always_inline)) int weigh(void) {
  return fault(nowhere) + 1; // line:weigh
}

static int compare(const void *a, const void *b) {
  return weigh() - counter; // line:compare
}

// A stack that is both realigned and of variable size is described by DWARF expressions.
NOINLINE void sort(int count, int a, int b, int c, int d, int e, int on_stack) {
  int aligned[16] __attribute__((aligned(64))) = {on_stack};
  int values[count];
  __asm__ volatile("" : : "r"(aligned), "r"(values) : "memory");
  qsort(values, count, sizeof(int), compare); // line:sort
  counter++;
}

static void *idle(void *unused) {
  sem_post(&started);
  for (;;) pause();
}

int main(int count, char **arguments) {
  pthread_t thread;
  prints = count > 1;
  sem_init(&started, 0, 0);
  for (int index = 0; index < 2; index++) pthread_create(&thread, 0, idle, 0), sem_wait(&started);
  signal(SIGSEGV, handler);
  sort(count + 3, 1, 2, 3, 4, 5, counter); // line:main
  return counter;
}
