"use strict";

// Names reach the document through textContent only, and reach Plotly already escaped.
const page = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const orbit = byId("orbit");

const MOST_ROWS = 300;
const features = page.rows.map((row) => Object.fromEntries(page.columns.map((key, i) => [key, row[i]])));
const featureAt = new Map(features.map((feature) => [feature.position, feature]));

const whole = (value) => value.toLocaleString("en");
const fixed = (value) => value.toFixed(3).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
const tiny = (value) => (value < 0.001 ? "< 0.001" : fixed(value));
const COLUMNS = [
  { key: "name" },
  { key: "kind" },
  { key: "n", format: whole, help: "Rows with a value" },
  { key: "r_info", format: fixed, help: "Strength, from 0 to 1" },
  { key: "r_low", format: fixed, help: "The lower end of the interval for r_info" },
  { key: "r_high", format: fixed, help: "The upper end of the interval for r_info" },
  { key: "chance", format: fixed, help: "The r_info that chance alone could reach" },
  { key: "mi", format: fixed, help: "Mutual information, in nats" },
  { key: "pearson", format: fixed, help: "Correlation of the values" },
  { key: "spearman", format: fixed, help: "Correlation of the ranks" },
  { key: "nonlinearity", format: fixed, help: "The share of the dependence that correlation misses" },
  { key: "qvalue", format: tiny, help: "The p-value, adjusted for the number of columns" },
  { key: "pick", format: whole, help: "Its place among the selected columns" },
  { key: "gain", format: fixed, help: "What it added to the earlier picks" },
  { key: "reason", title: "why not selected" },
  { key: "note" },
].filter(({ key }) => features.some((feature) => feature[key] !== null && feature[key] !== ""));

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
let theme = page.theme === "auto" ? (prefersDark ? "dark" : "light") : page.theme;
let current = features[0];
let sorted = features;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Labels are placed for Arial's widths, so a wider stand-in for it is set smaller.
function fontScale() {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `1000px ${page.themes[theme].layout.font.family}`;
  const ARIAL_WIDTH = 12729;
  return Math.min(1, ARIAL_WIDTH / pen.measureText("abcdefghijklmnopqrstuvwxyz").width);
}

function drawOrbit() {
  const { data, layout } = structuredClone(page.themes[theme].figure);
  const scale = fontScale();
  for (const { font } of layout.annotations) font.size *= scale;
  const markers = data.find((trace) => trace.name === "features");
  const i = markers.customdata.indexOf(current.position);
  if (i >= 0) {
    data.splice(data.findIndex((trace) => trace.name === "target"), 0, {
      name: "current",
      x: [markers.x[i]],
      y: [markers.y[i]],
      mode: "markers",
      marker: { size: markers.marker.size[i] + 16, color: page.themes[theme].colours.ink, opacity: 0.14 },
      hoverinfo: "skip",
      showlegend: false,
    });
  }
  return Plotly.react(orbit, data, layout, {
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [["toImage"]],
    toImageButtonOptions: { filename: "orbits", scale: 2 },
  });
}

// A colour in a chart is the name of one in the theme, or the number of a group.
function drawChart(panel, chart) {
  const { colours, layout: base } = page.themes[theme];
  const lookUp = (name) => colours.groups[name] ?? colours[name];
  const paint = (key, value) => (key !== "color" ? value : Array.isArray(value) ? value.map(lookUp) : lookUp(value));
  const { data, layout } = JSON.parse(JSON.stringify(chart), paint);
  const defaults = {
    ...structuredClone(base),
    height: 420,
    margin: { l: 50, r: 16, t: 10, b: 45 },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", itemsizing: "constant", traceorder: "normal" },
  };
  panel.style.height = `${layout.height ?? defaults.height}px`;
  const config = { displayModeBar: false, showSendToCloud: false, responsive: true };
  return Plotly.newPlot(panel, data, { ...defaults, ...layout, height: undefined }, config);
}

