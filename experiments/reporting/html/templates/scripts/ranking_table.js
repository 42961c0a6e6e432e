// The table of configurations: sorting it, and picking from it.

const PAGE_OF_ROWS = 500;
const MOST_PRINTED = 2000;

const alphabet = new Intl.Collator("en", { numeric: true });
const withDetail = (text, detail) => [text, detail && " ", detail && element("small", {}, detail)];
const withMeaning = (term) => element("span", { title: glossary.get(term) }, term);

/** A diagnosis says so itself. */
function divergedNote(row) {
  const diverged = row.runs.filter((run) => run.status === "diverged").length;
  return diverged > 0 && row.diagnosis !== "diverged" && `${diverged} diverged`;
}

/** `order` gives a number or a word to sort by, and `content` what the cell shows. */
const columns = [
  {
    heading: "#",
    order: (row) => row.at,
    content: (row) => withDetail(row.rank ?? row.label, row.could_be_best && "*"),
  },
  ...keys.map((key) => ({
    heading: key.name,
    order: (row) => (key.numbers ? key.numbers[levelOf(key, row)] : valueOf(key, row)),
    content: (row) => valueOf(key, row),
  })),
  ...data.scores.map(({ k, name, ranks }) => ({
    heading: name,
    ranks,
    order: (row) => row[`mean_${k}`],
    content: (row) => withDetail(row[`text_${k}`], row[`interval_${k}`]),
  })),
  { heading: "runs", order: (row) => row.n, content: (row) => withDetail(row.n, divergedNote(row)) },
  searched && { heading: "stage", order: (row) => row.stage, content: (row) => row.stage },
  "diagnosis" in rows[0] && {
    heading: "diagnosis",
    order: (row) => row.diagnosis,
    content: (row) => withDetail(withMeaning(row.diagnosis), row.diagnosed < row.n && `${row.diagnosed}/${row.n}`),
  },
].filter(Boolean);

const table = { column: columns[0], direction: 1, limit: PAGE_OF_ROWS, rows: null, lines: new Map() };

/** Rows with no value come last, whichever the direction. */
function sortedRows() {
  const { column, direction } = table;
  return view.rows.toSorted((first, second) => {
    const [a, b] = [column.order(first), column.order(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "string" ? alphabet.compare(a, b) : a - b);
  });
}

function sortBy(column) {
  table.direction = column === table.column ? -table.direction : 1;
  table.column = column;
  fillTable();
  byId("ranking-box").scrollTop = 0;
}

function tableLine(row) {
  const cells = columns.map((column, at) =>
    element("td", { "data-heading": at > 0 && column.heading, class: column.ranks && "ranks" }, column.content(row)),
  );
  cells[0].prepend(element("input", { type: "checkbox", "aria-label": `Pick ${row.name}` }));
  return element("tr", { onclick: () => togglePick(row) }, cells);
}

function fillTable() {
  const shown = sortedRows().slice(0, view.printing ? MOST_PRINTED : table.limit);
  table.rows = view.rows;
  table.lines = new Map(shown.map((row) => [row, tableLine(row)]));
  byId("ranking").tBodies[0].replaceChildren(...table.lines.values());
  columns.forEach((column, at) => {
    const order = table.direction > 0 ? "ascending" : "descending";
    byId("ranking").rows[0].cells[at].ariaSort = column === table.column ? order : null;
  });
  byId("more").replaceChildren(...tableFoot(shown.length));
  markPicks();
}

function tableFoot(shown) {
  if (!view.rows.length) return ["No row passes these filters."];
  const box = byId("ranking-box");
  const scrolls = box.scrollHeight > box.clientHeight && !view.printing;
  if (shown === view.rows.length) return scrolls ? [`Scroll the table for all ${counted(shown, "row")}.`] : [];
  const showMore = () => {
    table.limit += PAGE_OF_ROWS;
    fillTable();
  };
  const text = `These are the first ${shown.toLocaleString("en")} of ${counted(view.rows.length, "row")}. `;
  return [text, element("button", { onclick: showMore }, "Show more")];
}

function markPicks() {
  const picked = picks();
  for (const [row, line] of table.lines) {
    const box = line.querySelector("input");
    box.checked = picked.has(row);
    if (box.checked) box.style.setProperty("--pick", `var(--pick-${picked.get(row)})`);
  }
}

/** A pick leaves the rows in place, so the keyboard's focus stays where it is. */
function updateTable() {
  if (table.rows === view.rows) return markPicks();
  fillTable();
  byId("ranking-box").scrollTop = 0;
}

const sortButton = (column) => element("button", { onclick: () => sortBy(column) }, column.heading);
byId("ranking").classList.add("cards");
byId("ranking").tHead.append(
  element(
    "tr",
    {},
    columns.map((column) => element("th", { scope: "col" }, sortButton(column))),
  ),
);
