// The section "Picked rows": its legend, its table of runs, and its charts of scores and learning curves.

const MAX_SEED_CURVES = 30; // for each row
const MAX_DRAWN_RUNS = MAX_POINTS / 4; // for each row
const MAX_LISTED_RUNS = 400; // for all rows together

const runName = (run) => (data.replicate ? `${data.replicate} ${run.seed}` : "a run");

function renderLegend() {
  const entries = [...visiblePicks()].map(([row, colourIndex]) => {
    const swatch = element("i", { style: `--pick: var(--pick-${colourIndex})` });
    return element("span", {}, swatch, element("b", {}, row.label), ` ${row.name}`);
  });
  const clearButton = element("button", { onclick: () => setPicks(new Map()) }, "Clear");
  const bestButton = element("button", { onclick: () => setPicks(null) }, "Pick the best");
  const content = entries.length ? [...entries, clearButton] : ["No row is picked.", bestButton];
  byId("legend").replaceChildren(...content);
}

function textRow(cellTag, texts) {
  const cells = texts.map((text) => element(cellTag, {}, text));
  return element("tr", {}, cells);
}

function renderRunsTable() {
  const otherFields = ["status", "diagnosis", "evidence"].filter((field) => data.runs[field]?.some(Boolean));
  const headings = ["row", data.replicate ?? "", ...data.scores.map((score) => score.name), ...otherFields];
  const cellTexts = (row, run) => [
    row.label,
    run.seed,
    ...data.scores.map(({ k, percent }) => (run.status === "diverged" ? "–" : formatScore(run[`score_${k}`], percent))),
    ...otherFields.map((field) => run[field]),
  ];
  const all = [...visiblePicks().keys()].flatMap((row) => row.runs.map((run) => cellTexts(row, run)));
  const listed = all.slice(0, MAX_LISTED_RUNS);
  if (listed.length < all.length) listed.push([`and ${pluralize(all.length - listed.length, "more run")}`]);
  byId("runs").tHead.replaceChildren(textRow("th", headings));
  byId("runs").tBodies[0].replaceChildren(...listed.map((texts) => textRow("td", texts)));
}

