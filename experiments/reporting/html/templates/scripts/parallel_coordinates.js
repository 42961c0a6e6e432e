// Charts of the whole sweep: parallel coordinates, and a search's progress.

const MOST_LINES = 300;
const WIDTH_OF_AXIS = 72; // pixels; keys that do not fit are left out

/** An axis has a title, ticks, and a place from 0 to 1 for each row. The best score is at the top. */
function scoreCoordinate(ranked) {
  const spanned = view.zoomed ? leadersOf(ranked) : ranked;
  const [best, worst] = [spanned[0]?.mean ?? 1, spanned.at(-1)?.mean ?? 0].map(onScale);
  const places = best === worst ? [1] : [0, 0.25, 0.5, 0.75, 1];
  return {
    title: rankingScore.name,
    ticks: places.map((place) => [place, written(worst + place * (best - worst), metric.percent, 3)]),
    place: (row) => (onScale(row.mean) === best ? 1 : Math.max(-0.06, (onScale(row.mean) - worst) / (best - worst))),
  };
}

function parallelTrace(shown, axes, style) {
  const points = shown.flatMap((row) => [...axes.map((axis, x) => ({ row, x, y: axis.place(row) })), {}]); // {} ends a line
  return {
    mode: "lines",
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    customdata: points.map((point) => point.row?.at),
    hovertext: points.map((point) => point.row && rowTooltip(point.row)),
    ...style,
  };
}

function axisLabels(axis, x, letters) {
  const label = (y, text, font) => ({ x, y, text: plain(shortened(text, letters)), showarrow: false, font });
  const ticks = axis.ticks.map(([y, text]) => ({
    ...label(y, text, { size: 11 }),
    bgcolor: colour("paper"),
    opacity: 0.92,
  }));
  return [label(1.11, axis.title, { weight: 600, color: colour("ink") }), ...ticks];
}

function parallelChart(width) {
  const all = surveyedRows();
  const shown = fewEnough(all, MOST_LINES);
  const fitting = variedKeys.slice(0, Math.floor(width / WIDTH_OF_AXIS) - 1);
  const axes = fitting
    .toReversed()
    .map((key) => ({ title: key.name, ticks: key.ticks, place: (row) => placeOf(key, row) }));
  axes.push(scoreCoordinate(all));
  const quarter = Math.ceil(all.length / 4);
  const good = new Set(all.slice(0, quarter));
  const faded = (color, opacity) => ({ line: { color: colour(color), width: 1 }, opacity });
  const picked = [...picksAmong(all)]
    .reverse()
    .map(([row, pick]) =>
      parallelTrace([row], axes, { ...legendEntry(row), line: { color: colour(`pick-${pick}`), width: 2.5 } }),
    );
  const traces = [
    parallelTrace(
      shown.filter((row) => !good.has(row)),
      axes,
      faded("faint", 0.5),
    ),
    parallelTrace(
      shown.filter((row) => good.has(row)),
      axes,
      faded("ink", 0.45),
    ),
    ...picked,
  ];
  const cut =
    fitting.length < variedKeys.length ? ` The ${fitting.length} keys that mattered most fit this screen.` : "";
  return {
    title: "Parallel coordinates",
    caption: `A line is a configuration. The best quarter stand out, and the best score is on top.${cut}${sampleNote(shown, all)}${scaleNote(shown)}`,
    traces,
    layout: {
      height: 340,
      xaxis: {
        range: [-0.5, axes.length - 0.5],
        tickvals: [...axes.keys()],
        showticklabels: false,
        gridcolor: colour("faint"),
      },
      yaxis: { range: [Math.min(0, ...axes.map((axis) => axis.ticks[0]?.[0] ?? 0)) - 0.08, 1.18], visible: false },
      annotations: axes.flatMap((axis, x) => axisLabels(axis, x, Math.floor(width / axes.length / 7))),
    },
  };
}
