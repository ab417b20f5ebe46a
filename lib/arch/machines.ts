import { nameTable } from "./name_table.ts";

// e_machine, as the System V ABI's registry numbers it.
const MACHINES = nameTable(
  "EM_",
  `
  NONE M32 SPARC 386 68K 88K IAMCU 860 MIPS S370 MIPS_RS3_LE 15=PARISC 17=VPP500 SPARC32PLUS 960 PPC PPC64
  S390 SPU 36=V800 FR20 RH32 RCE ARM FAKE_ALPHA SH SPARCV9 TRICORE ARC H8_300 H8_300H H8S H8_500 IA_64
  MIPS_X COLDFIRE 68HC12 MMA PCP NCPU NDR1 STARCORE ME16 ST100 TINYJ X86_64 PDSP PDP10 PDP11 FX66 ST9PLUS
  ST7 68HC16 68HC11 68HC08 68HC05 SVX ST19 VAX CRIS JAVELIN FIREPATH ZSP MMIX HUANY PRISM AVR FR30 D10V D30V
  V850 M32R MN10300 MN10200 PJ OPENRISC ARC_COMPACT XTENSA VIDEOCORE TMM_GPP NS32K TPC SNP1K ST200 IP2K MAX
  CR F2MC16 MSP430 BLACKFIN SE_C33 SEP ARCA UNICORE EXCESS DXP ALTERA_NIOS2 CRX XGATE C166 M16C DSPIC30F CE
  M32C 131=TSK3000 RS08 SHARC ECOG2 SCORE7 DSP24 VIDEOCORE3 LATTICEMICO32 SE_C17 TI_C6000 TI_C2000 TI_C5500
  TI_ARP32 TI_PRU 160=MMDSP_PLUS CYPRESS_M8C R32C TRIMEDIA QDSP6 8051 STXP7X NDS32 ECOG1X MAXQ30 XIMO16
  MANIK CRAYNV2 RX METAG MCST_ELBRUS ECOG16 CR16 ETPU SLE9X L10M K10M 183=AARCH64 185=AVR32 STM8 TILE64
  TILEPRO MICROBLAZE CUDA TILEGX CLOUDSHIELD COREA_1ST COREA_2ND ARCV2 OPEN8 RL78 VIDEOCORE5 78KOR 56800EX
  BA1 BA2 XCORE MCHP_PIC INTELGT 210=KM32 KMX32 EMX16 EMX8 KVARC CDP COGE COOL NORC CSR_KALIMBA Z80 VISIUM
  FT32 MOXIE AMDGPU 243=RISCV LANAI 247=BPF 251=VE CSKY ARC_COMPACT3_64 255=ARC_COMPACT3 KVX 258=LOONGARCH
  36902=ALPHA`,
);

/** The `EM_` name of an e_machine value. */
export function machineName(id: number): string {
  return MACHINES(id) ?? `EM_0x${id.toString(16)}`;
}

// What uname -m or --arch may say; the machine; its folder under the kernel's arch/; big-endian spellings.
const ARCHITECTURES: readonly [RegExp, string, string, RegExp?][] = [
  [/^(x86[-_]64|amd64|x86)$/, "EM_X86_64", "x86"],
  [/^i[3-6]86$/, "EM_386", "x86"],
  [/^(aarch64|arm64)/, "EM_AARCH64", "arm64", /_be$/],
  [/^(arm|sa110)/, "EM_ARM", "arm", /b$/],
  [/^(ppc64|powerpc64|powerpc$)/, "EM_PPC64", "powerpc", /(64|pc)$/],
  [/^ppc/, "EM_PPC", "powerpc", /c$/],
  [/^s390/, "EM_S390", "s390", /^/],
  [/^riscv/, "EM_RISCV", "riscv"],
  [/^mips/, "EM_MIPS", "mips", /(s|64)$/],
  [/^(sparc64|sun4)/, "EM_SPARCV9", "sparc", /^/],
  [/^sparc/, "EM_SPARC", "sparc", /^/],
  [/^loongarch/, "EM_LOONGARCH", "loongarch"],
  [/^parisc/, "EM_PARISC", "parisc", /^/],
  [/^sh/, "EM_SH", "sh"],
];

export interface Architecture {
  readonly machine: string;
  /** perf's normalised name. */
  readonly kernelName: string;
  readonly byteOrder: "little" | "big" | null;
}

export function architectureNamed(spelling: string): Architecture {
  const name = spelling.toLowerCase();
  const row = ARCHITECTURES.find(([pattern]) => pattern.test(name));
  if (!row) return { machine: "EM_NONE", kernelName: name, byteOrder: null };
  return { machine: row[1], kernelName: row[2], byteOrder: row[3]?.test(name) ? "big" : "little" };
}
