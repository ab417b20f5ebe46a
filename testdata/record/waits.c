// Waits in known ways, each in a thread and a function named after it. Each thread prints its name, how long it
// lived and how long it ran by its own clocks, and how long the kernel says that it waited for a CPU, in ns.
// `waits deadlock` prints a line once its two threads hold each other's lock, and ends when its input does.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int sockets[2], pipes[2];
static char byte;
char touched[1 << 16] = {1};

static long long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// The C library keeps no frame pointers, so a chain of them skips the function that calls it.
static void nap(int milliseconds) { usleep(1000 * milliseconds); }
static void take(pthread_mutex_t *mutex) { pthread_mutex_lock(mutex); }
static void receive(int fd) { read(fd, &byte, 1); }
static void watch(int fd) { poll(&(struct pollfd){fd, POLLIN}, 1, -1); }
static void reap(void) { wait(0); }

// However busy the machine is, a wait is ended only after it has begun.
static void await_sleeping(volatile pid_t *tid) {
  for (char path[32], state = 0; state != 'S'; nap(1)) {
    sprintf(path, "/proc/%d/stat", *tid);
    FILE *file = fopen(path, "r");
    if (file) fscanf(file, "%*d %*s %c", &state), fclose(file);
  }
}

static void in_sleep(void) { for (int i = 0; i < 3; i++) nap(100); }
static void in_lock(void) { take(&first); }
static void in_network(void) { receive(sockets[0]); }
static void in_pipe(void) { receive(pipes[0]); }
static void in_poll(void) { watch(sockets[0]); }
static void in_child(void) {
  pid_t tid = gettid();
  if (fork() == 0) nap(300), await_sleeping(&tid), _exit(0);
  reap();
}
static void in_running(void) {
  while (now(CLOCK_THREAD_CPUTIME_ID) < 50000000) for (volatile int i = 0; i < 100000; i++);
}
static void first_then_second(void) { take(&first), pthread_barrier_wait(&barrier), take(&second); }
static void second_then_first(void) { take(&second), pthread_barrier_wait(&barrier), take(&first); }

static struct job { const char *name; void (*work)(void); pthread_t thread; pid_t tid; } jobs[] = {
  {"sleep", in_sleep}, {"running", in_running}, {"child", in_child}, {"lock", in_lock},
  {"network", in_network}, {"pipe", in_pipe}, {"poll", in_poll},
}, stuck[] = {{"one", first_then_second}, {"other", second_then_first}};

static void *run(void *argument) {
  struct job *job = argument;
  long long start = now(CLOCK_MONOTONIC), ran, queued = -1;
  pthread_setname_np(pthread_self(), job->name);
  job->tid = gettid();
  job->work();
  FILE *file = fopen("/proc/thread-self/schedstat", "r");
  if (file) fscanf(file, "%lld %lld", &ran, &queued);
  dprintf(1, "%s %lld %lld %lld %lld\n", job->name, start, now(CLOCK_MONOTONIC), now(CLOCK_THREAD_CPUTIME_ID), queued);
  return 0;
}

int main(int count, char **words) {
  touched[0x8000] = 2;
  if (count > 1) {
    pthread_barrier_init(&barrier, 0, 3);
    for (int i = 0; i < 2; i++) pthread_create(&stuck[i].thread, 0, run, &stuck[i]);
    pthread_barrier_wait(&barrier);
    dprintf(1, "stuck\n");
    receive(0);
    return 0;
  }
  socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
  pipe(pipes);
  take(&first);
  for (int i = 0; i < 7; i++) pthread_create(&jobs[i].thread, 0, run, &jobs[i]);
  for (int i = 0; i < 3; i++) pthread_join(jobs[i].thread, 0);
  for (int i = 3; i < 7; i++) await_sleeping(&jobs[i].tid);
  pthread_mutex_unlock(&first);
  write(sockets[1], "ab", 2);
  write(pipes[1], "a", 1);
  for (int i = 3; i < 7; i++) pthread_join(jobs[i].thread, 0);
}
