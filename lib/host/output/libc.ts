// The calls of Linux's C library that writing an output file needs, and Deno lacks.
function load() {
  return Deno.dlopen("libc.so.6", {
    open: { parameters: ["buffer", "i32", "u32"], result: "i32" },
    linkat: { parameters: ["i32", "buffer", "i32", "buffer", "i32"], result: "i32" },
    close: { parameters: ["i32"], result: "i32" },
    pthread_sigmask: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
    sigaction: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
    raise: { type: "pointer" },
  }).symbols;
}

let loaded: ReturnType<typeof load> | undefined;

export function libc(): ReturnType<typeof load> {
  return loaded ??= load();
}
