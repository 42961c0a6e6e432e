// Charts of the score against one hyperparameter, and against a pair of hyperparameters.

const MAX_SINGLE_CHARTS = 6; // with more hyperparameters than this, the last chart gets a dropdown

/** The hyperparameters that vary in this sweep, most important first. */
const variedParams = data.byImportance.map((name) => hyperparameters.find((param) => param.name === name));

function hyperparameterDropdown(label, selectedIndex) {
  const names = variedParams.map((param) => param.name);
  return dropdown(label, names, selectedIndex);
}

/** The best row of each group. `ranked` must be sorted best first. */
function bestPerGroup(ranked, groupOf) {
  const best = new Map();
  for (const row of ranked) {
    if (!best.has(groupOf(row))) best.set(groupOf(row), row);
  }
  return [...best.values()];
}

/** A row's position on a hyperparameter's axis, with jitter so that rows with the same value overlap less. */
function jitteredPosition(param, row) {
  if (param.continuous || variedParams.length === 1) return positionOf(param, row);
  const shareOfGap = Math.min(0.55, (0.1 * rows.length) / param.values.length); // more rows get more room
  const jitterWidth = shareOfGap / Math.max(1.5, param.values.length - 1);
  const offset = ((row.index * 0.618 + 0.5) % 1) - 0.5; // steps of the golden ratio keep consecutive rows apart
  return positionOf(param, row) + jitterWidth * offset;
}

/** A small marker for every run of the given rows. */
function allRunsTrace(param, shown) {
  return {
    mode: "markers",
    x: shown.flatMap((row) => row.runs.map(() => jitteredPosition(param, row))),
    y: clampedRunScores(shown),
    hoverinfo: "skip",
    marker: { color: themeColour("faint"), size: 3, opacity: 0.7 },
  };
}

/** A line through the best row at each value of a numeric hyperparameter. */
function bestPerValueTrace(param, ranked) {
  const level = (row) => levelOf(param, row);
  const numeric = ranked.filter((row) => numberOf(param, row) != null);
  const best = bestPerGroup(numeric, level).sort((a, b) => level(a) - level(b));
  return {
    mode: "lines",
    x: best.map((row) => jitteredPosition(param, row)),
    y: best.map((row) => clampScore(row.mean)),
    hoverinfo: "skip",
    line: { color: themeColour("faint"), width: 1.5 },
  };
}

/** What a search's model expects at each value: a line in a band on a numeric axis, and otherwise error bars. */
function modelTraces({ model, numbers }) {
  const color = themeColour("accent");
  const [mean, low, high] = [model.mean, model.low, model.high].map((scores) => scores.map(clampScore));
  const belief = { name: "the search's model", x: model.place, y: mean, hoverinfo: "skip" };
  if (!numbers) {
    const reach = (ends) => ends.map((end, index) => Math.abs(end - mean[index]));
    const bars = { array: reach(high), arrayminus: reach(low), color, thickness: 2, width: 10 };
    const marker = { symbol: "line-ew", size: 30, line: { color, width: 2 } };
    return [{ ...belief, mode: "markers", marker, error_y: bars }];
  }
  const outline = { x: [...model.place, ...model.place.toReversed()], y: [...high, ...low.toReversed()] };
  const band = { ...outline, mode: "none", fill: "toself", fillcolor: color, opacity: 0.15, hoverinfo: "skip" };
  return [band, { ...belief, mode: "lines", line: { color, width: 2 } }];
}

function hyperparameterChart(param) {
  const all = rowsForEffects();
  const shown = downsample(all);
  const traces = [];
  let caption = "A dot is a configuration's mean";
  const runCount = shown.reduce((sum, row) => sum + row.n, 0);
  if (runCount <= MAX_POINTS && shown.some((row) => row.n > 1)) {
    traces.push(allRunsTrace(param, shown));
    caption += ", and a small dot is one run";
  }
  if (param.model) {
    traces.unshift(...modelTraces(param));
    caption += ". The line is the score that the search expects, with its 95% interval";
    if (variedParams.length > 1) caption += ". It assumes the winner's values for the other keys";
  } else if (param.numbers && !param.continuous) {
    traces.push(bestPerValueTrace(param, all));
    caption += ". The line joins the best configuration at each value";
  }
  traces.push(...meanScoreTraces(shown, all, (row) => jitteredPosition(param, row)));
  return {
    title: `By ${param.name}`,
    fullTitle: `${metric.title} by ${param.name}`,
    caption: `${caption}.${filledInNote(shown)}${sampleNote(shown, all)}${scaleNote(shown)}`,
    traces,
    layout: { xaxis: hyperparameterAxis(param), yaxis: scoreAxis(all) },
  };
}

