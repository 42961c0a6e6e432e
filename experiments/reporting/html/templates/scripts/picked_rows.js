// The picked rows: their legend, seeds, curves and runs.

const MOST_SEED_LINES = 30; // for each row
const MOST_LISTED_RUNS = 400;

const seedName = (run) => (data.replicate ? `${data.replicate} ${run.seed}` : "a run");
const legendEntry = (row) => ({ name: plain(`${row.label} ${row.name}`), legendrank: row.at }); // for downloads

function fillLegend() {
  const entries = [...picks()].map(([row, pick]) =>
    element(
      "span",
      {},
      element("i", { style: `--pick: var(--pick-${pick})` }),
      element("b", {}, row.label),
      ` ${row.name}`,
    ),
  );
  const clear = element("button", { onclick: () => setPicks(new Map()) }, "Clear");
  const best = element("button", { onclick: () => setPicks(null) }, "Pick the best");
  byId("legend").replaceChildren(...(entries.length ? [...entries, clear] : ["No row is picked.", best]));
}

function fillRuns() {
  const extras = ["status", "diagnosis", "evidence"].filter((name) => data.runs[name]?.some(Boolean));
  const headings = ["row", data.replicate ?? "", ...data.scores.map((score) => score.name), ...extras];
  const cells = (row, run) => [
    row.label,
    run.seed,
    ...data.scores.map(({ k }) => written(run[`score_${k}`])),
    ...extras.map((name) => run[name]),
  ];
  const all = [...picks().keys()].flatMap((row) => row.runs.map((run) => cells(row, run)));
  const lines = all.slice(0, MOST_LISTED_RUNS);
  if (lines.length < all.length) lines.push([`and ${counted(all.length - lines.length, "more run")}`]);
  const line = (tag, texts) =>
    element(
      "tr",
      {},
      texts.map((text) => element(tag, {}, text)),
    );
  byId("runs").tHead.replaceChildren(line("th", headings));
  byId("runs").tBodies[0].replaceChildren(...lines.map((texts) => line("td", texts)));
}

function seedsChart() {
  const picked = [...picks()];
  const traces = picked.flatMap(([row, pick], lane) => {
    const color = colour(`pick-${pick}`);
    const runs = row.runs.slice(0, MOST_MARKS / 4);
    const dots = {
      ...legendEntry(row),
      mode: "markers",
      x: runs.map(scoreOf).map(onScale),
      y: runs.map((_, at) => lane + 0.5 * ((at + 0.5) / runs.length - 0.5)),
      hovertext: runs.map((run) =>
        tooltip(`${row.label}, ${seedName(run)}: ${written(scoreOf(run))}`, run.diagnosis ?? run.status),
      ),
      marker: { color, size: 7, opacity: 0.7, symbol: runs.map(scoreOf).map(dotSymbol) },
    };
    const bounded = row.low != null && !offScale(row.low) && !offScale(row.high);
    const reach = { array: [row.high - row.mean], arrayminus: [row.mean - row.low], visible: bounded };
    const mean = {
      mode: "markers",
      x: [onScale(row.mean)],
      y: [lane],
      hovertext: [rowTooltip(row)],
      marker: { symbol: "line-ns", size: 16, line: { color: colour("ink"), width: 2 } },
      error_x: { ...reach, color: colour("ink"), thickness: 1.2, width: 0 },
    };
    return [dots, mean];
  });
  const cut = picked.some(([row]) => row.runs.length > MOST_MARKS / 4)
    ? ` The first ${MOST_MARKS / 4} runs are drawn.`
    : "";
  const anyDiverged = picked.some(([row]) => row.runs.some((run) => run.status === "diverged"));
  const diverged = anyDiverged ? " A run that diverged is drawn at the score that it counts as." : "";
  return {
    title: `Each run's ${metric.title}`,
    caption: `A dot is a run. The bar is their mean, and the line is its interval.${diverged}${cut}${edgeNote([...picks().keys()])}`,
    traces,
    layout: {
      height: 50 + 34 * Math.max(2, picked.length),
      xaxis: scoreAxis(),
      yaxis: {
        range: [picked.length - 0.5, -0.5],
        tickvals: picked.map((_, lane) => lane),
        ticktext: picked.map(([row]) => row.label),
        showgrid: false,
        fixedrange: true,
      },
    },
  };
}

function curveTrace(row, lines, measure, style) {
  const trace = { mode: "lines", x: [], y: [], hovertext: [], ...style };
  for (const { seed, start, end } of lines) {
    const who = `${row.label}, ${seed == null ? "mean" : `seed ${seed}`}`;
    const steps = data.curves.steps.slice(start, end);
    const values = measure.values.slice(start, end);
    const tell = (value, at) =>
      tooltip(`${who}: ${written(value, measure.percent)}`, `${data.curves.axis}: ${steps[at]}`);
    trace.x.push(...steps, null); // a null ends a line
    trace.y.push(...values, null);
    trace.hovertext.push(...values.map(tell), "");
    if (values.filter((value) => value != null).length === 1) trace.mode = "lines+markers";
  }
  return trace;
}

function curvesChart(measure) {
  const [thin, thick, notes] = [[], [], new Set()];
  for (const [row, pick] of picks()) {
    const color = colour(`pick-${pick}`);
    const [main, ...seeds] = row.lines; // the mean comes first
    if (!main) notes.add(`${row.label} has no curve on this page.`);
    if (seeds.length > MOST_SEED_LINES) notes.add(`The first ${MOST_SEED_LINES} seeds are drawn.`);
    thin.push(curveTrace(row, seeds.slice(0, MOST_SEED_LINES), measure, { line: { color, width: 1 }, opacity: 0.25 }));
    thick.push(curveTrace(row, main ? [main] : [], measure, { ...legendEntry(row), line: { color, width: 2.5 } }));
  }
  const means = thick.flatMap((trace) => trace.y).filter((value) => value != null);
  const span = Math.min(...means) > 0 ? Math.max(...means) / Math.min(...means) : 1;
  const log = !measure.percent && span > 30;
  return {
    title: "Curves of",
    caption: ["A thin line is a seed, and a thick one their mean.", ...notes].join(" "),
    traces: [...thin, ...thick.reverse()],
    layout: {
      xaxis: { title: { text: plain(data.curves.axis) } },
      yaxis: { ...scoreAxis(measure.percent), ...(log && { type: "log", dtick: Math.ceil(Math.log10(span) / 6) }) },
    },
  };
}

function addCurveCharts({ measures }) {
  const preferred = [(measure) => measure.ranks, (measure) => measure.name === "val_loss", () => true];
  const opening = [...new Set(preferred.flatMap((test) => measures.filter(test)))].slice(0, 2);
  for (const first of opening) {
    const choice = menu(
      "Measure",
      measures.map((measure) => measure.title),
      measures.indexOf(first),
    );
    const describe = () => curvesChart(measures[choice.selectedIndex]);
    addChart("picked", first === opening[0] ? "curves" : "more-curves", describe, {
      controls: [choice],
      wide: opening.length === 1,
    });
  }
}

addChart("picked", "seeds", seedsChart, { wide: true });
if (data.curves) addCurveCharts(data.curves);
