// The parallel coordinates chart: an axis for each hyperparameter, an axis for the score, and a line for each row.
//
// An axis is an object with three members:
//   title
//   ticks          pairs of a position and a label
//   position(row)  where the row's line crosses the axis, from 0 at the bottom to 1 at the top

const MAX_PARALLEL_LINES = 300;
const MIN_AXIS_WIDTH = 72; // in pixels. Hyperparameters that do not fit are left out

const parallelParamAxis = (param) => ({
  title: param.name,
  ticks: param.ticks,
  position: (row) => positionOf(param, row),
});

/** The best score is at the top. When zoomed in, rows that are worse than the leaders end just below the axis. */
function parallelScoreAxis(ranked) {
  const spanned = state.zoomed ? leadersOf(ranked) : ranked;
  const best = clampScore(spanned[0]?.mean ?? 1);
  const worst = clampScore(spanned.at(-1)?.mean ?? 0);
  const tickPositions = best === worst ? [1] : [0, 0.25, 0.5, 0.75, 1];
  const scoreLabel = (position) => formatScore(worst + position * (best - worst), metric.percent, 3);
  return {
    title: rankingScore.name,
    ticks: tickPositions.map((position) => [position, scoreLabel(position)]),
    position(row) {
      const score = clampScore(row.mean);
      return score === best ? 1 : Math.max(-0.06, (score - worst) / (best - worst));
    },
  };
}

/** One trace that draws a line for each of the given rows. */
function parallelTrace(shown, axes, style) {
  const gap = {}; // Plotly breaks the line at a point without coordinates
  const pointsOf = (row) => axes.map((axis, x) => ({ row, x, y: axis.position(row) }));
  const points = shown.flatMap((row) => [...pointsOf(row), gap]);
  return {
    mode: "lines",
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    customdata: points.map((point) => point.row?.index),
    hovertext: points.map((point) => point.row && rowTooltip(point.row)),
    ...style,
  };
}

/** Three layers, from back to front: most rows, the best quarter of the rows, and the picked rows. */
function parallelTraces(shown, all, axes) {
  const bestQuarter = new Set(all.slice(0, Math.ceil(all.length / 4)));
  const good = shown.filter((row) => bestQuarter.has(row));
  const others = shown.filter((row) => !bestQuarter.has(row));
  const thin = (colour, opacity) => ({ line: { color: themeColour(colour), width: 1 }, opacity });
  const pickTrace = ([row, colourIndex]) =>
    parallelTrace([row], axes, { ...legendEntry(row), line: { color: pickColour(colourIndex), width: 2.5 } });
  return [
    parallelTrace(others, axes, thin("faint", 0.5)),
    parallelTrace(good, axes, thin("ink", 0.45)),
    ...[...picksAmong(all)].reverse().map(pickTrace),
  ];
}

/** An axis's title and tick labels, as Plotly annotations. */
function axisAnnotations(axis, x, maxLength) {
  const annotation = (y, text, font) => ({ x, y, text: chartLabel(text, maxLength), showarrow: false, font });
  const ticks = axis.ticks.map(([y, text]) => ({
    ...annotation(y, text, { size: 11 }),
    bgcolor: themeColour("paper"),
    opacity: 0.92,
  }));
  return [annotation(1.11, axis.title, { weight: 600, color: themeColour("ink") }), ...ticks];
}

function parallelCoordinatesChart(width) {
  const all = rowsForEffects();
  const shown = downsample(all, MAX_PARALLEL_LINES);
  const params = variedParams.slice(0, Math.floor(width / MIN_AXIS_WIDTH) - 1);
  // The order is reversed to put the most important hyperparameter next to the score.
  const axes = [...params.toReversed().map(parallelParamAxis), parallelScoreAxis(all)];
  const bottom = Math.min(...axes.map((axis) => axisStart(axis.ticks)));
  const maxLabelLength = Math.floor(width / axes.length / CHARACTER_WIDTH);
  const notes = [
    " The best quarter of the lines are bolder.",
    params.length < variedParams.length ? ` There is room for only the ${params.length} keys that mattered most.` : "",
    sampleNote(shown, all),
    scaleNote(shown),
  ];
  return {
    title: "Parallel coordinates",
    fullTitle: `Each configuration's values and its ${metric.title}`,
    caption: `A line joins one configuration's values to its score. The best score is on top.${notes.join("")}`,
    traces: parallelTraces(shown, all, axes),
    layout: {
      height: 340,
      xaxis: {
        range: [-0.5, axes.length - 0.5],
        tickvals: [...axes.keys()], // the grid lines at these ticks are the vertical axes
        showticklabels: false,
        gridcolor: themeColour("faint"),
      },
      yaxis: { range: [bottom - 0.08, 1.18], visible: false },
      annotations: axes.flatMap((axis, x) => axisAnnotations(axis, x, maxLabelLength)),
    },
  };
}
