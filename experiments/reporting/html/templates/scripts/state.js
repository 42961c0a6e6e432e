// What the reader has chosen. Everything on the page is drawn from this.

const PICK_COLOURS = 8;
const FIRST_PICKS = 5;

const view = {
  rows, // those that pass the filters, best first
  chosen: null, // a map from row to colour number; null follows the best rows
  zoomed: false,
  printing: false,
};

const announce = () => dispatchEvent(new Event("viewchange"));

/** The picked rows that pass the filters, each with its colour number. */
function picks() {
  if (view.chosen)
    return new Map(view.rows.filter((row) => view.chosen.has(row)).map((row) => [row, view.chosen.get(row)]));
  const best = view.rows.slice(0, FIRST_PICKS).filter((row, at) => at === 0 || !offScale(row.mean));
  return new Map(best.map((row, at) => [row, at]));
}

/** A row keeps its colour while others come and go. When the colours run out, the oldest pick gives way. */
function togglePick(row) {
  const chosen = (view.chosen ??= picks());
  if (!chosen.delete(row)) {
    if (chosen.size === PICK_COLOURS) chosen.delete(chosen.keys().next().value);
    const taken = [...chosen.values()];
    const free = [...Array(PICK_COLOURS).keys()].find((colour) => !taken.includes(colour));
    chosen.set(row, free);
  }
  announce();
}

function setPicks(chosen) {
  view.chosen = chosen;
  announce();
}

/** The rows that effects are read from, best first. A search's finalists ran on other seeds, so they are left out. */
function surveyedRows() {
  const explored = view.rows.filter((row) => !row.rank);
  return explored.length ? explored : view.rows;
}

/** The colour number of each of `shown` that is picked. A finalist lends its colour to its own exploring runs. */
function picksAmong(shown) {
  const byName = new Map([...picks()].map(([row, pick]) => [row.name, pick]));
  return new Map(shown.filter((row) => byName.has(row.name)).map((row) => [row, byName.get(row.name)]));
}

/** The best third, or the best ten if that is fewer. */
const leadersOf = (ranked) => ranked.slice(0, Math.min(10, Math.max(2, Math.ceil(ranked.length / 3))));
