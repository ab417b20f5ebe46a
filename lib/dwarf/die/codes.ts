// The codes of DWARF 5, chapter 7, with the GNU extensions that compilers still write.

// deno-fmt-ignore
export const DW_TAG = {
  array_type: 0x01, class_type: 0x02, enumeration_type: 0x04, formal_parameter: 0x05, label: 0x0a,
  lexical_block: 0x0b, member: 0x0d, pointer_type: 0x0f, reference_type: 0x10, compile_unit: 0x11,
  structure_type: 0x13, subroutine_type: 0x15, typedef: 0x16, union_type: 0x17, unspecified_parameters: 0x18,
  variant: 0x19, inheritance: 0x1c, inlined_subroutine: 0x1d, module: 0x1e, ptr_to_member_type: 0x1f,
  subrange_type: 0x21, base_type: 0x24, catch_block: 0x25, const_type: 0x26, constant: 0x27, enumerator: 0x28,
  subprogram: 0x2e, template_type_parameter: 0x2f, template_value_parameter: 0x30, try_block: 0x32,
  variant_part: 0x33, variable: 0x34, volatile_type: 0x35, dwarf_procedure: 0x36, restrict_type: 0x37,
  namespace: 0x39, unspecified_type: 0x3b, partial_unit: 0x3c, imported_unit: 0x3d, type_unit: 0x41,
  rvalue_reference_type: 0x42, template_alias: 0x43, atomic_type: 0x47, call_site: 0x48,
  call_site_parameter: 0x49, skeleton_unit: 0x4a, immutable_type: 0x4b, GNU_template_parameter_pack: 0x4107,
  GNU_formal_parameter_pack: 0x4108, GNU_call_site: 0x4109, GNU_call_site_parameter: 0x410a,
} as const;

// deno-fmt-ignore
export const DW_AT = {
  sibling: 0x01, location: 0x02, name: 0x03, byte_size: 0x0b, bit_offset: 0x0c, bit_size: 0x0d, stmt_list: 0x10,
  low_pc: 0x11, high_pc: 0x12, language: 0x13, discr: 0x15, discr_value: 0x16, import: 0x18, comp_dir: 0x1b,
  const_value: 0x1c, containing_type: 0x1d, inline: 0x20, lower_bound: 0x22, producer: 0x25, prototyped: 0x27,
  upper_bound: 0x2f, abstract_origin: 0x31, accessibility: 0x32, artificial: 0x34, calling_convention: 0x36,
  count: 0x37, data_member_location: 0x38, decl_file: 0x3a, decl_line: 0x3b, declaration: 0x3c, encoding: 0x3e,
  external: 0x3f, frame_base: 0x40, specification: 0x47, type: 0x49, virtuality: 0x4c,
  vtable_elem_location: 0x4d, entry_pc: 0x52, ranges: 0x55, call_column: 0x57, call_file: 0x58, call_line: 0x59,
  object_pointer: 0x64, signature: 0x69, data_bit_offset: 0x6b, enum_class: 0x6d, linkage_name: 0x6e,
  addr_base: 0x73, call_return_pc: 0x7d, call_value: 0x7e, call_origin: 0x7f, call_parameter: 0x80,
  call_pc: 0x81, call_tail_call: 0x82, call_target: 0x83, alignment: 0x88, loclists_base: 0x8c,
  deleted: 0x8a, defaulted: 0x8b,
  MIPS_linkage_name: 0x2007, GNU_vector: 0x2107, GNU_call_site_value: 0x2111, GNU_call_site_target: 0x2113,
  GNU_tail_call: 0x2115, GNU_addr_base: 0x2133,
} as const;

/** The forms that `FORM` leaves out, since finding code does not need them. */
// deno-fmt-ignore
export const DW_FORM = {
  data2: 0x05, data4: 0x06, data8: 0x07, data1: 0x0b, flag: 0x0c, ref4: 0x13, sec_offset: 0x17,
  flag_present: 0x19, data16: 0x1e, ref_sig8: 0x20,
} as const;

// deno-fmt-ignore
const LANGUAGES: Readonly<Record<string, readonly number[]>> = {
  "C": [0x01, 0x02, 0x0c, 0x1d, 0x2c, 0x3e], "C++": [0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a], "Rust": [0x1c],
  "Go": [0x16], "assembly": [0x8001, 0x31], "Fortran": [0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d], "D": [0x13],
  "Ada": [0x03, 0x0d, 0x2e, 0x2f], "Objective-C": [0x10], "Objective-C++": [0x11], "Swift": [0x1e], "Zig": [0x27],
};

const LANGUAGE_NAMES = new Map(
  Object.entries(LANGUAGES).flatMap(([name, codes]) => codes.map((code) => [code, name] as const)),
);

/** The name of a DW_LANG_* code, without its version. */
export function languageName(code: number): string | null {
  return LANGUAGE_NAMES.get(code) ?? null;
}
