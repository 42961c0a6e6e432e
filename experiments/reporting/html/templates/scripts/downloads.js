// Buttons that download tables as CSV.

/** Text that a spreadsheet would run as a formula gets a leading apostrophe, as in the sweep's own CSV files. */
function csvCell(value) {
  let text = String(value ?? "");
  const startsLikeFormula = /^'*[-+=@\t\r]/.test(text);
  const isNumber = /^[-+]?\d*\.?\d+(e[-+]?\d+)?$/.test(text);
  if (startsLikeFormula && !isNumber) text = `'${text}`;
  const needsQuotes = /[",\r\n]/.test(text);
  return needsQuotes ? `"${text.replaceAll('"', '""')}"` : text;
}

/** `lines` has an array of cells for each line of the file. */
function downloadCsv(filename, lines) {
  const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
  download(filename, URL.createObjectURL(new Blob([text], { type: "text/csv" })));
}

// The columns that identify a configuration: its hyperparameters, and its stage if the sweep was a search.
const configurationHeadings = [...hyperparameters.map((param) => param.name), ...(isSearch ? ["stage"] : [])];

function configurationCells(row) {
  const values = hyperparameters.map((param) => valueOf(param, row));
  return isSearch ? [...values, row.stage] : values;
}

function rankingCsvLines() {
  const statistics = ["mean", "low", "high"];
  const scoreHeadings = data.scores.flatMap(({ column }) => statistics.map((statistic) => `${column}_${statistic}`));
  const scoreFields = data.scores.flatMap(({ k }) => statistics.map((statistic) => `${statistic}_${k}`));
  const otherFields = ["n", "could_be_best", "diagnosis", "front", "require"].filter((field) => field in rows[0]);
  const fields = [...scoreFields, ...otherFields];

  const header = ["rank", ...configurationHeadings, ...scoreHeadings, ...otherFields];
  const line = (row) => [row.rank, ...configurationCells(row), ...fields.map((field) => row[field])];
  return [header, ...sortedRows().map(line)];
}

function runsCsvLines() {
  const scoreHeadings = data.scores.map(({ column }) => column);
  const scoreFields = data.scores.map(({ k }) => `score_${k}`);
  const otherFields = ["seed", "status", "diagnosis", "evidence"].filter((field) => field in data.runs);
  const fields = [...scoreFields, ...otherFields];

  const header = [...configurationHeadings, ...scoreHeadings, ...otherFields];
  const line = (row, run) => [...configurationCells(row), ...fields.map((field) => run[field])];
  return [header, ...sortedRows().flatMap((row) => row.runs.map((run) => line(row, run)))];
}

const comparisonsCsvLines = () => [Object.keys(data.comparisons), ...toRecords(data.comparisons).map(Object.values)];

const csvButton = (text, filename, getLines) =>
  element("button", { onclick: () => downloadCsv(filename, getLines()) }, text);

byId("downloads").prepend(
  csvButton("Ranking, as filtered (CSV)", "ranking.csv", rankingCsvLines),
  csvButton("Runs, as filtered (CSV)", "runs.csv", runsCsvLines),
  csvButton("Comparisons (CSV)", "comparisons.csv", comparisonsCsvLines),
);

for (const container of document.querySelectorAll(".small-table")) {
  const cellTexts = (tr) => [...tr.cells].map((cell) => cell.textContent);
  const getLines = () => [...container.querySelector("table").rows].map(cellTexts);
  container.querySelector(".note").append(" ", csvButton("CSV", "table.csv", getLines));
}
