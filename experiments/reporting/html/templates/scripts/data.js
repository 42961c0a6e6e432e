// The sweep's data, parsed from the JSON that chart_data.py writes, with helpers that read and format it.

const data = JSON.parse(byId("data").textContent);
const { metric, keys: hyperparameters } = data;

/** Charts treat the keys that `zip` joined as one hyperparameter. Names, the table and the filters show each key. */
const singleKeys = hyperparameters.flatMap((param) => param.zipped ?? [param]);

/** The score that the ranking uses. A score's `k` is the suffix of its fields, as in `mean_0`. */
const rankingScore = data.scores.find((score) => score.ranks);

/** Turns columns into records: `{ a: [1, 2] }` becomes `[{ a: 1 }, { a: 2 }]`. */
function toRecords(table) {
  const names = Object.keys(table);
  const recordAt = (index) => Object.fromEntries(names.map((name) => [name, table[name][index]]));
  return table[names[0]].map((_, index) => recordAt(index));
}

// In all scripts, `param` is one of `hyperparameters`, and `row` is one of `rows`.

/** The index of the row's value in `param.values`. */
const levelOf = (param, row) => param.levels[row.index];
/** The row's value, as text. */
const valueOf = (param, row) => param.values[levelOf(param, row)];
/** The row's value as a number, or null if it has none. Only a numeric hyperparameter has `numbers`. */
const numberOf = (param, row) => param.numbers[levelOf(param, row)];
/** The position of the row's value on the hyperparameter's axis, which runs from 0 to 1. */
const positionOf = (param, row) => param.places[levelOf(param, row)];
const scoreOf = (run) => run[`score_${rankingScore.k}`];

/** For example "lr=0.2 act=tanh". A conditional hyperparameter is left out where it is inactive. */
function configurationName(row) {
  const active = singleKeys.filter((param) => valueOf(param, row) !== data.inactive);
  return active.map((param) => `${param.name}=${valueOf(param, row)}`).join(" ") || "this configuration";
}

const STAGE_LABELS = { confirm: "finalist", explore: "explored", stopped: "stopped" };

/** A row for each configuration, best first. In a search only the finalists have a rank, and they come first. */
const rows = toRecords(data.configurations).map((record, index) => ({
  ...record,
  index,
  rank: index < data.ranked ? index + 1 : null,
  label: index < data.ranked ? `#${index + 1}` : `try ${record.step}`,
  name: configurationName({ index }),
  stage: STAGE_LABELS[record.stage],
  mean: record[`mean_${rankingScore.k}`],
  low: record[`low_${rankingScore.k}`],
  high: record[`high_${rankingScore.k}`],
  runs: [],
  curves: [],
}));
for (const run of toRecords(data.runs)) rows[run.row].runs.push(run);

// The points of all learning curves are concatenated. Each curve gets the start and end of its own slice.
if (data.curves) {
  let start = 0;
  for (const { row, seed, length } of toRecords(data.curves.lines)) {
    rows[row].curves.push({ seed, start, end: start + length });
    start += length;
  }
}

const isSearch = rows.length > data.ranked;
const isFilledIn = (row) => row.n_diverged > 0;
const isBetter = (row, other) => metric.sign * (row.mean - other.mean) > 0;

// `metric.edge` is the worst score that an axis shows. A worse score is drawn there, so that it cannot squash the rest.
const isOffScale = (score) => metric.edge != null && metric.sign * (score - metric.edge) < 0;
const clampScore = (score) => (isOffScale(score) ? metric.edge : score);

/** For example "1 row" or "1,500 rows". */
const pluralize = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function formatScore(value, percent = metric.percent, digits = 5) {
  if (value == null) return "–";
  if (!percent) return `${Number(value.toPrecision(digits))}`;
  const decimals = Math.min(2, digits - 2);
  return `${(100 * value).toFixed(decimals)}%`;
}
