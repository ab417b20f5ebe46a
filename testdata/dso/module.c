__attribute__((section(".init.text"))) int init_module(void) { return 1; }
int demo_read(int x) { return x + 1; }
