"use strict";

// Names reach the document through textContent only, and reach Plotly already escaped.
const page = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const orbit = byId("orbit");

const fixed = (value) => value.toFixed(3).replace("-", "−");
const COLUMNS = [
  { key: "name" },
  { key: "kind" },
  { key: "n", format: (value) => value.toLocaleString("en") },
  ...["r_info", "r_low", "r_high", "chance", "relevance", "mi", "pearson", "spearman", "nonlinearity"]
    .map((key) => ({ key, format: fixed })),
  { key: "qvalue", format: (value) => (value > 0 && value < 0.001 ? value.toExponential(0) : fixed(value)) },
  { key: "pick", format: String },
  { key: "gain", format: fixed },
  { key: "selected" },
  { key: "status" },
  { key: "note" },
].filter(({ key }) => page.features.some((feature) => feature[key] !== null && feature[key] !== ""));

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
let theme = page.theme === "auto" ? (prefersDark ? "dark" : "light") : page.theme;
let current = page.features[0];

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
  const i = markers.customdata.indexOf(current?.position);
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

function drawDetail() {
  const plot = current?.plot;
  byId("detail-name").textContent = current?.name ?? "";
  byId("detail-caption").textContent = plot?.caption ?? "This column has nothing to plot.";
  byId("detail-facts").replaceChildren(...(current?.facts ?? []).map((fact) => element("li", fact)));
  for (const [feature, row] of rows) row.setAttribute("aria-current", feature === current);

  const panel = byId("detail-plot");
  Plotly.purge(panel);
  panel.hidden = !plot;
  if (!plot) return undefined;
  const layout = {
    ...page.themes[theme].layout,
    margin: { l: 50, r: 10, t: 10, b: 45 },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", itemsizing: "constant", traceorder: "normal" },
    ...plot.layout,
  };
  return Plotly.newPlot(panel, structuredClone(plot.data), structuredClone(layout), {
    displayModeBar: false,
    showSendToCloud: false,
    responsive: true,
  });
}

async function draw() {
  const root = document.documentElement;
  for (const [name, colour] of Object.entries(page.themes[theme].colours)) {
    root.style.setProperty(`--${name}`, colour);
  }
  root.style.colorScheme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  await Promise.all([drawOrbit(), drawDetail()]);
  root.dataset.theme = theme;
}

function show(position) {
  current = page.features.find((feature) => feature.position === position);
  draw();
  byId("detail").scrollIntoView({ block: "nearest" });
}

function tableRow(feature) {
  const row = element("tr", "", feature.status);
  for (const { key, format } of COLUMNS) {
    const value = feature[key];
    const cell = element("td", "", format ? "" : `text ${key}`);
    // The button lets a keyboard reach the row.
    if (key === "name") cell.append(element("button", value));
    else if (value !== null) cell.textContent = format ? format(value) : value;
    row.append(cell);
  }
  row.addEventListener("click", () => show(feature.position));
  return row;
}

function sortBy(key, header) {
  const ascending = header.getAttribute("aria-sort") !== "ascending";
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const sorted = [...page.features].sort(({ [key]: a }, { [key]: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    const order = typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    return ascending ? order : -order;
  });
  document.querySelector("tbody").append(...sorted.map((feature) => rows.get(feature)));
}

const rows = new Map(page.features.map((feature) => [feature, tableRow(feature)]));
document.querySelector("tbody").append(...rows.values());
for (const { key, format } of COLUMNS) {
  const header = element("th", "", format ? "" : "text");
  header.append(element("button", key));
  header.addEventListener("click", () => sortBy(key, header));
  document.querySelector("thead tr").append(header);
}

byId("theme").addEventListener("click", () => {
  theme = theme === "dark" ? "light" : "dark";
  draw();
});

draw();
orbit.on("plotly_click", ({ points }) => show(points[0].customdata));
orbit.on("plotly_clickannotation", ({ annotation }) => show(Number(annotation.name.split(" ")[1])));
