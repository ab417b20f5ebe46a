// Hangs in several ways at once, prints the ids of the threads that do, and ends when its input does.
// The argument is the number of idle threads.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct account { long cents; pthread_mutex_t lock; };

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, idle_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t never = PTHREAD_COND_INITIALIZER;
struct { int count; struct account accounts[2]; } bank;
pthread_barrier_t both, started;
volatile long g_rounds, g_interruptions;

static void announce(const char *name) {
  pthread_setname_np(pthread_self(), name);
  printf("%s %#x\n", name, gettid());
  pthread_barrier_wait(&started);
}

APART void *audit(void *argument) {
  struct account *account = argument;
  pthread_mutex_lock(&ledger);
  pthread_barrier_wait(&both);
  announce("audit");
  pthread_mutex_lock(&account->lock);
  return (void *)account->cents;
}

APART void *pay(void *argument) {
  struct account *account = argument;
  pthread_mutex_lock(&account->lock);
  pthread_barrier_wait(&both);
  announce("pay");
  pthread_mutex_lock(&ledger);
  return (void *)account->cents;
}

APART void *report(void *unused) {
  announce("report");
  pthread_mutex_lock(&bank.accounts[1].lock);
  return unused;
}

APART void *serve(void *unused) {
  struct epoll_event event;
  int poller = epoll_create1(0);
  announce("serve");
  for (;;) g_interruptions += epoll_wait(poller, &event, 1, -1) < 0;
}

APART void *spin(void *unused) {
  announce("spin");
  for (;; usleep(1000)) g_rounds++;
}

// Until its child ends, a thread in vfork is in uninterruptible sleep.
APART void *stuck(void *unused) {
  char byte;
  announce("stuck");
  if (vfork() == 0) _exit(read(0, &byte, 1));
  return unused;
}

APART void *idle(void *number) {
  pthread_mutex_lock(&idle_lock);
  for (;;) pthread_cond_wait(&never, &idle_lock);
}

int main(int count, char **arguments) {
  void *(*const bodies[])(void *) = {audit, pay, report, serve, spin, stuck};
  int body_count = count > 2 ? 6 : 5;
  struct account *account = calloc(1, sizeof *account);
  pthread_t thread;
  char byte;
  pthread_barrier_init(&both, 0, 2);
  pthread_barrier_init(&started, 0, body_count + 1);
  pthread_mutex_lock(&bank.accounts[1].lock);
  for (long number = atoi(arguments[1]); number > 0; number--) pthread_create(&thread, 0, idle, (void *)number);
  for (int index = 0; index < body_count; index++) pthread_create(&thread, 0, bodies[index], account);
  pthread_barrier_wait(&started);
  puts("ready");
  fflush(stdout);
  _exit(read(0, &byte, 1));
}
