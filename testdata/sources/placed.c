/*
 * Runs code from places where no plain file mapping names it. Built by the tests.
 *   placed zip ARCHIVE OFFSET ENTRY   maps the library at OFFSET in a zip file, as Android's loader does
 *   placed moved                      moves all of this program's code to anonymous memory at the same address
 *   placed map                        writes code and a perf map, as a JIT runtime does
 *   placed dump                       the same with a jitdump, which has an unwind table
 *   placed calls                      makes system calls, which a 32-bit process does through its vdso
 * It prints the address of the code, waits for the end of its input, and then runs the code for 200 ms of CPU time.
 */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define DOWN(address) ((address) & -PAGE)
typedef void step(void);

extern char _init[], etext[];

#ifdef LIBRARY
__attribute__((noinline)) void zipped_step(void) {
  for (volatile int i = 0; i < 1000000; i++) {}
}
#else

__attribute__((noinline)) void count_up(void) {
  for (volatile int i = 0; i < 1000000; i++) {}
}

static step *from_zip(const char *path, long offset, long entry) {
  static char headers[PAGE];
  int file = open(path, O_RDONLY);
  if (pread(file, headers, PAGE, offset) != PAGE) exit(2);
  Elf64_Ehdr *header = (void *)headers;
  char *base = mmap(NULL, 16 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (Elf64_Phdr *each = (void *)(headers + header->e_phoff); header->e_phnum--; each++) {
    if (each->p_type != PT_LOAD) continue;
    mmap(base + DOWN(each->p_vaddr), each->p_filesz + each->p_vaddr % PAGE,
         PROT_READ | (each->p_flags & PF_X ? PROT_EXEC : 0), MAP_PRIVATE | MAP_FIXED, file, offset + DOWN(each->p_offset));
  }
  return (step *)(base + entry);
}

#ifdef __x86_64__
/* It runs from a copy of the code, so it calls only through pointers. */
__attribute__((noinline)) static void replace(char *start, char *copy, long size, typeof(mmap) *map, typeof(mprotect) *protect) {
  map(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  for (long at = 0; at < size; at++) ((volatile char *)start)[at] = copy[at];
  protect(start, size, PROT_READ | PROT_EXEC);
}

static step *moved(void) {
  char *start = (char *)DOWN((long)_init);
  long size = DOWN(etext - start + PAGE - 1);
  char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, start, size);
  ((typeof(replace) *)(copy + ((char *)replace - start)))(start, copy, size, mmap, mprotect);
  return count_up;
}

static step *compiled(int with_map) {
  /* sub $8,%rsp; movabs $count_up,%rax; call *%rax; add $8,%rsp; ret */
  unsigned char code[21] = "\x48\x83\xec\x08\x48\xb8________\xff\xd0\x48\x83\xc4\x08\xc3";
  /* A CIE, and an FDE for code that starts 24 bytes before the table: the CFA is rsp+16 from byte 4 to byte 20. */
  static const unsigned char frames[48] =
      "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
      "\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x15\0\0\0\0\x44\x0e\x10\x50\x0e\x08";
  step *target = count_up;
  memcpy(code + 6, &target, 8);
  char path[64], name[] = "compiled_step";
  char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(memory, code, sizeof code);
  if (with_map) {
    sprintf(path, "/tmp/perf-%d.map", getpid());
    dprintf(creat(path, 0644), "%lx %zx %s\n", (long)memory, sizeof code, name);
    return (step *)memory;
  }
  sprintf(path, "/tmp/jit-%d.dump", getpid());
  FILE *dump = fopen(path, "w+");
  fwrite((uint32_t[10]){0x4a695444, 1, 40, EM_X86_64, 0, getpid()}, 40, 1, dump);
  mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
  fwrite((uint64_t[]){4 | (40 + sizeof frames) << 32, 1, sizeof frames, 0, 0}, 40, 1, dump);
  fwrite(frames, sizeof frames, 1, dump);
  uint64_t size = 56 + sizeof name + sizeof code, at = (uint64_t)memory;
  fwrite((uint64_t[]){size << 32, 1, getpid() * 0x100000001, at, at, sizeof code, 1}, 56, 1, dump);
  fwrite(name, sizeof name, 1, dump);
  fwrite(code, sizeof code, 1, dump);
  fflush(dump);
  return (step *)memory;
}
#endif

__attribute__((noinline)) void ask_kernel(void) {
  for (int i = 0; i < 1000; i++) getppid();
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
  step *chosen = ask_kernel;
#ifdef __x86_64__
  const char *mode = arguments[1];
  if (!strcmp(mode, "zip")) chosen = from_zip(arguments[2], atol(arguments[3]), atol(arguments[4]));
  if (!strcmp(mode, "moved")) chosen = moved();
  if (!strcmp(mode, "map") || !strcmp(mode, "dump")) chosen = compiled(!strcmp(mode, "map"));
#endif
  printf("%p\n", chosen);
  fflush(stdout);
  while (getchar() != EOF) {}
  for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;) chosen();
}
#endif
