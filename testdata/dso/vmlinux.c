const char linux_banner[] = "Linux version 6.1.0-test (builder)";
int start_kernel(int x) { return x + 1; }
