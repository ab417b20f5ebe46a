export const FLAME_GRAPH_STYLE = `
:root { color-scheme: light dark; --faint: #8883; --quiet: #777; --match: #e879f9; }
* { box-sizing: border-box; }
body { margin: 0; padding: 0 16px 16px; font: 13px/1.4 system-ui, sans-serif; }
header { position: sticky; top: 0; z-index: 1; padding: 10px 0 6px; background: Canvas; }
nav { display: flex; flex-wrap: wrap; gap: 6px 12px; align-items: center; }
h1 { margin: 0; font-size: 16px; overflow-wrap: anywhere; }
#summary { margin-right: auto; }
#summary, #matched, #legend, #more, td.dso { color: var(--quiet); }
input, button, select { font: inherit; padding: 3px 8px; }
#search { width: 240px; }
#detail { height: 20px; margin-top: 6px; }
#detail, .frame, td { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
/* A deep graph scrolls by itself, and starts at its base. */
#viewport { display: flex; flex-direction: column-reverse; max-height: 75vh; overflow-y: auto; }
#graph { position: relative; flex: none; }
.frame { position: absolute; height: 18px; color: #111; font-size: 12px; line-height: 17px; text-indent: 3px;
  box-shadow: inset -1px -1px Canvas; cursor: pointer; }
.frame:hover { filter: brightness(0.88); }
.frame.outer { opacity: 0.55; }
.frame.match { background: var(--match) !important; }
#legend { margin: 8px 0 12px; }
#legend i { display: inline-block; width: 10px; height: 10px; margin: 0 4px 0 12px; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 8px; text-align: left; border-bottom: 1px solid var(--faint); }
th:nth-child(-n+3), td:nth-child(-n+3) { width: 84px; text-align: right; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: auto; }
th[aria-sort] button::after { content: " \\25be"; }
tbody tr:hover { background: var(--faint); cursor: pointer; }
`;

export const FLAME_GRAPH_BODY = `<header>
<nav>
<h1 id="title"></h1>
<select id="event" aria-label="Event"></select>
<span id="summary"></span>
<span id="matched" role="status"></span>
<input id="search" type="search" placeholder="Search (text or regex)" aria-label="Search">
<button id="reset">Reset zoom</button>
</nav>
<div id="detail"></div>
</header>
<div id="viewport"><div id="graph"></div></div>
<div id="legend">Click a frame to zoom. / searches, Esc resets.</div>
<table>
<thead><tr>
<th><button id="by-self">Self</button></th><th><button id="by-total">Total</button></th>
<th>Samples</th><th>Function</th><th>Binary</th>
</tr></thead>
<tbody id="rows"></tbody>
</table>
<p id="more"></p>`;
