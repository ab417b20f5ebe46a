function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
for (const end = process.cpuUsage().user + 400_000; process.cpuUsage().user < end;) fibonacci(25);
