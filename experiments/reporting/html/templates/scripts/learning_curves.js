// The learning curves of the picked rows.

const MAX_SEED_CURVES = 30; // for each row

const keptPoints = new Set(data.curves?.kept);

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

/** A ring on each of a row's curves, at the point that gave that run its scores. */
function keptEpochsTrace(row, curves, measure, color) {
  const pointsOf = ({ start, end }) => Array.from({ length: end - start }, (_, offset) => start + offset);
  const kept = curves.flatMap(pointsOf).filter((point) => keptPoints.has(point));
  const pointTooltip = (point) => `${row.label}, kept epoch: ${formatScore(measure.values[point], measure.percent)}`;
  return {
    uid: `kept-${row.index}`,
    mode: "markers",
    x: kept.map((point) => data.curves.steps[point]),
    y: kept.map((point) => measure.values[point]),
    hovertext: kept.map(pointTooltip),
    marker: { symbol: "circle-open", size: 8, color, line: { width: 1.5 } },
  };
}

/** The axis is logarithmic if the values are positive, are not percentages, and differ by more than a factor of 30. */
function measureAxis(measure, traces) {
  const values = traces.flatMap((trace) => trace.y).filter((value) => value != null);
  const ratio = Math.min(...values) > 0 ? Math.max(...values) / Math.min(...values) : 1;
  const axis = { ...scoreTickFormat(measure.percent), title: { text: chartLabel(measure.title, 30) } };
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
  const keptTraces = [];
  const notes = new Set();
  for (const [row, colourIndex] of currentPicks()) {
    const [mean, ...seeds] = row.curves; // a row with one seed has only that seed's curve, which is also its mean
    if (!mean) notes.add(`${row.label} has no curve on this page.`);
    if (seeds.length > MAX_SEED_CURVES) notes.add(`Each configuration shows its first ${MAX_SEED_CURVES} runs.`);
    const color = pickColour(colourIndex);
    const thin = { line: { color, width: 1 }, opacity: 0.25 };
    const thick = { ...legendEntry(row), line: { color, width: 2.5 } };
    seedTraces.push(curvesTrace(row, seeds.slice(0, MAX_SEED_CURVES), measure, thin));
    meanTraces.push(curvesTrace(row, mean ? [mean] : [], measure, thick));
    const kept = keptEpochsTrace(row, row.curves.slice(0, MAX_SEED_CURVES + 1), measure, color);
    if (kept.x.length) keptTraces.push(kept);
  }
  if (keptTraces.length) {
    notes.add(`A ring marks the epoch that a run kept: the one with ${data.curves.keptRule}.`);
    notes.add("The ranking averages the rings, so its score can be better than any point of the thick line.");
  }
  const stopped = data.curves.stoppedSteps.length ? [stoppedCurvesTrace(measure)] : [];
  if (stopped.length) notes.add("The runs that the search stopped early are grey.");
  return {
    title: "Curves of", // a dropdown of measures follows
    fullTitle: `Learning curves of ${measure.title}`,
    caption: ["A thin line is one run, and a thick line is the mean of a configuration's runs.", ...notes].join(" "),
    traces: [...stopped, ...seedTraces, ...meanTraces.toReversed(), ...keptTraces], // the best is drawn last, on top
    layout: {
      xaxis: { title: { text: escapeHtml(data.curves.axis) } },
      yaxis: measureAxis(measure, [...stopped, ...meanTraces]),
    },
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
