// The table that every Go program carries for its own tracebacks, .gopclntab. Stripping leaves it in place,
// so it gives functions, lines, inlined calls and frame sizes where there are no symbols and no DWARF.
// `find.ts` locates it in an ELF file, `GoTable` reads its functions, `pc_values.ts` decodes the tables from
// address to value, and `GoLines` answers lookups. Go 1.16 and later are read.
export {};