/** A marker for each run of a row. The markers are spread evenly from y - 0.25 to y + 0.25, to overlap less. */
function runsTrace(row, colourIndex, y) {
  const runs = row.runs.slice(0, MAX_DRAWN_RUNS);
  const scores = runs.map(scoreOf);
  const runTooltip = (run) =>
    tooltip(`${row.label}, ${runName(run)}: ${formatScore(scoreOf(run))}`, run.diagnosis ?? run.status);
  return {
    ...legendEntry(row),
    mode: "markers",
    x: scores.map(clampScore),
    y: runs.map((_, index) => y + 0.5 * ((index + 0.5) / runs.length - 0.5)),
    hovertext: runs.map(runTooltip),
    marker: { color: pickColour(colourIndex), size: 7, opacity: 0.7, symbol: scores.map(markerSymbol) },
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

/** A strip plot of the runs' scores, with a strip for each picked row. */
function runScoresChart() {
  const picks = visiblePicks();
  const picked = [...picks.keys()];
  const anyDiverged = picked.some((row) => row.runs.some((run) => run.status === "diverged"));
  const anyLeftOut = picked.some((row) => row.runs.length > MAX_DRAWN_RUNS);
  const notes = [
    anyDiverged ? " A run that diverged is drawn at the score that it counts as." : "",
    anyLeftOut ? ` The first ${MAX_DRAWN_RUNS} runs are drawn.` : "",
    offScaleNote(picked),
  ];
  return {
    title: `Each run's ${metric.title}`,
    caption: `A dot is a run. The bar is their mean, and the line is its interval.${notes.join("")}`,
    traces: picked.flatMap((row, y) => [runsTrace(row, picks.get(row), y), intervalTrace(row, y)]),
    layout: {
      height: 50 + 34 * Math.max(2, picked.length),
      xaxis: scoreTickFormat(),
      yaxis: {
        range: [picked.length - 0.5, -0.5], // reversed, so that the best row is at the top
        tickvals: [...picked.keys()],
        ticktext: picked.map((row) => row.label),
        showgrid: false,
        fixedrange: true,
      },
    },
  };
}

/** One trace that draws `measure` along several of a row's curves. */
function curvesTrace(row, curves, measure, style) {
  const trace = { mode: "lines", x: [], y: [], hovertext: [], ...style };
  for (const { seed, start, end } of curves) {
    const label = `${row.label}, ${seed == null ? "mean" : `seed ${seed}`}`;
    const steps = data.curves.steps.slice(start, end);
    const values = measure.values.slice(start, end);
    const pointTooltip = (value, index) =>
      tooltip(`${label}: ${formatScore(value, measure.percent)}`, `${data.curves.axis}: ${steps[index]}`);
    trace.x.push(...steps, null); // Plotly breaks the line at a null
    trace.y.push(...values, null);
    trace.hovertext.push(...values.map(pointTooltip), "");
    const isSinglePoint = values.filter((value) => value != null).length === 1;
    if (isSinglePoint) trace.mode = "lines+markers"; // a line through one point would be invisible
  }
  return trace;
}

/** The axis is logarithmic if the values are positive, are not percentages, and differ by more than a factor of 30. */
function measureAxis(measure, traces) {
  const values = traces.flatMap((trace) => trace.y).filter((value) => value != null);
  const ratio = Math.min(...values) > 0 ? Math.max(...values) / Math.min(...values) : 1;
  const axis = scoreTickFormat(measure.percent);
  const isLog = !measure.percent && ratio > 30;
  return isLog ? { ...axis, type: "log", dtick: Math.ceil(Math.log10(ratio) / 6) } : axis;
}

/** The runs that a search stopped. The markers show one that was stopped at its first step. */
const stoppedCurvesTrace = (measure) => ({
  name: "stopped early",
  mode: "lines+markers",
  x: data.curves.stoppedSteps,
  y: measure.stopped,
  line: { color: themeColour("faint"), width: 1 },
  marker: { size: 4 },
  hoverinfo: "skip",
});

function learningCurvesChart(measure) {
  const seedTraces = [];
  const meanTraces = [];
  const notes = new Set();
  for (const [row, colourIndex] of visiblePicks()) {
    const [mean, ...seeds] = row.curves; // a row with one seed has only that seed's curve, which is also its mean
    if (!mean) notes.add(`${row.label} has no curve on this page.`);
    if (seeds.length > MAX_SEED_CURVES) notes.add(`The first ${MAX_SEED_CURVES} seeds are drawn.`);
    const color = pickColour(colourIndex);
    const thin = { line: { color, width: 1 }, opacity: 0.25 };
    const thick = { ...legendEntry(row), line: { color, width: 2.5 } };
    seedTraces.push(curvesTrace(row, seeds.slice(0, MAX_SEED_CURVES), measure, thin));
    meanTraces.push(curvesTrace(row, mean ? [mean] : [], measure, thick));
  }
  const stopped = data.curves.stoppedSteps.length ? [stoppedCurvesTrace(measure)] : [];
  if (stopped.length) notes.add("The runs that the search stopped early are grey.");
  return {
    title: "Curves of", // a dropdown of measures follows
    caption: ["A thin line is a seed, and a thick one their mean.", ...notes].join(" "),
    traces: [...stopped, ...seedTraces, ...meanTraces.toReversed()], // the best is drawn last, on top
    layout: { xaxis: { title: { text: escapeHtml(data.curves.axis) } }, yaxis: measureAxis(measure, [...stopped, ...meanTraces]) },
  };
}

/** Adds up to two charts. They start on the ranking score and the validation loss, if those have curves. */
function addLearningCurvesCharts(measures) {
  const byPreference = new Set([
    ...measures.filter((measure) => measure.ranks),
    ...measures.filter((measure) => measure.name === "val_loss"),
    ...measures,
  ]);
  const initialMeasures = [...byPreference].slice(0, 2);
  const titles = measures.map((measure) => measure.title);
  initialMeasures.forEach((initial, index) => {
    const select = dropdown("Measure", titles, measures.indexOf(initial));
    const build = () => learningCurvesChart(measures[select.selectedIndex]);
    const name = index === 0 ? "curves" : "more-curves";
    addChart("picked", name, build, { controls: [select], wide: initialMeasures.length === 1 });
  });
}
