/* One symbol for each of nm's type letters, and the names that it hides on some machines. */
int common_one;
char common_big[4096];
int data = 1;
extern int data_alias __attribute__((alias("data")));
int zeroed = 0;
static int local_zeroed;
const int constant = 2;
__thread int per_thread = 1;
__attribute__((weak)) __thread int weak_per_thread;
__attribute__((weak)) int weak_object = 1;
extern int weak_undefined __attribute__((weak));
int undefined(void);

__attribute__((weak)) int weak_function(void) { return weak_undefined + local_zeroed++; }
int _ZN5shape4areaERKSs(int x) { return x ? weak_function() + 1234567891 : undefined(); }
int Upper(void) { return 1; }
static void *resolve(void) { return Upper; }
int indirect(void) __attribute__((ifunc("resolve")));

__asm__(".globl absolute\n.set absolute, 0xfffffff0\n"
        ".weak weak_undefined_object\n.type weak_undefined_object, %object\n"
        ".section .unique,\"aw\"\n.type unique, %gnu_unique_object\nunique: .long weak_undefined_object\n"
        ".section .unloaded,\"\"\nunloaded: .long 1\n"
        ".section .unloaded_writable,\"w\"\nunknown: .long 1\n"
        ".section .debug_mine,\"\"\ndebugging: .long 1\n"
        ".section .idata,\"aw\"\nimport: .long 1\n"
        ".section .sdata\nsmall: .long 1\n"
        ".section .sbss\nsmall_zeroed: .zero 4\n"
        ".text\n\"$d.9\":\n\"$xrv64\":\n\"$q\":\n\"$data\":\n\"..dots\":\n");
