"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const OUTCOMES = ["error", "warning", "info", "accepted", "skipped", "passed"];
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const unique = (values) => [...new Set(values)];
let chosenCell = null;

// Strings become text nodes, so nothing from a template or a conversation is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child != null) made.append(child);
  return made;
}

// A body is built when it is first opened, which keeps thousands of failures quick.
function folder(summary, build, isOpen) {
  const details = element("details", "", element("summary", "", summary));
  const fill = () => details.children.length === 1 && details.append(build());
  details.addEventListener("toggle", fill);
  if (isOpen) {
    fill();
    details.open = true;
  }
  return details;
}

function paged(items, build) {
  const list = element("div");
  const more = element("button");
  let shown = 0;
  more.onclick = () => {
    more.before(...items.slice(shown, shown + PAGE).map((item, index) => build(item, shown + index)));
    shown += PAGE;
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown >= items.length;
  };
  list.append(more);
  more.onclick();
  return list;
}

function diffTable({ names, diff }) {
  const cell = (line, className) =>
    element("td", line && className, line?.runs.map(([isChanged, text]) => (isChanged ? element("mark", "", text) : text)));
  const rows = [element("tr", "", names.map((name) => element("th", "", name)))];
  let removed = [];
  let added = [];
  const flush = () => {
    for (let index = 0; index < Math.max(removed.length, added.length); index++) {
      rows.push(element("tr", "", cell(removed[index], "old"), cell(added[index], "new")));
    }
    [removed, added] = [[], []];
  };
  for (const line of diff) {
    if (line.sign === "-") removed.push(line);
    else if (line.sign === "+") added.push(line);
    else {
      flush();
      const shared = line.sign === " " ? line : { runs: [[false, line.sign]] };
      rows.push(element("tr", "", cell(shared, "faint"), cell(shared, "faint")));
    }
  }
  flush();
  return element("table", "diff", rows);
}

function sidePanel(side, name) {
  const tokens = (side.tokens ?? []).map((token) => {
    const chip = element("span", token.trained ? "token trained" : "token", token.text);
    chip.title = `token ${token.index}, id ${token.id}, ${token.trained ? "trained" : "not trained"}`;
    return chip;
  });
  const blocks = [side.error && `error: ${side.error}`, side.detail, side.text, tokens.length && tokens].filter(Boolean);
  return blocks.length ? element("div", "", element("h3", "", name), blocks.map((block) => element("pre", "", block))) : null;
}

function entryBody({ detail, notes }) {
  const panels = () => element("div", "sides", detail.sides.map((side, index) => sidePanel(side, detail.names[index])));
  const evidence = detail && (detail.diff.length ? diffTable(detail) : panels());
  const blocks = notes.flatMap(([label, text]) => [element("h3", "", label), element("pre", "", text)]);
  return element("div", "", evidence, blocks);
}

function causeFolder(cause, index) {
  const summary = [
    element("span", `badge ${cause.outcome}`, cause.kind || cause.outcome),
    cause.message,
    element("span", "faint", `× ${cause.entries.length}`),
  ];
  const entryFolder = (entry, place) =>
    folder([element("code", "", entry.name), element("span", "faint", entry.place)], () => entryBody(entry), place === 0);
  return folder(summary, () => paged(cause.entries, entryFolder), index === 0);
}

function showCauses() {
  const words = byId("search").value.toLowerCase();
  const [outcome, kind] = [byId("outcome").value, byId("kind").value];
  const isInCell = (entry) => !chosenCell || (entry.row === chosenCell.row && entry.column === chosenCell.column);
  const causes = data.causes
    .filter((cause) => (!outcome || cause.outcome === outcome) && (!kind || cause.kind === kind))
    .map((cause) => {
      const isNamed = (entry) => cause.message.toLowerCase().includes(words) || entry.name.toLowerCase().includes(words);
      return { ...cause, entries: cause.entries.filter((entry) => isInCell(entry) && isNamed(entry)) };
    })
    .filter((cause) => cause.entries.length);
  const total = causes.reduce((sum, cause) => sum + cause.entries.length, 0);
  byId("count").textContent = total ? `Entries: ${total}. Causes: ${causes.length}.` : "Nothing to report.";
  byId("cell").hidden = !chosenCell;
  byId("cell").textContent = chosenCell && `${chosenCell.row} / ${chosenCell.column} ✕`;
  byId("causes").replaceChildren(paged(causes, causeFolder));
}

function gridCell(cell) {
  if (!cell) return element("td");
  const present = OUTCOMES.filter((outcome) => cell.counts[outcome]);
  const total = present.reduce((sum, outcome) => sum + cell.counts[outcome], 0);
  const worst = present[0];
  const button = element("button", worst, worst === "passed" ? `✓ ${total}` : `${cell.counts[worst]} / ${total}`);
  button.title = present.map((outcome) => `${cell.counts[outcome]} ${outcome}`).join(", ");
  button.onclick = () => {
    chosenCell = cell;
    showCauses();
  };
  return element("td", "", button);
}

function showGrid() {
  // Topics that few models have go last.
  const byColumn = [...Map.groupBy(data.cells, (cell) => cell.column)];
  const columns = byColumn.sort(([, a], [, b]) => b.length - a.length).map(([column]) => column);
  const rows = Map.groupBy(data.cells, (cell) => cell.row);
  const errors = (cells) => cells.reduce((sum, cell) => sum + (cell.counts.error ?? 0), 0);
  const body = [...rows]
    .sort(([, a], [, b]) => errors(b) - errors(a))
    .map(([row, cells]) =>
      element("tr", "", element("th", "", row), columns.map((column) => gridCell(cells.find((cell) => cell.column === column)))),
    );
  const head = element("tr", "", ["", ...columns].map((column) => element("th", "", column)));
  byId("grid").append(element("table", "", element("thead", "", head), element("tbody", "", body)));
}

function sourceTable({ source, remarks }) {
  const byLine = Map.groupBy(remarks, ([line]) => line);
  const rows = source.split(/\r\n|\r|\n/).map((text, index) => {
    const notes = (byLine.get(index + 1) ?? []).map(([, remark]) => element("div", "remark", remark));
    return element("tr", notes.length ? "warning" : "", element("td", "", `${index + 1}`), element("td", "", text, notes));
  });
  return element("table", "source", rows);
}

document.title = byId("title").textContent = data.title;
byId("facts").append(...data.facts.flatMap(([label, fact]) => [element("dt", "", label), element("dd", "", fact)]));
for (const field of ["outcome", "kind"]) {
  byId(field).append(...unique(data.causes.map((cause) => cause[field])).map((value) => new Option(value, value)));
}
byId("filters").oninput = showCauses;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("cell").onclick = () => {
  chosenCell = null;
  showCauses();
};
byId("sources").hidden = !data.listings.length;
byId("listings").append(
  ...data.listings.map((listing) => folder(listing.title, () => sourceTable(listing), data.listings.length === 1)),
);
showGrid();
showCauses();
