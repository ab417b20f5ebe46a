/* No headers, so that it builds for any CPU. */
int imported(int), also_imported(int);

static int table[4];
int *pointers[] = {table, table + 1, table + 2, table + 3};
int (*callback)(int) = imported;

int old_api(int x) { return imported(x) + 1; }
int new_api(int x) { return also_imported(x) + table[x & 3]; }
__asm__(".symver old_api, api@V1\n.symver new_api, api@@V2");
