// The table of configurations, in which the reader sorts and picks rows.

const ROWS_PER_PAGE = 500;
const MAX_PRINTED_ROWS = 2000;

const withDetail = (text, detail) => [text, detail && " ", detail && element("small", {}, detail)];
const withDefinition = (term) => element("span", { title: glossary.get(term) }, term);

/** For example "2 diverged". A row whose diagnosis says "diverged" need not repeat it. */
function lossesNote(row) {
  const diverged = row.n_diverged > 0 && row.diagnosis !== "diverged" && `${row.n_diverged} diverged`;
  return [diverged, row.n_failed > 0 && `${row.n_failed} more crashed`].filter(Boolean).join(", ");
}

/**
 * A column's `sortValue` gives a number or a string to sort by, and its `content` gives what a cell shows.
 * A first click sorts upwards, unless `firstDirection` is -1. `id` names the column in the page's address.
 */
const columns = [
  {
    heading: "#",
    sortValue: (row) => row.index,
    content: (row) => withDetail(row.rank ?? row.label, row.could_be_best && "*"),
  },
  ...singleKeys.map((param) => ({
    id: `key.${param.name}`,
    heading: param.name,
    sortValue: (row) => (param.numbers ? numberOf(param, row) : valueOf(param, row)),
    content: (row) => valueOf(param, row),
  })),
  ...data.scores.map(({ k, column, name, ranks, sign }) => ({
    id: `score.${column}`,
    firstDirection: -sign, // best first
    heading: name,
    isRankingScore: ranks,
    sortValue: (row) => row[`mean_${k}`],
    content: (row) => withDetail(row[`text_${k}`], row[`interval_${k}`]),
  })),
  ...["front", "require"]
    .filter((field) => field in rows[0])
    .map((field) => ({ heading: field, sortValue: (row) => row[field] || null, content: (row) => row[field] })),
  { heading: "runs", sortValue: (row) => row.n, content: (row) => withDetail(row.n, lossesNote(row)) },
  isSearch && { heading: "stage", sortValue: (row) => row.stage, content: (row) => row.stage },
  isSearch && { heading: "try", sortValue: (row) => row.step, content: (row) => row.step },
  "diagnosis" in rows[0] && {
    heading: "diagnosis",
    sortValue: (row) => row.diagnosis,
    content: (row) =>
      row.diagnosis === "healthy" && 2 * row.diagnosed <= row.n
        ? withDetail("mixed", `${row.diagnosed} healthy, ${row.other_diagnoses}`)
        : withDetail(
            withDefinition(row.diagnosis),
            row.diagnosed < row.n && `${row.diagnosed}/${row.n}, ${row.other_diagnoses}`,
          ),
  },
]
  .filter(Boolean)
  .map((column) => ({ id: column.heading, firstDirection: 1, ...column }));

const tableState = {
  sortColumn: columns[0],
  direction: 1, // 1 is ascending, and -1 is descending
  limit: ROWS_PER_PAGE,
  renderedRows: null, // the value of `state.rows` when the table was last rendered
  rowElements: new Map(), // from each row in the table to its tr element
};

/** The filtered rows in the table's order. Rows with no value come last in both directions. */
function sortedRows() {
  const { sortColumn, direction } = tableState;
  return state.rows.toSorted((first, second) => {
    const a = sortColumn.sortValue(first);
    const b = sortColumn.sortValue(second);
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "string" ? compareTexts(a, b) : a - b);
  });
}

function sortBy(column) {
  tableState.direction = column === tableState.sortColumn ? -tableState.direction : column.firstDirection;
  tableState.sortColumn = column;
  saveViewInAddress();
  renderTable();
  byId("ranking-box").scrollTop = 0;
}

function rowElement(row) {
  const cells = columns.map((column, index) => {
    const attributes = { "data-heading": index > 0 && column.heading, class: column.isRankingScore && "ranks" };
    return element("td", attributes, column.content(row));
  });
  cells[0].prepend(element("input", { type: "checkbox", "aria-label": `Pick ${row.name}` }));
  return element("tr", { onclick: () => togglePick(row) }, cells);
}

/** The picked rows that the filters leave out. They stand above the others, for comparison. */
function picksOutsideFilters() {
  const passing = new Set(state.rows);
  return [...currentPicks().keys()].filter((row) => !passing.has(row));
}

function renderTable() {
  const shown = sortedRows().slice(0, state.printing ? MAX_PRINTED_ROWS : tableState.limit);
  const outside = picksOutsideFilters();
  tableState.renderedRows = state.rows;
  tableState.rowElements = new Map([...outside, ...shown].map((row) => [row, rowElement(row)]));
  for (const row of outside) tableState.rowElements.get(row).classList.add("outside");
  byId("ranking").tBodies[0].replaceChildren(...tableState.rowElements.values());
  byId("outside-note").hidden = !outside.length;

  const headings = byId("ranking").rows[0].cells;
  const order = tableState.direction > 0 ? "ascending" : "descending";
  columns.forEach((column, index) => {
    headings[index].ariaSort = column === tableState.sortColumn ? order : null;
  });
  byId("more").replaceChildren(...tableFooter(shown.length));
  updateCheckboxes();
}

function showMoreRows() {
  tableState.limit += ROWS_PER_PAGE;
  renderTable();
}

function tableFooter(shownCount) {
  if (!state.rows.length) return ["No row passes these filters."];
  if (shownCount < state.rows.length) {
    const text = `These are the first ${shownCount.toLocaleString("en")} of ${pluralize(state.rows.length, "row")}. `;
    return [text, element("button", { onclick: showMoreRows }, "Show more")];
  }
  const box = byId("ranking-box");
  const scrolls = box.scrollHeight > box.clientHeight && !state.printing;
  return scrolls ? [`Scroll the table for all ${pluralize(shownCount, "row")}.`] : [];
}

function updateCheckboxes() {
  const picks = currentPicks();
  for (const [row, tr] of tableState.rowElements) {
    const box = tr.querySelector("input");
    box.checked = picks.has(row);
    if (box.checked) box.style.setProperty("--pick", `var(--pick-${picks.get(row)})`);
  }
}

/** If only the picks have changed, the table's elements are kept, so that the keyboard focus is not lost. */
function updateTable() {
  const hasEveryPick = picksOutsideFilters().every((row) => tableState.rowElements.has(row));
  if (tableState.renderedRows === state.rows && hasEveryPick) return updateCheckboxes();
  renderTable();
  byId("ranking-box").scrollTop = 0;
}

function headingCell(column) {
  const button = element("button", { onclick: () => sortBy(column) }, column.heading);
  return element("th", { scope: "col" }, button);
}

byId("ranking").classList.add("cards");
byId("ranking").tHead.append(element("tr", {}, columns.map(headingCell)));
