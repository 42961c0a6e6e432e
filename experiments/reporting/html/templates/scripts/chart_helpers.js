// What all Plotly charts share: tooltips, colours, sampling and axes.

const MAX_POINTS = 600; // more points would be slow to draw, and would overlap
const BEST_ALWAYS_DRAWN = 30;
const CHARACTER_WIDTH = 7; // in pixels, roughly

/** Plotly reads HTML tags in its text, so every string that comes from a user must be escaped. */
const escapeHtml = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const unescapeHtml = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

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
  const settings = singleKeys.map((param) => `${param.name} = ${valueOf(param, row)}`);
  const score = `${formatScore(row.mean)}${isFilledIn(row) ? ", with filled-in scores" : interval}`;
  return tooltip(`${row.label}: ${score}`, ...settings, row.diagnosis);
}

/** Names a row's trace, for the legend of a chart that is saved or printed. */
const legendEntry = (row) => ({ name: chartLabel(`${row.label} ${row.name}`, 90), legendrank: row.index });

const colourCache = new Map();

/** The value of one of theme.css's colour variables in the current theme. Plotly cannot read CSS variables. */
function themeColour(name) {
  const theme = state.saving ? "light" : currentTheme();
  const cacheKey = `${theme} ${name}`;
  if (!colourCache.has(cacheKey)) {
    const probe = document.body.appendChild(element("i", { style: `color-scheme: ${theme}; color: var(--${name})` }));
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
  const share = `${shown.length.toLocaleString("en")} of ${pluralize(all.length, "configuration")}`;
  return ` ${share} are drawn: the best, and a sample of the rest.`;
}

function offScaleNote(shown, treatment = "are drawn at that score") {
  const anyOffScale = shown.some((row) => row.runs.map(scoreOf).some(isOffScale));
  return anyOffScale ? ` Scores worse than ${formatScore(metric.edge)} ${treatment}.` : "";
}

const filledInNote = (shown, mark = "A cross") =>
  shown.some(isFilledIn) ? ` ${mark} marks a mean that includes filled-in scores for runs that diverged.` : "";

const scaleNote = (shown) =>
  state.zoomed ? " The axis is zoomed in, so only the best scores are visible." : offScaleNote(shown);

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

/** The values of zipped keys stand one above another, as they would not fit side by side. */
function tickLabel(param, label, maxLength) {
  const index = param.levels.indexOf(param.values.indexOf(label));
  const lines = param.zipped?.map((key) => valueOf(key, { index })) ?? [label];
  return lines.map((line) => chartLabel(line, maxLength)).join("<br>");
}

function hyperparameterAxis(param) {
  const padding = param.continuous ? 0.05 : 0.5 / Math.max(1, param.values.length - 1);
  return {
    title: { text: chartLabel(param.name, 40) },
    range: [axisStart(param.ticks) - padding, 1 + padding],
    tickvals: param.ticks.map(([position]) => position),
    ticktext: param.ticks.map(([, label]) => tickLabel(param, label, 18)),
    ticklabeloverflow: "allow", // by default Plotly drops a label that reaches the edge
    showgrid: param.continuous,
  };
}

const markerSymbol = (score) => (isOffScale(score) ? "diamond-open" : "circle");
const meanSymbol = (row) => (isFilledIn(row) ? "x" : markerSymbol(row.mean));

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

/** Traces of mean scores: grey markers for `shown`, and over them a coloured marker for each pick among `all`. */
function meanScoreTraces(shown, all, xOf, symbolOf = meanSymbol) {
  const yOf = (row) => clampScore(row.mean);
  const trace = (subset, marker) => scatterTrace(subset, xOf, yOf, { symbol: subset.map(symbolOf), ...marker });
  const grey = trace(shown, { color: themeColour("soft"), size: shown.length > 200 ? 4 : 7, opacity: 0.65 });
  const pickTrace = ([row, colourIndex]) => ({
    ...trace([row], { color: pickColour(colourIndex), size: 10 }),
    ...legendEntry(row),
  });
  const picks = [...picksAmong(all)].reverse(); // the best is drawn last, on top
  return [{ ...grey, uid: "means" }, ...picks.map(pickTrace)];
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

/** What Plotly draws for a chart. A trace is in the legend if it has a name. */
function plotlyFigure({ traces, layout }, width) {
  return {
    data: traces.map((trace) => ({ hoverinfo: "text", showlegend: "name" in trace, ...trace })),
    layout: themedLayout(layout, width),
  };
}
