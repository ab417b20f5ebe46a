/** What runs in the browser. Names from the recording only ever reach textContent and title. */
export const FLAME_GRAPH_SCRIPT = String.raw`
"use strict";
const ROW_HEIGHT = 18;
const TABLE_ROWS = 200;
const COLOURS = {
  user: [28, 90], kernel: [205, 70], jit: [125, 50], inlined: [50, 85], unnamed: [0, 0], process: [255, 30],
};
const byId = (id) => document.getElementById(id);
const names = JSON.parse(byId("names").textContent);
const frames = names.labels.map((label) => {
  const [name, dso, kind] = label.split("\n");
  return { name, dso, kind, isMatch: false };
});
const events = readTree(JSON.parse(byId("paths").textContent));
let root = events[0] ?? newNode({ name: "No samples", dso: "", kind: "process" }, null);
let zoomed = root;
let order = "self";

function newNode(frame, parent) {
  return { frame, parent, children: [], samples: 0, total: 0, self: 0, selfSamples: 0 };
}

function readTree(paths) {
  const tops = [];
  const open = [];
  for (let at = 0; at < paths.length;) {
    open.length = paths[at++];
    for (let count = paths[at++]; count > 0; count--) {
      const node = newNode(frames[paths[at++]], open.at(-1) ?? null);
      (node.parent ? node.parent.children : tops).push(node);
      open.push(node);
    }
    const samples = paths[at++];
    const weight = paths[at++] || samples;
    for (const node of open) {
      node.samples += samples;
      node.total += weight;
    }
    open.at(-1).self += weight;
    open.at(-1).selfSamples += samples;
  }
  return tops.sort((a, b) => b.samples - a.samples);
}

function add(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function colourOf({ name, kind }) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 9973;
  const [hue, saturation] = COLOURS[kind];
  return "hsl(" + (hue + hash % 21 - 10) + " " + saturation + "% " + (68 + hash % 11) + "%)";
}

const percent = (weight) => (100 * weight / (root.total || 1)).toFixed(2) + "%";
const count = (samples) => samples.toLocaleString("en") + (samples === 1 ? " sample" : " samples");

function describe({ frame, total, self, samples }) {
  const parts = [percent(total) + " total", percent(self) + " self", count(samples), frame.name, frame.dso];
  return parts.filter(Boolean).join("  \u00b7  ");
}

function drawGraph() {
  const graph = byId("graph");
  const narrowest = zoomed.total / Math.max(graph.clientWidth, 300);
  const boxes = document.createDocumentFragment();
  let rows = 0;
  const draw = (node, depth, left, weight, isOuter) => {
    const { frame } = node;
    const className = "frame" + (isOuter ? " outer" : "") + (frame.isMatch ? " match" : "");
    const box = add(boxes, "div", weight > 20 * narrowest || isOuter ? frame.name : "", className);
    box.node = node;
    box.style.left = 100 * left / (zoomed.total || 1) + "%";
    box.style.width = 100 * weight / (zoomed.total || 1) + "%";
    box.style.bottom = depth * ROW_HEIGHT + "px";
    box.style.background = frame.colour ??= colourOf(frame);
    rows = Math.max(rows, depth + 1);
  };
  const outer = [];
  for (let node = zoomed.parent; node; node = node.parent) outer.unshift(node);
  outer.forEach((node, depth) => draw(node, depth, 0, zoomed.total, true));
  for (const pending = [[zoomed, outer.length, 0]]; pending.length > 0;) {
    let [node, depth, left] = pending.pop();
    draw(node, depth, left, node.total, false);
    for (const child of node.children) {
      if (child.total >= narrowest) pending.push([child, depth + 1, left]);
      left += child.total;
    }
  }
  graph.style.height = rows * ROW_HEIGHT + "px";
  graph.replaceChildren(boxes);
}

// A function that calls itself, and a match below a match, count once.
function measure() {
  const rows = new Map();
  let matched = 0;
  let openMatches = 0;
  for (const pending = [[zoomed, true]]; pending.length > 0;) {
    const [node, isEntering] = pending.pop();
    const { frame } = node;
    if (!rows.has(frame)) rows.set(frame, { frame, self: 0, total: 0, samples: 0, open: 0 });
    const row = rows.get(frame);
    if (!isEntering) {
      row.open--;
      if (frame.isMatch) openMatches--;
      continue;
    }
    row.self += node.self;
    row.samples += node.selfSamples;
    if (row.open++ === 0) row.total += node.total;
    if (frame.isMatch && openMatches++ === 0) matched += node.total;
    pending.push([node, false]);
    for (const child of node.children) pending.push([child, true]);
  }
  return { rows: [...rows.values()].filter(({ frame }) => frame.kind !== "process"), matched };
}

function drawTable(rows) {
  rows.sort((a, b) => b[order] - a[order] || b.total - a.total);
  byId("rows").replaceChildren();
  for (const { frame, self, total, samples } of rows.slice(0, TABLE_ROWS)) {
    const line = add(byId("rows"), "tr", "");
    for (const text of [percent(self), percent(total), samples.toLocaleString("en")]) add(line, "td", text);
    add(line, "td", frame.name).title = frame.name;
    add(line, "td", frame.dso, "dso");
    line.onclick = () => search("^" + frame.name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + "$");
  }
  const hidden = rows.length - TABLE_ROWS;
  byId("more").textContent = hidden > 0 ? hidden + " more functions: search or zoom to see them." : "";
  for (const key of ["self", "total"]) byId("by-" + key).parentNode.ariaSort = key === order ? "descending" : null;
}

function draw() {
  const isSearching = byId("search").value !== "";
  const { rows, matched } = measure();
  byId("summary").textContent = count(root.samples);
  byId("matched").textContent = isSearching ? percent(matched) + " matched" : "";
  byId("detail").textContent = describe(zoomed);
  byId("reset").disabled = zoomed === root;
  drawGraph();
  drawTable(isSearching ? rows.filter(({ frame }) => frame.isMatch) : rows);
}

function search(text) {
  if (byId("search").value !== text) byId("search").value = text;
  let pattern = null;
  try {
    pattern = new RegExp(text, "i");
  } catch {
    // Text such as "operator(" is searched for as it is.
  }
  for (const frame of frames) {
    frame.isMatch = text !== "" && (frame.name.includes(text) || Boolean(pattern?.test(frame.name)));
  }
  draw();
}

function zoom(node) {
  zoomed = node;
  draw();
  // Its callers can be a long way down.
  byId("viewport").scrollTop = -ROW_HEIGHT * Math.max(0, document.querySelectorAll(".outer").length - 3);
}

document.title = byId("title").textContent = names.title;
for (const { frame } of events) add(byId("event"), "option", frame.name);
byId("event").hidden = events.length < 2;
for (const kind of ["user", "kernel", "jit", "inlined", "unnamed"]) {
  if (!frames.some((frame) => frame.kind === kind)) continue;
  add(byId("legend"), "i", "").style.background = colourOf({ name: "*4", kind });
  byId("legend").append(kind);
}
byId("event").onchange = ({ target }) => zoom(root = events[target.selectedIndex]);
byId("graph").onclick = ({ target }) => target.node && zoom(target.node);
byId("graph").onmouseover = ({ target }) => {
  if (target.node) byId("detail").textContent = target.title = describe(target.node);
};
byId("reset").onclick = () => zoom(root);
byId("search").oninput = ({ target }) => search(target.value);
for (const key of ["self", "total"]) {
  byId("by-" + key).onclick = () => {
    order = key;
    draw();
  };
}
onkeydown = (event) => {
  if (event.key === "Escape") {
    zoomed = root;
    search("");
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};
onresize = drawGraph;
draw();
`;
