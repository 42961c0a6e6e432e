// Strip plots of the runs' scores: of the best configurations at the top of the page, and of the picked rows.

const MAX_DRAWN_RUNS = MAX_POINTS / 4; // for each row
const MAX_LEADING_ROWS = 6;

const runSymbol = (run) => (run.status === "diverged" ? "x" : markerSymbol(scoreOf(run)));

/** A marker for each run of a row. The markers are spread evenly from y - 0.15 to y + 0.15, to overlap less. */
function runsTrace(row, color, y) {
  const runs = row.runs.slice(0, MAX_DRAWN_RUNS);
  const scores = runs.map(scoreOf);
  const runTooltip = (run) =>
    tooltip(`${row.label}, ${runName(run)}: ${formatScore(scoreOf(run))}`, run.diagnosis ?? run.status);
  return {
    mode: "markers",
    x: scores.map(clampScore),
    y: runs.map((_, index) => y + 0.3 * ((index + 0.5) / runs.length - 0.5)),
    hovertext: runs.map(runTooltip),
    marker: { color, size: 7, opacity: 0.7, symbol: runs.map(runSymbol) },
  };
}

/** A row's mean, with its confidence interval as an error bar. */
function intervalTrace(row, y) {
  const fitsOnAxis = row.low != null && !isOffScale(row.low) && !isOffScale(row.high);
  const errorBar = { array: [row.high - row.mean], arrayminus: [row.mean - row.low], visible: fitsOnAxis };
  return {
    mode: "markers",
    x: [clampScore(row.mean)],
    y: [y],
    hovertext: [rowTooltip(row)],
    marker: { symbol: "line-ns", size: 16, line: { color: themeColour("ink"), width: 2 } },
    error_x: { ...errorBar, color: themeColour("ink"), thickness: 1.2, width: 0 },
  };
}

/** A row's name stands above its strip, where it has the chart's whole width. */
function stripLabel(row, y, width) {
  const text = chartLabel(`${row.label} ${row.name}`, 2 * Math.floor(width / CHARACTER_WIDTH / 2));
  const place = { xref: "paper", x: 0, xanchor: "left", y: y - 0.42 };
  return { ...place, text, showarrow: false, bgcolor: themeColour("paper"), font: { color: themeColour("ink") } };
}

/** `colours` is a map from each row that gets a strip to its colour. */
function stripChart(title, colours, width, note = "") {
  const shown = [...colours.keys()];
  const notes = [
    shown.some((row) => row.low != null) ? " A bar is the mean of the runs, and a line is its 95% interval." : "",
    note,
    shown.some(isFilledIn) ? " A cross is a run that diverged, drawn at its filled-in score." : "",
    shown.some((row) => row.runs.length > MAX_DRAWN_RUNS) ? ` Each row shows its first ${MAX_DRAWN_RUNS} runs.` : "",
    offScaleNote(shown),
  ];
  const axisTitle = `${chartLabel(metric.title, 30)} (${metric.sign > 0 ? "higher" : "lower"} is better)`;
  return {
    title,
    caption: `A dot is one run.${notes.join("")}`,
    traces: shown.flatMap((row, y) => [runsTrace(row, colours.get(row), y), intervalTrace(row, y)]),
    layout: {
      height: 60 + 46 * Math.max(1, shown.length),
      xaxis: { ...scoreTickFormat(), title: { text: axisTitle } },
      yaxis: {
        range: [Math.max(1, shown.length) - 0.6, -0.7], // reversed, so that the best row is at the top
        tickvals: [...shown.keys()], // their grid lines lead from each name to its dots
        showticklabels: false,
        fixedrange: true,
      },
      annotations: shown.map((row, y) => stripLabel(row, y, width)),
    },
  };
}

function runScoresChart(width) {
  const colours = new Map([...currentPicks()].map(([row, colourIndex]) => [row, pickColour(colourIndex)]));
  return stripChart(`Each run's ${metric.title}`, colours, width);
}

function leadersChart(width) {
  const best = rows.slice(0, Math.min(MAX_LEADING_ROWS, data.ranked));
  const shown = best.filter((row) => row === rows[0] || !isOffScale(row.mean));
  const colours = new Map(shown.map((row) => [row, themeColour(row.could_be_best ? "pick-0" : "soft")]));
  const whole = pluralize(data.ranked, isSearch ? "finalist" : "configuration");
  const title = shown.length < data.ranked ? `The best ${shown.length} of ${whole}` : `Each run's ${metric.title}`;
  const isMixed = new Set(colours.values()).size > 1;
  return stripChart(title, colours, width, isMixed ? " Blue marks a configuration that could be the best." : "");
}