function drawDetail() {
  const { plot, facts = [] } = page.details[current.position] ?? {};
  const absent = facts.length ? "This column has nothing to plot." : "Only the strongest columns have plots in this file.";
  byId("detail-name").textContent = current.name;
  byId("detail-caption").textContent = plot?.caption ?? absent;
  byId("detail-facts").replaceChildren(...facts.map((fact) => element("li", fact)));
  for (const row of document.querySelectorAll("tbody tr")) row.setAttribute("aria-current", row.feature === current);

  const panel = byId("detail-plot");
  Plotly.purge(panel);
  panel.hidden = !plot;
  return plot && drawChart(panel, plot);
}

async function drawGains() {
  if (!page.gains) return;
  const chart = await drawChart(byId("gains"), page.gains);
  chart.on("plotly_click", ({ points }) => show(points[0].customdata));
}

async function draw() {
  const root = document.documentElement;
  for (const [name, colour] of Object.entries(page.themes[theme].colours)) {
    root.style.setProperty(`--${name}`, colour);
  }
  root.style.colorScheme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  await Promise.all([drawOrbit(), drawDetail(), drawGains()]);
  root.dataset.theme = theme;
}

function show(position) {
  if (!featureAt.has(position)) return;
  current = featureAt.get(position);
  drawOrbit();
  drawDetail();
  byId("detail").scrollIntoView({ block: "nearest" });
}

function article({ topic, heading, summary, items }) {
  const list = element("ul");
  for (const [position, words] of items) {
    const item = element("li");
    const name = element("button", featureAt.get(position).name);
    name.addEventListener("click", () => show(position));
    item.append(name, words && ` · ${words}`);
    list.append(item);
  }
  const node = element("article", "", topic);
  node.append(element("h2", heading), element("p", summary), list);
  return node;
}

function tableRow(feature) {
  const row = element("tr", "", feature.pick === null && feature.qvalue > page.level ? "quiet" : "");
  for (const { key, format } of COLUMNS) {
    const value = feature[key];
    const cell = element("td", "", format ? "" : `text ${key}`);
    // The button lets a keyboard reach the row.
    if (key === "name") cell.append(element("button", value));
    else if (value !== null) cell.textContent = format ? format(value) : value;
    row.append(cell);
  }
  row.feature = feature;
  row.setAttribute("aria-current", feature === current);
  row.addEventListener("click", () => show(feature.position));
  return row;
}

function drawTable() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = sorted.filter(({ name, kind, reason, note }) => {
    const text = [name, kind, reason, note].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  document.querySelector("tbody").replaceChildren(...matches.slice(0, MOST_ROWS).map(tableRow));
  const found = words.length ? `Matches: ${whole(matches.length)} of ${whole(features.length)}. ` : "";
  const cut = matches.length > MOST_ROWS ? `The first ${MOST_ROWS} are shown; search or sort to see others.` : "";
  byId("matches").textContent = found + cut;
}

function sortBy(key, header) {
  const ascending = header.getAttribute("aria-sort") !== "ascending";
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const collator = new Intl.Collator("en", { numeric: true });
  sorted = features.toSorted(({ [key]: a }, { [key]: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    const order = typeof a === "string" ? collator.compare(a, b) : a - b;
    return ascending ? order : -order;
  });
  drawTable();
}

// Suspected leaks come first, since they put the other findings in doubt. Word of none comes last.
const leaks = page.findings.find(({ topic }) => topic === "leaks");
for (const finding of page.findings.filter((other) => other !== leaks)) {
  if (finding.topic === "selected") byId("gains").before(article(finding));
  else byId(finding.topic === "curves" ? "about-selection" : "about-columns").append(article(finding));
}
byId(leaks.items.length ? "warnings" : "about-columns").append(article(leaks));
byId("gains").hidden = !page.gains;

for (const { key, format, title, help } of COLUMNS) {
  const header = element("th", "", format ? "" : "text");
  header.title = help ?? "";
  header.append(element("button", title ?? key));
  header.addEventListener("click", () => sortBy(key, header));
  document.querySelector("thead tr").append(header);
}
byId("search").addEventListener("input", drawTable);
drawTable();

byId("theme").addEventListener("click", () => {
  theme = theme === "dark" ? "light" : "dark";
  draw();
});

draw();
orbit.on("plotly_click", ({ points }) => show(points[0].customdata));
orbit.on("plotly_clickannotation", ({ annotation }) => show(Number(annotation.name.split(" ")[1])));
