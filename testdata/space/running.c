// Prints "NAME ADDRESS" for some of its own symbols, then waits until its input ends. Built by the tests.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef LIBRARY
static int LIBRARY_HIDDEN(int value) { return value + 1; }
int LIBRARY(int value) { return value * 3; }
void *hidden_address(void) { return LIBRARY_HIDDEN; }
#else
#ifndef WORK
#define WORK work
#endif
int WORK(int value) { return value * 7; }
static int local_work(int value) { return value - 1; }
int initialized = 42;
char large_table[1 << 20];

int main(int count, char **arguments) {
  printf("work %p\nlocal_work %p\nmain %p\n", (void *)WORK, (void *)local_work, (void *)main);
  printf("initialized %p\nlarge_table %p\n", (void *)&initialized, (void *)large_table);
  printf("generated %p\n", mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  initialized = 43;
#ifndef STATIC
  void *libc = dlopen("libc.so.6", RTLD_NOW);
  printf("malloc %p\nmemcpy %p\n", dlsym(libc, "malloc"), dlsym(libc, "memcpy"));
  void *vdso = dlopen(sizeof(long) == 8 ? "linux-vdso.so.1" : "linux-gate.so.1", RTLD_NOW);
  printf("__vdso_clock_gettime %p\n", dlsym(vdso, "__vdso_clock_gettime"));
  if (count > 1) {
    if (count > 2) fopen(arguments[1], "r"); // As a program that loads from a memfd keeps it open.
    void *library = dlopen(arguments[1], RTLD_NOW);
    void *(*hidden)(void) = dlsym(library, "hidden_address");
    printf("exported %p\nhidden %p\n", dlsym(library, "exported"), hidden());
  }
#endif
  puts("ready");
  fflush(stdout);
  return getchar() == 0;
}
#endif
