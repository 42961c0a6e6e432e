// Charts of the ranking score against each other score that the sweep weighs, with the Pareto front.

/** Error bars for the intervals of the score with the suffix `k`. */
function errorBars(shown, k) {
  const reach = (end) => shown.map((row) => Math.abs((row[`${end}_${k}`] ?? row[`mean_${k}`]) - row[`mean_${k}`]));
  return { array: reach("high"), arrayminus: reach("low"), color: themeColour("soft"), thickness: 1, width: 0 };
}

/** A dashed line across the chart at each bound that `require` sets on a score. `axis` is "x" or "y". */
function boundLines(score, axis) {
  const across = axis === "x" ? "y" : "x";
  return score.bounds.map((bound) => ({
    type: "line",
    [`${axis}0`]: bound,
    [`${axis}1`]: bound,
    [`${across}ref`]: "paper",
    [`${across}0`]: 0,
    [`${across}1`]: 1,
    line: { color: themeColour("ink"), width: 1, dash: "dash" },
  }));
}

function frontChart(score) {
  const xOf = (row) => row[`mean_${score.k}`];
  const all = state.rows.filter((row) => xOf(row) != null);
  const shown = downsample(all);
  const front = all.filter((row) => row.front);
  const rings = { symbol: "circle-open", size: 16, color: themeColour("ink"), line: { width: 1.5 } };
  const frontTrace = {
    ...scatterTrace(front, xOf, (row) => clampScore(row.mean), rings),
    name: "Pareto front",
    error_x: errorBars(front, score.k),
    error_y: errorBars(front, rankingScore.k),
  };
  const shapes = [...boundLines(score, "x"), ...boundLines(rankingScore, "y")];
  const notes = [
    front.length ? ` A ring marks the Pareto front${isSearch ? " of the finalists" : ""}, with 95% intervals.` : "",
    shapes.length ? " A dashed line is a limit that you set with require." : "",
    filledInNote(shown),
    sampleNote(shown, all),
    offScaleNote(shown),
  ];
  const least = all.reduce((low, row) => Math.min(low, xOf(row)), Infinity);
  const isWide = least > 0 && all.some((row) => xOf(row) > 30 * least);
  const scale = isWide ? { type: "log", dtick: "D2", minorloglabels: "complete" } : { type: "linear" };
  const xaxis = { ...scoreTickFormat(score.percent), title: { text: chartLabel(score.column, 40) } };
  const yaxis = { ...scoreAxis(all), range: undefined }; // zooming in on the leaders would hide the front
  return {
    title: `${metric.title} against ${score.column}`,
    caption: `A dot is a configuration, placed at its two mean scores.${notes.join("")}`,
    traces: [frontTrace, ...meanScoreTraces(shown, all, xOf)],
    layout: { xaxis: { ...xaxis, ...scale }, yaxis, shapes },
  };
}

function addFrontCharts() {
  const weighed = data.scores.filter((score) => score.weighed);
  for (const score of weighed) {
    addChart("fronts", `front-${score.column}`, () => frontChart(score), { wide: weighed.length === 1 });
  }
}
