// The style and the script that every page carries. No text of a user's goes into either.
#pragma once

namespace rvx::tool {

inline constexpr char page_style[] = R"css(
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2330; --faint: #646e7d; --rule: #dde1e7; --link: #1558b0;
  --hot: 232 104 28; --chosen: #d9e8ff;
}
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --card: #1d2128; --ink: #e3e7ee; --faint: #98a2b1; --rule: #343a45; --link: #8ab8ff;
          --chosen: #26406a; }
}
/* One colour for each rvxBound: cool for the core, warm for caches and memory. */
.bound0 { --colour: #3b7dd8; } .bound1 { --colour: #159a82; } .bound2 { --colour: #63c5e0; }
.bound3 { --colour: #8d63d2; } .bound4 { --colour: #8a94a3; } .bound5 { --colour: #d9c02c; }
.bound6 { --colour: #ee9b25; } .bound7 { --colour: #b56a2b; } .bound8 { --colour: #e583b4; }
.bound9 { --colour: #d63e3e; }

* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1600px; background: var(--page); color: var(--ink);
       font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0 0 4px; font-size: 22px; }
h2 { display: inline; font-size: 17px; }
p { margin: 4px 0; }
header, summary, figcaption, .remark, .name { overflow-wrap: anywhere; }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
code, .pane { font: 12.5px/1.5 ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
.notice { font-weight: 600; }
.remark, figcaption, dt, th, .place, .gap, .idle { color: var(--faint); }

.overview { display: flex; flex-wrap: wrap; gap: 16px; align-items: flex-start; margin-top: 16px; }
.overview > *, details { padding: 14px 16px; background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
.overview > * { flex: 1 1 560px; min-width: 0; margin: 0; }
details { margin-top: 16px; }
summary { cursor: pointer; }

svg { display: block; width: 100%; max-height: 480px; font-size: 13px; }
svg text { fill: var(--ink); }
svg .tick { fill: var(--faint); font-size: 12px; }
svg .label { font-size: 12px; paint-order: stroke; stroke: var(--card); stroke-width: 3px; }
.grid { stroke: var(--rule); }
.roof { fill: none; stroke: var(--ink); stroke-width: 2; }
.under { fill: var(--link); opacity: 0.05; }
circle { fill: var(--colour); fill-opacity: 0.85; stroke: var(--card); }
figcaption { margin-top: 6px; font-size: 13px; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0 7px; text-align: right; white-space: nowrap; vertical-align: top; }
th { font-weight: 400; }
.kernels { overflow: auto; max-height: 520px; }
.kernels :is(th, td) { padding-block: 4px; border-bottom: 1px solid var(--rule); }
.name, .words, .code, .heading td, .gap td { text-align: left; }
.name { min-width: 9em; white-space: normal; }
.share { background: linear-gradient(to right, rgb(var(--hot) / 0.5) calc(var(--heat) * 100%), transparent 0); }

dl { display: flex; flex-wrap: wrap; gap: 6px 28px; margin: 12px 0; }
dt { font-size: 12px; }
dd { margin: 0; font-size: 15px; font-weight: 600; }
.bounds { display: flex; gap: 2px; height: 10px; overflow: hidden; border-radius: 5px; }
.bounds i, .swatch { background: var(--colour); }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 50%; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 6px 0 12px; }

.listing { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; margin: 6px 0; }
@media (min-width: 1100px) { .listing { grid-template-columns: minmax(0, 6fr) minmax(0, 5fr); } }
.pane { position: relative; max-height: 460px; overflow: auto; border: 1px solid var(--rule); border-radius: 6px; }
.pane th { position: sticky; top: 0; padding-block: 3px; background: var(--page); }
.pane .code { width: 100%; tab-size: 4; unicode-bidi: plaintext; }
.source .code { white-space: pre-wrap; overflow-wrap: anywhere; }
.pane b { font-weight: 600; }
.pane tr[style] .code { background: rgb(var(--hot) / calc(var(--heat) * 0.14)); }
.pane tr[data-line] { cursor: pointer; }
.pane tr.chosen { background: var(--chosen); }
.heading td { padding-block: 3px; border-block: 1px solid var(--rule); font-weight: 600; white-space: normal;
              overflow-wrap: anywhere; }
.gap td { font-style: italic; white-space: normal; }
)css";

inline constexpr char page_script[] = R"js(
const heat = row => Number(row.style.getPropertyValue('--heat'));

function showCostliest(pane, rows) {
  if (rows.length === 0) return;
  const row = [...rows].reduce((best, each) => heat(each) > heat(best) ? each : best);
  const depth = row.offsetTop - pane.scrollTop;
  if (depth < pane.clientHeight / 10 || depth > pane.clientHeight * 3 / 4)
    pane.scrollTop = row.offsetTop - pane.clientHeight / 2;
}

// A click marks a source line and its instructions, and brings them into view in the other pane.
for (const listing of document.querySelectorAll('.listing'))
  listing.addEventListener('click', event => {
    const clicked = event.target.closest('tr[data-line]');
    if (!clicked) return;
    for (const row of listing.querySelectorAll('tr[data-line]'))
      row.classList.toggle('chosen', row.dataset.line === clicked.dataset.line);
    for (const pane of listing.children)
      if (!pane.contains(clicked)) showCostliest(pane, pane.querySelectorAll('.chosen'));
  });

// Each pane opens at its costliest row.
for (const section of document.querySelectorAll('details')) {
  const show = () => section.querySelectorAll('.pane').forEach(pane => showCostliest(pane, pane.querySelectorAll('tr')));
  if (section.open) show();
  else section.addEventListener('toggle', show, {once: true});
}

for (const link of document.querySelectorAll('a'))
  link.addEventListener('click', () => { document.querySelector(link.getAttribute('href')).open = true; });
)js";

} // namespace rvx::tool
