// The figure element around each Plotly chart: its heading, its buttons, its legend and its caption.

/** Each chart's figure element, with the function that draws it. */
const charts = [];

function pickClickedRow({ points }) {
  const index = points[0].customdata;
  if (index != null) togglePick(rows[index]);
}

/** After a tap, a browser also sends mouse events, which Plotly would take for a second click. */
function suppressMouseEvents(event) {
  if (event.cancelable) event.preventDefault();
}

const swatch = (colour) => element("i", { style: `background: ${colour}` });

/** On paper each chart has a legend of its own, since the shared one may be on another sheet. */
function printedLegend(traces) {
  const rank = (trace) => trace.legendrank ?? rows.length;
  const named = traces.filter((trace) => trace.showlegend).sort((a, b) => rank(a) - rank(b));
  const colourOf = ({ line, marker }) => line?.color ?? marker.color ?? marker.line.color;
  return named.map((trace) => element("span", {}, swatch(colourOf(trace)), unescapeHtml(trace.name)));
}

/**
 * Adds an empty chart to the element with the id `parentId`.
 * At every redraw, `build(width)` must give the chart's `{ title, caption, traces, layout }`.
 * It may add a `fullTitle` for a saved file, if `title` is not clear without the page around it.
 * `controls` are dropdowns that follow the title. Changing one redraws the chart.
 */
function addChart(parentId, name, build, { controls = [], wide = false } = {}) {
  const heading = element("span");
  const plot = element("div", { class: "plot", role: "img" });
  const legend = element("p", { class: "legend" });
  const caption = element("figcaption");
  const buttons = element("span", { class: "save" }, saveButtons(name, build));
  const figure = element("figure", { class: wide ? "chart wide" : "chart", "data-name": name });
  figure.append(element("h4", {}, heading, controls, buttons), plot, legend, caption);
  plot.addEventListener("touchend", suppressMouseEvents, { capture: true });
  byId(parentId).append(figure);

  function draw() {
    const chart = build(figure.clientWidth);
    const { data: traces, layout } = plotlyFigure(chart, figure.clientWidth);
    heading.textContent = chart.title;
    caption.textContent = chart.caption;
    legend.replaceChildren(...(state.printing ? printedLegend(traces) : []));
    plot.ariaLabel = `${chart.fullTitle ?? chart.title}. ${chart.caption}`;

    const isFirstDraw = !plot.data;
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
