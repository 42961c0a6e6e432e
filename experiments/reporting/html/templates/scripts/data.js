// What views/explorer.py sent, as objects.

const data = JSON.parse(byId("data").textContent);
const { metric, keys } = data;
const rankingScore = data.scores.find((score) => score.ranks);

/** `{ a: [1, 2] }` becomes `[{ a: 1 }, { a: 2 }]`. */
function records(columns) {
  const entries = Object.entries(columns);
  return entries[0][1].map((_, at) => Object.fromEntries(entries.map(([name, cells]) => [name, cells[at]])));
}

const levelOf = (key, row) => key.levels[row.at];
const valueOf = (key, row) => key.values[levelOf(key, row)];
const placeOf = (key, row) => key.places[levelOf(key, row)];
const applies = (key, row) => valueOf(key, row) !== data.inactive;
const nameOf = (row) =>
  keys
    .filter((key) => applies(key, row))
    .map((key) => `${key.name}=${valueOf(key, row)}`)
    .join(" ") || "this configuration";
const scoreOf = (run) => run[`score_${rankingScore.k}`];

/** A row for each configuration, best first. */
const rows = records(data.configurations).map((row, at) => ({
  ...row,
  at,
  rank: at < data.ranked ? at + 1 : null,
  label: at < data.ranked ? `#${at + 1}` : `try ${row.step}`,
  name: nameOf({ at }),
  stage: { confirm: "finalist", explore: "explored", stopped: "stopped" }[row.stage],
  mean: row[`mean_${rankingScore.k}`],
  low: row[`low_${rankingScore.k}`],
  high: row[`high_${rankingScore.k}`],
  runs: [],
  lines: [],
}));
for (const run of records(data.runs)) rows[run.row].runs.push(run);

let pointsSoFar = 0;
for (const { row, seed, length } of data.curves ? records(data.curves.lines) : []) {
  rows[row].lines.push({ seed, start: pointsSoFar, end: (pointsSoFar += length) });
}

const searched = rows.length > data.ranked;
const bestFirst = (a, b) => metric.sign * (b.mean - a.mean);
const offScale = (score) => metric.edge != null && metric.sign * (score - metric.edge) < 0;
const onScale = (score) => (offScale(score) ? metric.edge : score); // a score that blew up is drawn at the edge
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function written(value, percent = metric.percent, digits = 5) {
  if (value == null) return "–";
  return percent ? `${(100 * value).toFixed(Math.min(2, digits - 2))}%` : `${Number(value.toPrecision(digits))}`;
}
