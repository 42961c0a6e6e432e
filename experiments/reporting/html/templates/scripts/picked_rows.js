// The section "Picked rows": its legend and its table of runs.

const MAX_LISTED_RUNS = 400; // for all rows together

const runName = (run) => (data.replicate ? `${data.replicate} ${run.seed}` : "a run");

function renderLegend() {
  const entries = [...currentPicks()].map(([row, colourIndex]) =>
    element("span", {}, swatch(`var(--pick-${colourIndex})`), element("b", {}, row.label), ` ${row.name}`),
  );
  const clearButton = element("button", { onclick: () => setPicks(new Map()) }, "Clear");
  const bestButton = element("button", { onclick: () => setPicks(null) }, "Pick the best");
  const content = entries.length ? [...entries, clearButton] : ["No row is picked.", bestButton];
  byId("legend").replaceChildren(...content);
}

function textRow(cellTag, texts) {
  const cells = texts.map((text) => element(cellTag, {}, text));
  return element("tr", {}, cells);
}

function renderRunsTable() {
  const otherFields = ["status", "diagnosis", "evidence"].filter((field) => data.runs[field]?.some(Boolean));
  const headings = ["row", data.replicate ?? "", ...data.scores.map((score) => score.name), ...otherFields];
  const cellTexts = (row, run) => [
    row.label,
    run.seed,
    ...data.scores.map(({ k, percent }) => formatScore(run.status === "diverged" ? null : run[`score_${k}`], percent)),
    ...otherFields.map((field) => run[field]),
  ];
  const all = [...currentPicks().keys()].flatMap((row) => row.runs.map((run) => cellTexts(row, run)));
  const listed = all.slice(0, MAX_LISTED_RUNS);
  if (listed.length < all.length) listed.push([`and ${pluralize(all.length - listed.length, "more run")}`]);
  byId("runs").tHead.replaceChildren(textRow("th", headings));
  byId("runs").tBodies[0].replaceChildren(...listed.map((texts) => textRow("td", texts)));
}
