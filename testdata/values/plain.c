// Globals of every kind that C has. Once they are set it prints "ready" and waits or, with an argument, aborts.
#include <complex.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct node { int id; char name[12]; struct node *next; };
struct link { struct link *next, *previous; };
struct job { long cost; struct link link; };
enum colour { RED, GREEN = 5, BLUE = -2 };
enum access { READ = 1, WRITE = 2, EXECUTE = 4 };
struct packet {
  unsigned version : 4;
  int delta : 5;
  unsigned long long wide : 40;
  union { uint32_t word; uint8_t octets[4]; };
  char tail[];
};
struct holes { char first; long second; short third; char lines[70]; int last; };
struct secret;

extern struct secret *g_secret;
extern __thread long library_local;
long *library_local_address(void);

int8_t g_small = -128;
uint64_t g_largest = UINT64_MAX;
int64_t g_odd = -9007199254740993;
float g_float = 0.1f;
double g_double = -2.5e-300;
long double g_long_double = 1234.5L;
double complex g_complex = 1.5 + 2.0 * I;
bool g_flag = true;
enum colour g_colour = BLUE;
enum access g_access = READ | EXECUTE;
const char *g_text = "caf\303\251 \"au\" lait\n";
char g_buffer[16] = "buffer";
int g_grid[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } };
int g_zeros[1000];
struct packet g_packet = { 9, -7, 0xfedcba9876, { 0x01020304 } };
struct holes g_holes = { 'a', 2, 3, "four", 5 };
struct node g_last = { 2, "last", NULL };
struct node g_first = { 1, "first", &g_last };
struct node *g_head, *g_ring, *g_loop, *g_null, *g_wild = (struct node *)0x7000000;
struct link g_jobs = { &g_jobs, &g_jobs };
void *g_context = &g_first;
struct secret **g_secret_place = &g_secret;
int (*g_callback)(int);
volatile long g_ticks;
static volatile int twice = 1;
__thread int t_counter = 7;
__thread struct node t_node;

int next_id(int step) {
  static volatile int last = 100;
  return last += step * twice;
}

static struct node *list_of(int count) {
  struct node *head = NULL;
  while (count > 0) {
    struct node *node = calloc(1, sizeof *node);
    snprintf(node->name, sizeof node->name, "node%d", node->id = count--);
    node->next = head;
    head = node;
  }
  return head;
}

static pthread_barrier_t ready;

static void *work(void *number) {
  t_counter = 10 * (long)number;
  *library_local_address() = 1000 + (long)number;
  pthread_barrier_wait(&ready);
  errno = 30 + (long)number;
  for (;;) g_ticks++, usleep(1000);
}

int main(int count, char **arguments) {
  g_head = list_of(getenv("NODES") ? atoi(getenv("NODES")) : 3);
  g_ring = list_of(2);
  g_ring->next->next = g_ring;
  g_loop = list_of(3);
  g_loop->next->next->next = g_loop->next;
  for (long cost = 3; cost > 0; cost--) {
    struct job *job = malloc(sizeof *job);
    *job = (struct job){ cost, { g_jobs.next, &g_jobs } };
    g_jobs.next = g_jobs.next->previous = &job->link;
  }
  g_callback = next_id;
  next_id(5);
  optind = 42;
  t_node.id = 77;
  pthread_t threads[2];
  pthread_barrier_init(&ready, NULL, 3);
  for (long number = 1; number <= 2; number++) pthread_create(&threads[number - 1], NULL, work, (void *)number);
  pthread_barrier_wait(&ready);
  if (count > 1) abort();
  puts("ready");
  fflush(stdout);
  for (;;) pause();
}
