/* A tiny JIT. Usage: jit NAME...
   For each name it puts a busy loop at the same address, lists it in /tmp/perf-PID.map, and runs it. The name "-"
   is run without being listed, and "wait" waits for a line of input. It prints its process id first. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* mov $0x100000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char loop[] = {0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};

int main(int count, char **words) {
  char path[64];
  void *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  memcpy(code, loop, sizeof loop);
  printf("%d\n", getpid());
  fflush(stdout);
  sprintf(path, "/tmp/perf-%d.map", getpid());
  for (int i = 1; i < count; i++) {
    if (strcmp(words[i], "wait") == 0) {
      getchar();
      continue;
    }
    if (strcmp(words[i], "-") != 0) {
      FILE *map = fopen(path, "a");
      fprintf(map, "10000000 10 %s\n", words[i]);
      fclose(map);
    }
    for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;) ((void (*)(void))code)();
  }
}
