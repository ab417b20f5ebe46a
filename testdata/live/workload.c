// What the tracing tests trace. The arguments are steps, done in order:
//   calls=N    N rounds of hit(), getpriority() and a rename
//   threads=N  the same in each of 4 threads
//   child=N    the same in a forked child
//   spin=MS    burn CPU time
//   wait       print "ready", then wait for a byte on standard input
//   endless    call hit(), changing CPU now and then, until SIGUSR1
//   orphan     end the main thread, and leave another asleep
//   exit=N
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_over;

void hit(void) {}

static inline __attribute__((always_inline)) void inlined(void) {
  hit(); // the call of hit
}

void *rounds(void *count) {
  for (long round = 0; round < (long)count; round++) {
    inlined();
    getpriority(PRIO_PROCESS, 0x5eed);
    prctl(PR_SET_NAME, "workload");
  }
  return 0;
}

void spin(long milliseconds) {
  for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
    for (volatile int step = 0; step < 100000; step++) {}
}

static void finish(int signal) { is_over = 1; }

static void endless(void) {
  signal(SIGUSR1, finish);
  for (long round = 0; !is_over; round++) {
    hit();
    if (round % 500) continue;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(round / 500 % 2, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    usleep(100);
  }
}

int main(int count, char **steps) {
  for (char **step = steps + 1; *step; step++) {
    long number = strchr(*step, '=') ? atol(strchr(*step, '=') + 1) : 0;
    pthread_t threads[4];
#define IS(name) (strncmp(*step, name, strlen(name)) == 0)
    if IS("calls") rounds((void *)number);
    if IS("threads") for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, rounds, (void *)number);
    if IS("threads") for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
    if IS("child") fork() ? (void)wait(0) : _exit(rounds((void *)number) != 0);
    if IS("spin") spin(number);
    if IS("wait") puts("ready"), fflush(stdout), read(0, &number, 1);
    if IS("endless") endless();
    if IS("orphan") pthread_create(threads, 0, (void *)pause, 0), pthread_exit(0);
    if IS("exit") return number;
  }
}
