static volatile unsigned long total;

__attribute__((noinline)) static void plugin_sum(long count) {
  for (volatile long index = 0; index < count; index++) total = total * 33 + index;
}

void plugin_run(long count) {
  plugin_sum(count);
  total++;
}
