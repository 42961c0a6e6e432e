// What all Plotly charts share: tooltips, colours, sampling, axes, and the figure element around each chart.

const MAX_POINTS = 600; // more points would be slow to draw, and would overlap
const BEST_ALWAYS_DRAWN = 30;

/** Each chart's figure element, with the function that draws it. */
const charts = [];

/** Plotly reads HTML tags in its text, so every string that comes from a user must be escaped. */
const escapeHtml = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Shortens a text in the middle, because names often differ only at the end. */
function truncate(text, maxLength) {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength / 2)}…${text.slice(1 - maxLength / 2)}`;
}

const chartLabel = (text, maxLength) => escapeHtml(truncate(text, maxLength));

function tooltip(...lines) {
  const labels = lines.filter(Boolean).map((line) => chartLabel(line, 60));
  return labels.join("<br>");
}

function rowTooltip(row) {
  const interval = row.low == null ? "" : ` (${formatScore(row.low)} to ${formatScore(row.high)})`;
  const settings = hyperparameters.map((param) => `${param.name} = ${valueOf(param, row)}`);
  return tooltip(`${row.label}: ${formatScore(row.mean)}${interval}`, ...settings, row.diagnosis);
}

/** Names a row's trace. Plotly's legend appears only in a downloaded PNG. */
const legendEntry = (row) => ({ name: escapeHtml(`${row.label} ${row.name}`), legendrank: row.index });

const colourCache = new Map();

/** The value of one of theme.css's colour variables in the current theme. Plotly cannot read CSS variables. */
function themeColour(name) {
  const cacheKey = `${currentTheme()} ${name}`;
  if (!colourCache.has(cacheKey)) {
    const probe = document.body.appendChild(element("i", { style: `color: var(--${name})` }));
    colourCache.set(cacheKey, getComputedStyle(probe).color);
    probe.remove();
  }
  return colourCache.get(cacheKey);
}

const pickColour = (colourIndex) => themeColour(`pick-${colourIndex}`);

/** At most `limit` rows: the best ones, and then an evenly spaced sample of the rest. */
function downsample(ranked, limit = MAX_POINTS) {
  if (ranked.length <= limit) return ranked;
  const rest = ranked.slice(BEST_ALWAYS_DRAWN);
  const sampleSize = limit - BEST_ALWAYS_DRAWN;
  const stride = rest.length / sampleSize;
  const sample = Array.from({ length: sampleSize }, (_, index) => rest[Math.floor(index * stride)]);
  return [...ranked.slice(0, BEST_ALWAYS_DRAWN), ...sample];
}

// A note is a sentence for the end of a caption. It starts with a space, or is empty if it does not apply.

function sampleNote(shown, all) {
  if (shown.length === all.length) return "";
  return ` ${shown.length.toLocaleString("en")} of ${all.length.toLocaleString("en")} are drawn: the best, and a sample.`;
}

function offScaleNote(shown, treatment = "are drawn there") {
  const anyOffScale = shown.some((row) => row.runs.map(scoreOf).some(isOffScale));
  return anyOffScale ? ` Scores worse than ${formatScore(metric.edge)} ${treatment}.` : "";
}

const scaleNote = (shown) =>
  state.zoomed ? " Zoomed in: what lies behind the leaders is off the scale." : offScaleNote(shown);

/** The score of every run of the given rows, clamped to the axis. */
const clampedRunScores = (shown) => shown.flatMap((row) => row.runs.map(scoreOf)).map(clampScore);

/** An axis range with some padding around the values. Without values it is undefined, and Plotly chooses. */
function paddedRange(values) {
  const known = values.filter((value) => value != null);
  if (!known.length) return undefined;
  const low = known.reduce((a, b) => Math.min(a, b));
  const high = known.reduce((a, b) => Math.max(a, b));
  const padding = 0.08 * (high - low || Math.abs(high) || 1);
  return [low - padding, high + padding];
}

const scoreTickFormat = (percent = metric.percent) => ({ tickformat: percent ? ".2~%" : "", exponentformat: "e" });

/** The axis of the ranking score. When zoomed in, it spans only the runs of the leaders. */
function scoreAxis(ranked) {
  const range = state.zoomed ? paddedRange(clampedRunScores(leadersOf(ranked))) : undefined;
  return { ...scoreTickFormat(), range, title: { text: chartLabel(metric.title, 30) } };
}

/** Where an axis starts. That is below 0 if a numeric axis has a tick for a missing value, such as null. */
const axisStart = (ticks) => Math.min(0, ticks[0]?.[0] ?? 0);

function hyperparameterAxis(param) {
  const padding = param.continuous ? 0.05 : 0.5 / Math.max(1, param.values.length - 1);
  return {
    title: { text: chartLabel(param.name, 40) },
    range: [axisStart(param.ticks) - padding, 1 + padding],
    tickvals: param.ticks.map(([position]) => position),
    ticktext: param.ticks.map(([, label]) => chartLabel(label, 18)),
    showgrid: param.continuous,
  };
}

const markerSymbol = (score) => (isOffScale(score) ? "diamond-open" : "circle");

/** A scatter trace with a marker for each row. `customdata` tells the click handler which row was clicked. */
function scatterTrace(shown, xOf, yOf, marker) {
  return {
    mode: "markers",
    x: shown.map(xOf),
    y: shown.map(yOf),
    customdata: shown.map((row) => row.index),
    hovertext: shown.map(rowTooltip),
    marker: { line: { width: 0 }, ...marker },
  };
}

/** Two traces of mean scores: grey markers for `shown`, and over them coloured markers for the picks among `all`. */
function meanScoreTraces(shown, all, xOf, symbolOf = (row) => markerSymbol(row.mean)) {
  const yOf = (row) => clampScore(row.mean);
  const trace = (subset, marker) => scatterTrace(subset, xOf, yOf, { symbol: subset.map(symbolOf), ...marker });
  const picks = [...picksAmong(all)].reverse(); // the best is drawn last, on top
  const pickedRows = picks.map(([row]) => row);
  const pickedColours = picks.map(([, colourIndex]) => pickColour(colourIndex));
  return [
    trace(shown, { color: themeColour("soft"), size: shown.length > 200 ? 4 : 7, opacity: 0.65 }),
    trace(pickedRows, { color: pickedColours, size: 10 }),
  ];
}

/** A chart's own Plotly layout, on top of the defaults for the current theme. */
function themedLayout(layout, width) {
  const axis = (overrides = {}) => ({
    gridcolor: themeColour("line"),
    zeroline: false,
    ticks: "",
    automargin: true,
    ticklabelstandoff: 4,
    ...overrides,
    title: { standoff: 8, font: { size: 12 }, ...overrides.title },
  });
  const [ink, paper] = [themeColour("ink"), themeColour("paper")];
  const isTouchScreen = matchMedia("(pointer: coarse)").matches;
  return {
    width,
    height: state.printing ? 220 : 280,
    margin: { l: 8, r: 8, t: 8, b: 8 },
    font: { family: "system-ui, sans-serif", size: 12, color: themeColour("soft") },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    hovermode: "closest",
    hoverlabel: { bgcolor: ink, bordercolor: ink, font: { color: paper }, align: "left" },
    dragmode: isTouchScreen ? false : "zoom", // on a touch screen, dragging must scroll the page
    showlegend: false,
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  };
}

/** On the page, a chart's title and legend are HTML outside the plot. The PNG needs them inside. */
async function downloadChart(plot, name, title) {
  const layout = { ...plot.layout, showlegend: true, title: { text: escapeHtml(title) }, margin: { t: 50, r: 20 } };
  const figure = structuredClone({ data: plot.data, layout });
  download(`${name}.png`, await Plotly.toImage(figure, { format: "png", width: 1000, height: 520, scale: 2 }));
}

function pickClickedRow({ points }) {
  const index = points[0].customdata;
  if (index != null) togglePick(rows[index]);
}

/**
 * Adds an empty chart to the element with the id `parentId`.
 * At every redraw, `build(width)` must give the chart's `{ title, caption, traces, layout }`.
 * `controls` are dropdowns that follow the title. Changing one redraws the chart.
 */
function addChart(parentId, name, build, { controls = [], wide = false } = {}) {
  const heading = element("span");
  const plot = element("div", { class: "plot", role: "img" });
  const caption = element("figcaption");
  const downloadButton = element("button", { "aria-label": `Download the chart ${name}` }, "PNG");
  const figure = element("figure", { class: wide ? "chart wide" : "chart", "data-name": name });
  figure.append(element("h4", {}, heading, controls, downloadButton), plot, caption);
  byId(parentId).append(figure);

  function draw() {
    const chart = build(figure.clientWidth);
    heading.textContent = chart.title;
    caption.textContent = chart.caption;
    plot.ariaLabel = `${chart.title}. ${chart.caption}`;
    downloadButton.onclick = () => {
      const choices = controls.map((control) => control.selectedOptions[0].text);
      downloadChart(plot, name, [chart.title, ...choices].join(" "));
    };

    const isFirstDraw = !plot.data;
    const traces = chart.traces.map((trace) => ({ hoverinfo: "text", showlegend: "name" in trace, ...trace }));
    const layout = themedLayout(chart.layout, figure.clientWidth);
    Plotly.react(plot, traces, layout, { displayModeBar: false, showTips: false });
    if (isFirstDraw) plot.on("plotly_click", pickClickedRow); // Plotly adds `on` at the first draw
  }

  for (const control of controls) control.addEventListener("change", draw);
  charts.push({ figure, draw });
}

function dropdown(label, texts, selectedIndex) {
  const options = texts.map((text, index) =>
    element("option", { selected: index === selectedIndex ? "" : null }, text),
  );
  return element("select", { "aria-label": label }, options);
}
