// Tables as CSV, and pictures as PNG.

const save = (name, href) => element("a", { href, download: name }).click();

/** Text that a spreadsheet would run as a formula goes after an apostrophe, as in the sweep's own files. */
function csvCell(value) {
  let text = String(value ?? "");
  if (/^'*[-+=@\t\r]/.test(text) && !/^[-+]?\d*\.?\d+(e[-+]?\d+)?$/.test(text)) text = `'${text}`;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveTable(name, lines) {
  const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
  save(name, URL.createObjectURL(new Blob([text], { type: "text/csv" })));
}

const keyNames = keys.map((key) => key.name);
const keyValues = (row) => keys.map((key) => valueOf(key, row));
const stageOf = (row) => (searched ? [row.stage] : []);
const stageHeading = searched ? ["stage"] : [];

function rankingLines() {
  const parts = ["mean", "low", "high"];
  const others = ["n", "could_be_best", "diagnosis"].filter((name) => name in rows[0]);
  const scoreHeadings = data.scores.flatMap(({ column }) => parts.map((part) => `${column}_${part}`));
  const fields = [...data.scores.flatMap(({ k }) => parts.map((part) => `${part}_${k}`)), ...others];
  return [
    ["rank", ...keyNames, ...stageHeading, ...scoreHeadings, ...others],
    ...sortedRows().map((row) => [row.rank, ...keyValues(row), ...stageOf(row), ...fields.map((field) => row[field])]),
  ];
}

function runLines() {
  const others = ["seed", "status", "diagnosis", "evidence"].filter((name) => name in data.runs);
  const fields = [...data.scores.map(({ k }) => `score_${k}`), ...others];
  const line = (row, run) => [...keyValues(row), ...stageOf(row), ...fields.map((field) => run[field])];
  return [
    [...keyNames, ...stageHeading, ...data.scores.map(({ column }) => column), ...others],
    ...sortedRows().flatMap((row) => row.runs.map((run) => line(row, run))),
  ];
}

const comparisonLines = () => [Object.keys(data.comparisons), ...records(data.comparisons).map(Object.values)];

const tableButton = (text, name, lines) => element("button", { onclick: () => saveTable(name, lines()) }, text);
byId("downloads").prepend(
  tableButton("Ranking, as filtered (CSV)", "ranking.csv", rankingLines),
  tableButton("Runs, as filtered (CSV)", "runs.csv", runLines),
  tableButton("Comparisons (CSV)", "comparisons.csv", comparisonLines),
);

for (const small of document.querySelectorAll(".small-table")) {
  const lines = () =>
    [...small.querySelector("table").rows].map((line) => [...line.cells].map((cell) => cell.textContent));
  small.querySelector(".note").append(" ", tableButton("CSV", "table.csv", lines));
}

for (const picture of document.querySelectorAll(".picture")) {
  const name = `${picture.dataset.name}.png`;
  const onclick = () => save(name, picture.querySelector("img").src);
  picture.querySelector("figcaption").append(element("button", { onclick, "aria-label": `Download ${name}` }, "PNG"));
}
