// GSYM, the compact table of functions, lines and inlined calls that llvm-gsymutil makes from DWARF.
// `GsymFile` reads the tables that list the functions, `function_info.ts` decodes one function's lines and
// inlined calls, and `GsymLines` answers lookups.
export {};
