// The state that the table and charts are drawn from: the filtered rows, the picked rows, and the zoom.

const MAX_PICKS = 8; // theme.css has this many colours, --pick-0 to --pick-7
const DEFAULT_PICKS = 5;

const state = {
  rows, // the rows that pass the filters, best first
  picks: null, // a map from each picked row to its colour index, or null to pick the best rows automatically
  zoomed: false, // whether score axes span only the leaders
  printing: false,
  saving: false, // whether a chart is being built for a file
};

const notifyStateChange = () => dispatchEvent(new Event("statechange"));

/** The winner, and the best rows that pass the filters. One whose score blew up would squash the others' curves. */
function automaticPicks() {
  const best = [...new Set([rows[0], ...state.rows.slice(0, DEFAULT_PICKS)])].slice(0, DEFAULT_PICKS);
  return best.filter((row) => row === rows[0] || row === state.rows[0] || !isOffScale(row.mean));
}

const withColours = (picked) => new Map(picked.map((row, colourIndex) => [row, colourIndex]));

/** A map from each picked row to its colour index, best first. A filter never hides a pick. */
function currentPicks() {
  if (!state.picks) return withColours(automaticPicks());
  return new Map([...state.picks].sort(([a], [b]) => a.index - b.index));
}

/** Picks or unpicks a row. Other picks keep their colours. If every colour is taken, the oldest pick is dropped. */
function togglePick(row) {
  state.picks ??= currentPicks();
  const { picks } = state;
  if (picks.has(row)) {
    picks.delete(row);
  } else {
    const [oldest] = picks.keys();
    if (picks.size === MAX_PICKS) picks.delete(oldest);
    const taken = [...picks.values()];
    const free = [...Array(MAX_PICKS).keys()].find((colourIndex) => !taken.includes(colourIndex));
    picks.set(row, free);
  }
  notifyStateChange();
}

function setPicks(picks) {
  state.picks = picks;
  notifyStateChange();
}

/**
 * The rows that the charts under "Effects" draw, best first.
 * A search's finalists ran on different seeds from the rest, so they are left out unless only finalists remain.
 */
function rowsForEffects() {
  const explored = state.rows.filter((row) => !row.rank);
  const shown = explored.length ? explored : state.rows;
  // The table puts the rows that miss `require` last, whatever they score.
  return "require" in rows[0] ? shown.toSorted((a, b) => metric.sign * (b.mean - a.mean)) : shown;
}

/**
 * A map from each picked row among `candidates` to its colour index.
 * Rows are matched by name, so picking a search's finalist also colours the row in which it was explored.
 */
function picksAmong(candidates) {
  const colourByName = new Map([...currentPicks()].map(([row, colourIndex]) => [row.name, colourIndex]));
  const picked = candidates.filter((row) => colourByName.has(row.name));
  return new Map(picked.map((row) => [row, colourByName.get(row.name)]));
}

/** The best third of the rows, but at least two and at most ten. */
function leadersOf(ranked) {
  const third = Math.ceil(ranked.length / 3);
  return ranked.slice(0, Math.min(10, Math.max(2, third)));
}
