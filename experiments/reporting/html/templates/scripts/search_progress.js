// The chart of a search's progress: each configuration's score against the compute spent, and the best so far.

/** A step line through each row that beat all rows tried before it. A row that misses `require` does not count. */
function bestSoFarTrace(explored) {
  const improvements = [];
  for (const row of explored.toSorted((a, b) => a.compute - b.compute)) {
    if (row.require === "misses") continue;
    if (!improvements.length || isBetter(row, improvements.at(-1))) improvements.push(row);
  }
  const means = improvements.map((row) => row.mean);
  const end = explored.reduce((last, row) => Math.max(last, row.compute), 0);
  return {
    name: "best so far",
    mode: "lines",
    x: [...improvements.map((row) => row.compute), end],
    y: [...means, means.at(-1)].map(clampScore),
    line: { shape: "hv", color: themeColour("accent"), width: 2 },
    hoverinfo: "skip",
  };
}

const triesAmong = (candidates) => candidates.filter((row) => !row.rank);

/** `pickable` holds the rows that are coloured if they are picked. */
function progressChart(explored, pickable) {
  const shown = downsample(explored);
  const wasStopped = (row) => row.stage === "stopped";
  const symbolOf = (row) => (wasStopped(row) ? "x" : row.require === "misses" ? "circle-open" : "circle");
  const notes = [
    shown.some(wasStopped) ? " A cross is a configuration that was stopped early." : "",
    shown.some((row) => row.require === "misses") ? " A ring misses a limit that you set with require." : "",
    sampleNote(shown, explored),
    scaleNote(shown),
  ];
  return {
    title: "The best so far",
    fullTitle: `The best ${metric.title} so far, during the search`,
    caption: `A dot is a configuration's mean during the search, placed at the time of its first run.${notes.join("")}`,
    traces: [bestSoFarTrace(explored), ...meanScoreTraces(shown, pickable, (row) => row.compute, symbolOf)],
    layout: { xaxis: { title: { text: "compute, in full training runs" } }, yaxis: scoreAxis(explored) },
  };
}

function filteredProgressChart() {
  const filtered = triesAmong(state.rows);
  const explored = filtered.length ? filtered : triesAmong(rows); // a filter may leave only finalists
  return progressChart(explored, explored);
}
