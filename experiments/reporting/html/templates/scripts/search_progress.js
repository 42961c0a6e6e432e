// The chart of a search's progress: each configuration's score in the order tried, and the best so far.

function searchChart() {
  const all = view.rows.filter((row) => !row.rank);
  const shown = fewEnough(all);
  const records = [];
  for (const row of all.toSorted((a, b) => a.step - b.step)) {
    if (!records.length || bestFirst(row, records.at(-1)) < 0) records.push(row);
  }
  const lastStep = all.reduce((last, row) => Math.max(last, row.step), 1);
  const line = {
    name: "best so far",
    mode: "lines",
    x: [...records.map((row) => row.step), lastStep],
    y: [...records.map((row) => row.mean), records.at(-1)?.mean].map(onScale),
    line: { shape: "hv", color: colour("accent"), width: 2 },
    hoverinfo: "skip",
  };
  const dots = meanDots(
    shown,
    all,
    (row) => row.step,
    (row) => (row.stage === "stopped" ? "x" : "circle"),
  );
  const crosses = shown.some((row) => row.stage === "stopped") ? " A cross was stopped early." : "";
  return {
    title: "The best so far",
    caption: `A dot is a configuration's mean on the seeds used for exploring.${crosses}${sampleNote(shown, all)}${scaleNote(shown)}`,
    traces: [line, ...dots],
    layout: { xaxis: { title: { text: "configurations tried" } }, yaxis: metricAxis(all) },
  };
}
