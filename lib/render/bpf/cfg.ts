import type { BpfBlock, BpfCfg, BpfEdge, BpfLoop } from "../../bpf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { printable } from "../../bytes/text.ts";
import { formatTable } from "../table.ts";

const EDGE_STYLES: Record<BpfEdge["kind"], string> = {
  "taken": 'color="#1a7f37"',
  "not-taken": 'color="#cf222e"',
  "jump": 'color="#0969da"',
  "table": 'color="#8250df"',
  "next": 'color="#57606a"',
};
/** By loop depth. */
const FILLS = ["#f6f8fa", "#fff8c5", "#ffe2a8", "#ffc9a0"];
const LONGEST_LINE = 100;
/** Graphviz takes no string over 16 kB, but joins several. */
const LINE_JOINER = '\\l" +\n      "';
/** Layout time grows faster than the square of a graph's size. */
const MOST_BLOCKS_DRAWN_WELL = 150;

/** The blocks and the loops as tables. */
export function formatCfgText({ name, blocks, loops }: BpfCfg): string {
  const count = (list: readonly unknown[], noun: string) =>
    `${list.length} ${noun}${list.length === 1 ? "" : "s"}`;
  const isLinked = blocks[0].function !== blocks.at(-1)!.function;
  const blockRows = blocks.map((block) => [
    blockName(block.id),
    ...isLinked ? [block.function] : [],
    `${block.start}..${block.end - 1}`,
    block.successors.map(({ block, kind }) =>
      kind === "taken" ? `${blockName(block)} if taken` : blockName(block)
    ).join(", ") || "-",
    [
      !block.isReachable && "unreachable",
      block.loopDepth > 0 && `loop depth ${block.loopDepth}`,
      block.calls.length > 0 && `calls ${block.calls.map((id) => blocks[id].function).join(", ")}`,
    ].filter(Boolean).join("; "),
  ]);
  return `${printable(name)}: ${count(blocks, "block")}, ${count(loops, "loop")}\n` +
    formatTable(["BLOCK", ...isLinked ? ["FUNCTION"] : [], "INSTRUCTIONS", "TO", "NOTES"], blockRows) +
    (loops.length > 0 ? formatTable(["LOOP AT", "DEPTH", "BACK FROM", "BLOCKS"], loops.map(loopRow)) : "");
}

function blockName(id: number): string {
  return `B${id}`;
}

function loopRow({ header, depth, latches, blocks, isReducible }: BpfLoop) {
  const members = blocks.map(blockName).join(" ") + (isReducible ? "" : " (several entries)");
  return [blockName(header), depth, latches.map(blockName).join(" "), members];
}

/**
 * Formats control-flow graphs in Graphviz's DOT language, with a box around each function.
 *
 * @example
 * cfgToDot(openBpf("trace.bpf.o").program("on_enter").cfg({ source: true }))
 */
export function cfgToDot(graphs: BpfCfg | readonly BpfCfg[]): string {
  const all = [graphs].flat();
  const isLarge = all.reduce((sum, { blocks }) => sum + blocks.length, 0) > MOST_BLOCKS_DRAWN_WELL;
  const lines = [
    "digraph cfg {",
    `  graph [fontname="Courier", fontsize=13, labeljust=l, color="#d0d7de", nodesep=0.3, ranksep=0.3];`,
    ...isLarge ? ["  graph [nslimit=1, nslimit1=1, mclimit=0.2, splines=line];"] : [],
    `  node [shape=box, style="filled,rounded", fontname="Courier", fontsize=10, color="#57606a"];`,
    "  edge [arrowsize=0.7];",
    ...all.flatMap(graphLines),
    "}",
  ];
  return `${lines.join("\n")}\n`;
}

function graphLines({ blocks, loops }: BpfCfg, graph: number): string[] {
  const node = (id: number) => `g${graph}b${id}`;
  const backEdges = new Set(
    loops.flatMap(({ header, latches }) => latches.map((latch) => `${latch} ${header}`)),
  );
  const frames = [...Map.groupBy(blocks, (block) => block.function)].flatMap(([name, members], position) => [
    `  subgraph cluster_${graph}_${position} {`,
    `    label="${escaped(name)}";`,
    ...members.map((block) => `    ${node(block.id)} [${nodeAttributes(block)}];`),
    "  }",
  ]);
  const edges = blocks.flatMap(({ id, successors, calls }) => [
    ...successors.map(({ block, kind }) =>
      `  ${node(id)} -> ${node(block)} [${EDGE_STYLES[kind]}${
        backEdges.has(`${id} ${block}`) ? ", penwidth=2.2" : ""
      }];`
    ),
    ...calls.map((callee) =>
      `  ${node(id)} -> ${node(callee)} [${EDGE_STYLES.next}, style=dashed, constraint=false];`
    ),
  ]);
  return [...frames, ...edges];
}

function nodeAttributes({ id, lines, loopDepth, isReachable }: BpfBlock): string {
  const label = [blockName(id) + (isReachable ? "" : " (unreachable)"), ...shortened(lines)].map(escaped)
    .join(
      LINE_JOINER,
    );
  const fill = isReachable ? FILLS[Math.min(loopDepth, FILLS.length - 1)] : "#d8dee4";
  return `fillcolor="${fill}", label="${label}\\l"`;
}

function shortened(lines: readonly string[]): readonly string[] {
  if (lines.length <= LIMITS.drawnBlockLines) return lines;
  return lines.toSpliced(
    LIMITS.drawnBlockLines / 2,
    lines.length - LIMITS.drawnBlockLines,
    `... ${lines.length - LIMITS.drawnBlockLines} more lines ...`,
  );
}

/** Graphviz reads backslash escapes and HTML entities in a label. */
function escaped(text: string): string {
  const cut = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}...` : text;
  return printable(cut).toWellFormed().replace(/[\ufffe\uffff]/g, "?").replace(/["\\]/g, "\\$&").replaceAll(
    "&",
    "&amp;",
  );
}

/**
 * Draws control-flow graphs as SVG. The layout runs in WebAssembly, so Graphviz need not be installed.
 *
 * @example
 * Deno.writeTextFileSync("cfg.svg", await cfgToSvg(openBpf("trace.bpf.o").program("on_enter").cfg()))
 */
export async function cfgToSvg(graphs: BpfCfg | readonly BpfCfg[]): Promise<string> {
  const blocks = [graphs].flat().flatMap((graph) => graph.blocks);
  const edgeCount = blocks.reduce((sum, { successors, calls }) => sum + successors.length + calls.length, 0);
  if (Math.max(blocks.length, edgeCount / 3) > LIMITS.drawnBlocks) {
    const cause =
      `${blocks.length} blocks with ${edgeCount} edges are past the drawnBlocks limit of ${LIMITS.drawnBlocks}`;
    throw new ObjscopeError("limit", `${cause}: name one function, or ask for DOT`);
  }
  const { Graphviz } = await import("@hpcc-js/wasm-graphviz");
  const graphviz = await Graphviz.load();
  try {
    return graphviz.dot(cfgToDot(graphs));
  } catch (error) {
    // A failed layout leaves the module's memory in no usable state.
    Graphviz.unload();
    throw new ObjscopeError(
      "unsupported",
      `Graphviz could not lay out the graph: ${(error as Error).message}`,
    );
  }
}
