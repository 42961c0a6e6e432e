// Saves a chart as a file that can stand alone in a paper: on white, with its title, its caption and a legend.

const SAVED_WIDTH = 900;
const SAVED_PLOT_HEIGHT = 400;
const SAVED_LINE_HEIGHT = 19; // of the caption and of the legend
const SAVED_LINE_LENGTH = 125; // characters of the caption

const wrapLines = (text) => text.match(new RegExp(`\\S.{0,${SAVED_LINE_LENGTH}}(?=\\s|$)|\\S+`, "g")) ?? [];

/** `build` is the chart's own, as `addChart` takes it. */
function standaloneFigure(build) {
  const chart = build(SAVED_WIDTH);
  const figure = plotlyFigure(chart, SAVED_WIDTH);
  const caption = wrapLines(chart.caption);
  const header = 58 + SAVED_LINE_HEIGHT * caption.length;
  const legendHeight = SAVED_LINE_HEIGHT * figure.data.filter((trace) => trace.showlegend).length;
  Object.assign(figure.layout, {
    height: header + (chart.layout.height ?? SAVED_PLOT_HEIGHT) + legendHeight,
    margin: { l: 20, r: 20, t: header, b: 20 },
    font: { family: "Helvetica, Arial, sans-serif", size: 13, color: themeColour("ink") },
    showlegend: legendHeight > 0,
    legend: { x: 0, y: 0, yref: "container", yanchor: "bottom", maxheight: legendHeight + 40 },
    title: {
      text: chartLabel(chart.fullTitle ?? chart.title, 90),
      subtitle: { text: caption.map(escapeHtml).join("<br>"), font: { size: 13, color: themeColour("soft") } },
      x: 20 / SAVED_WIDTH,
      y: 1,
      yanchor: "top",
      pad: { t: 14 },
    },
  });
  return figure;
}

/** `format` is "png" or "svg". */
async function saveChart(build, name, format) {
  state.saving = true;
  const figure = standaloneFigure(build);
  state.saving = false;
  const { width, height } = figure.layout;
  const scale = format === "png" ? 2 : 1;
  download(`${name}.${format}`, await Plotly.toImage(figure, { format, width, height, scale }));
}

const saveButtons = (name, build) =>
  ["png", "svg"].map((format) => {
    const attributes = { onclick: () => saveChart(build, name, format), "aria-label": `Download ${name}.${format}` };
    return element("button", attributes, format.toUpperCase());
  });
