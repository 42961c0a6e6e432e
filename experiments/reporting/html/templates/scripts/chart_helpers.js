// What all charts share: their frame, their look, and Plotly.

const MOST_MARKS = 600; // more would be slow to draw, and would show no more
const ALWAYS_DRAWN = 30;
const charts = [];

/** Plotly reads tags in its text, so every string of a user's goes through this. */
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shortened = (text, most) =>
  text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text; // names often differ at the end
const tooltip = (...lines) =>
  lines
    .filter(Boolean)
    .map((line) => plain(shortened(line, 60)))
    .join("<br>");

function rowTooltip(row) {
  const interval = row.low == null ? "" : ` (${written(row.low)} to ${written(row.high)})`;
  const settings = keys.map((key) => `${key.name} = ${valueOf(key, row)}`);
  return tooltip(`${row.label}: ${written(row.mean)}${interval}`, ...settings, row.diagnosis);
}

const colours = new Map();

/** A colour of theme.css, as the current theme resolves it. */
function colour(name) {
  const key = `${currentTheme()} ${name}`;
  if (!colours.has(key)) {
    const probe = document.body.appendChild(element("i", { style: `color: var(--${name})` }));
    colours.set(key, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(key);
}

/** The very best, and then an even sample of the rest. */
function fewEnough(ranked, most = MOST_MARKS) {
  if (ranked.length <= most) return ranked;
  const stride = (ranked.length - ALWAYS_DRAWN) / (most - ALWAYS_DRAWN);
  const place = (at) => (at < ALWAYS_DRAWN ? at : ALWAYS_DRAWN + Math.floor((at - ALWAYS_DRAWN) * stride));
  return Array.from({ length: most }, (_, at) => ranked[place(at)]);
}

function sampleNote(drawn, all) {
  if (drawn.length === all.length) return "";
  return ` ${drawn.length.toLocaleString("en")} of ${all.length.toLocaleString("en")} are drawn: the best, and a sample.`;
}

function paddedRange(values) {
  const known = values.filter((value) => value != null);
  const low = known.reduce((a, b) => Math.min(a, b), Infinity);
  const high = known.reduce((a, b) => Math.max(a, b), -Infinity);
  const room = 0.08 * (high - low || Math.abs(high) || 1);
  return known.length ? [low - room, high + room] : undefined;
}

/** The range of the leaders' runs, if the reader has zoomed in on them. */
const zoomRange = (ranked) =>
  view.zoomed
    ? paddedRange(
        leadersOf(ranked)
          .flatMap((row) => row.runs.map(scoreOf))
          .map(onScale),
      )
    : undefined;

function edgeNote(shown, fate = "are drawn there") {
  const blownUp = shown.some((row) => row.runs.map(scoreOf).some(offScale));
  return blownUp ? ` Scores worse than ${written(metric.edge)} ${fate}.` : "";
}

const scaleNote = (shown) =>
  view.zoomed ? " Zoomed in: what lies behind the leaders is off the scale." : edgeNote(shown);
const scoreAxis = (percent = metric.percent) => ({ tickformat: percent ? ".2~%" : "", exponentformat: "e" });
const metricAxis = (ranked) => ({
  ...scoreAxis(),
  range: zoomRange(ranked),
  title: { text: plain(shortened(metric.title, 30)) },
});

function keyAxis(key) {
  const room = key.continuous ? 0.05 : 0.5 / Math.max(1, key.values.length - 1);
  return {
    title: { text: plain(shortened(key.name, 40)) },
    range: [Math.min(0, key.ticks[0]?.[0] ?? 0) - room, 1 + room],
    tickvals: key.ticks.map(([place]) => place),
    ticktext: key.ticks.map(([, label]) => plain(shortened(label, 18))),
    showgrid: key.continuous,
  };
}

const dotSymbol = (score) => (offScale(score) ? "diamond-open" : "circle");

/** Dots for rows, which tell their values and can be clicked. */
function rowDots(shown, x, y, marker) {
  const [customdata, hovertext] = [shown.map((row) => row.at), shown.map(rowTooltip)];
  return {
    mode: "markers",
    x: shown.map(x),
    y: shown.map(y),
    customdata,
    hovertext,
    marker: { line: { width: 0 }, ...marker },
  };
}

/** Grey dots for `shown`, and on top of them coloured ones for the picks among `all`. */
function meanDots(shown, all, x, symbolOf = (row) => dotSymbol(row.mean)) {
  const picked = [...picksAmong(all)].reverse();
  const dots = (some, marker) =>
    rowDots(some, x, (row) => onScale(row.mean), { symbol: some.map(symbolOf), ...marker });
  return [
    dots(shown, { color: colour("soft"), size: shown.length > 200 ? 4 : 7, opacity: 0.65 }),
    dots(
      picked.map(([row]) => row),
      { color: picked.map(([, pick]) => colour(`pick-${pick}`)), size: 10 },
    ),
  ];
}

function themed(layout, width) {
  const axis = (own = {}) => ({
    gridcolor: colour("line"),
    zeroline: false,
    ticks: "",
    automargin: true,
    ticklabelstandoff: 4,
    ...own,
    title: { standoff: 8, font: { size: 12 }, ...own.title },
  });
  return {
    width,
    height: view.printing ? 220 : 280,
    margin: { l: 8, r: 8, t: 8, b: 8 },
    font: { family: "system-ui, sans-serif", size: 12, color: colour("soft") },
    paper_bgcolor: colour("paper"),
    plot_bgcolor: colour("paper"),
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("ink"), bordercolor: colour("ink"), font: { color: colour("paper") }, align: "left" },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger must be able to scroll the page
    showlegend: false,
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  };
}

/** A file stands alone, so it gets the title and the legend that the page has round the chart. */
async function saveChart(plot, name, title) {
  const layout = { ...plot.layout, showlegend: true, title: { text: plain(title) }, margin: { t: 50, r: 20 } };
  const figure = structuredClone({ data: plot.data, layout });
  save(`${name}.png`, await Plotly.toImage(figure, { format: "png", width: 1000, height: 520, scale: 2 }));
}

/** `describe(width)` gives the chart's title, caption, traces and layout, whenever it is to be drawn. */
function addChart(parent, name, describe, { controls = [], wide = false } = {}) {
  const [heading, plot, caption] = [
    element("span"),
    element("div", { class: "plot", role: "img" }),
    element("figcaption"),
  ];
  const download = element("button", { "aria-label": `Download the chart ${name}` }, "PNG");
  const frame = element("figure", { class: wide ? "chart wide" : "chart", "data-name": name });
  frame.append(element("h4", {}, heading, controls, download), plot, caption);
  byId(parent).append(frame);

  function draw() {
    const chart = describe(frame.clientWidth);
    const first = !plot.data;
    const traces = chart.traces.map((trace) => ({ hoverinfo: "text", showlegend: "name" in trace, ...trace }));
    heading.textContent = chart.title;
    caption.textContent = chart.caption;
    plot.ariaLabel = `${chart.title}. ${chart.caption}`;
    download.onclick = () =>
      saveChart(plot, name, [chart.title, ...controls.map((menu) => menu.selectedOptions[0].text)].join(" "));
    Plotly.react(plot, traces, themed(chart.layout, frame.clientWidth), { displayModeBar: false, showTips: false });
    if (first)
      plot.on("plotly_click", ({ points }) => points[0].customdata != null && togglePick(rows[points[0].customdata]));
  }

  for (const control of controls) control.addEventListener("change", draw);
  charts.push({ frame, draw });
}

function menu(label, options, chosen) {
  const items = options.map((text, at) => element("option", { selected: at === chosen && "" }, text));
  return element("select", { "aria-label": label }, items);
}
