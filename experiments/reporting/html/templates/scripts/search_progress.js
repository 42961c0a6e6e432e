// The chart of a search's progress: each configuration's score in the order tried, and the best so far.

/** A step line through each row that beat all rows tried before it. The line continues to the last step. */
function bestSoFarTrace(explored) {
  const improvements = [];
  for (const row of explored.toSorted((a, b) => a.step - b.step)) {
    if (!improvements.length || isBetter(row, improvements.at(-1))) improvements.push(row);
  }
  const means = improvements.map((row) => row.mean);
  const lastStep = explored.reduce((last, row) => Math.max(last, row.step), 1);
  return {
    name: "best so far",
    mode: "lines",
    x: [...improvements.map((row) => row.step), lastStep],
    y: [...means, means.at(-1)].map(clampScore),
    line: { shape: "hv", color: themeColour("accent"), width: 2 },
    hoverinfo: "skip",
  };
}

function searchProgressChart() {
  const explored = state.rows.filter((row) => !row.rank);
  const shown = downsample(explored);
  const wasStopped = (row) => row.stage === "stopped";
  const symbolOf = (row) => (wasStopped(row) ? "x" : "circle");
  const notes = [
    shown.some(wasStopped) ? " A cross was stopped early." : "",
    sampleNote(shown, explored),
    scaleNote(shown),
  ];
  return {
    title: "The best so far",
    caption: `A dot is a configuration's mean on the seeds used for exploring.${notes.join("")}`,
    traces: [bestSoFarTrace(explored), ...meanScoreTraces(shown, explored, (row) => row.step, symbolOf)],
    layout: { xaxis: { title: { text: "configurations tried" } }, yaxis: scoreAxis(explored) },
  };
}