/** A colour scale from the worst mean to the best. When zoomed in, all rows but the leaders get the worst colour. */
function scoreColourAxis(ranked) {
  const means = (state.zoomed ? leadersOf(ranked) : ranked).map((row) => clampScore(row.mean));
  const [cmin, cmax] = [means[0], means.at(-1)].sort((a, b) => a - b);
  const title = { text: chartLabel(metric.title, 30), side: "right", font: { size: 12 } };
  const colorbar = { title, thickness: 10, outlinewidth: 0, tickformat: scoreTickFormat().tickformat };
  return { colorscale: "Viridis", reversescale: metric.sign < 0, cmin, cmax, colorbar };
}

/** `best` has one row for each cell that is filled. The cells show their scores as text if there is room. */
function heatmapTrace(xParam, yParam, best, width) {
  const grid = (fill) => yParam.values.map(() => xParam.values.map(() => fill));
  const [z, hovertext, customdata, text] = [grid(null), grid(null), grid(null), grid("")];
  const cellWidth = (width - 150) / xParam.values.length; // the y axis and the colour bar take about 150 pixels
  const digits = metric.percent ? 3 : 4;
  const textFits = cellWidth > 44 && yParam.values.length <= 10;
  for (const row of best) {
    const x = levelOf(xParam, row);
    const y = levelOf(yParam, row);
    const label = isOffScale(row.mean) ? row.mean.toExponential(0) : formatScore(row.mean, metric.percent, digits);
    z[y][x] = row.mean;
    hovertext[y][x] = rowTooltip(row);
    customdata[y][x] = row.index;
    text[y][x] = `${textFits ? label : ""}${isFilledIn(row) ? "†" : ""}`;
  }
  const labels = { text, texttemplate: "%{text}", textfont: { size: 12 } };
  const cells = { x: xParam.places, y: yParam.places, z, hovertext, customdata, xgap: 2, ygap: 2, hoverongaps: false };
  return { type: "heatmap", coloraxis: "coloraxis", ...cells, ...labels };
}

function pairScatterTrace(xParam, yParam, shown) {
  const xOf = (row) => jitteredPosition(xParam, row);
  const yOf = (row) => jitteredPosition(yParam, row);
  return scatterTrace(shown, xOf, yOf, {
    color: shown.map((row) => row.mean),
    coloraxis: "coloraxis",
    symbol: shown.map((row) => (isFilledIn(row) ? "x" : "circle")),
    size: shown.length > 200 ? 6 : 10,
    line: { color: themeColour("faint"), width: 0.5 },
  });
}

/** A heatmap if the two hyperparameters form a small grid, and otherwise a scatter plot coloured by score. */
function pairChart(xParam, yParam, width) {
  const all = rowsForEffects();
  const titles = {
    title: "By two keys:", // two dropdowns follow
    fullTitle: `${metric.title} by ${xParam.name} and ${yParam.name}`,
  };
  const axes = { xaxis: hyperparameterAxis(xParam), yaxis: hyperparameterAxis(yParam) };
  const colourNote = state.zoomed ? " Only the best scores differ in colour." : offScaleNote(all, "share a colour");
  const isSmallGrid = !xParam.sampled && !yParam.sampled && xParam.values.length * yParam.values.length <= MAX_POINTS;
  if (isSmallGrid) {
    const best = bestPerGroup(all, (row) => `${levelOf(xParam, row)} ${levelOf(yParam, row)}`);
    const daggerNote = filledInNote(best, "A †");
    return {
      ...titles,
      caption: `A cell is the best mean ${metric.title} with these two values.${daggerNote}${colourNote}`,
      traces: [heatmapTrace(xParam, yParam, best, width)],
      layout: { ...axes, coloraxis: scoreColourAxis(best) },
    };
  }
  const shown = downsample(all).toReversed(); // the best is drawn last, on top
  const notes = [filledInNote(shown), sampleNote(shown, all), colourNote];
  return {
    ...titles,
    caption: `A dot is a configuration, coloured by its mean ${metric.title}.${notes.join("")}`,
    traces: [pairScatterTrace(xParam, yParam, shown)],
    layout: { ...axes, coloraxis: scoreColourAxis(all) },
  };
}

function addHyperparameterCharts() {
  const needsDropdown = variedParams.length > MAX_SINGLE_CHARTS;
  const withOwnChart = needsDropdown ? variedParams.slice(0, MAX_SINGLE_CHARTS - 1) : variedParams;
  for (const param of withOwnChart) {
    addChart("effects", `by-${param.name}`, () => hyperparameterChart(param), { wide: withOwnChart.length === 1 });
  }
  if (needsDropdown) {
    const select = hyperparameterDropdown("Key", withOwnChart.length);
    const build = () => ({ ...hyperparameterChart(variedParams[select.selectedIndex]), title: "By" });
    addChart("effects", "by-key", build, { controls: [select] });
  }
}

function addPairChart({ wide }) {
  const xSelect = hyperparameterDropdown("Key across", 0);
  const ySelect = hyperparameterDropdown("Key up", 1);
  const build = (width) => pairChart(variedParams[xSelect.selectedIndex], variedParams[ySelect.selectedIndex], width);
  addChart("effects", "two-keys", build, { controls: [xSelect, ySelect], wide });
}
