// Keeps the filters, the picks, the table's order and the zoom in the page's address, so that a view can be shared.
//
// They are in the query, as in `?key.act=tanh&pick=lr%3D0.2+act%3Dtanh`, since links to sections use the fragment.

/** A pick is stored by its settings, which outlast a change of rank. A search may have tried them more than once. */
const pickName = (row) => (row.rank ? row.name : `${row.label} ${row.name}`);

function viewAsQuery() {
  const query = new URLSearchParams([...new FormData(byId("filters"))].filter(([, value]) => value !== ""));
  if (state.picks?.size === 0) query.set("pick", "");
  for (const row of state.picks?.keys() ?? []) query.append("pick", pickName(row));
  const { sortColumn, direction } = tableState;
  if (sortColumn !== columns[0] || direction < 0) query.set(direction > 0 ? "up" : "down", sortColumn.id);
  if (state.zoomed) query.set("zoom", "on");
  return query;
}

function saveViewInAddress() {
  const address = new URL(location);
  address.search = viewAsQuery();
  try {
    if (address.href !== location.href) history.replaceState(null, "", address);
  } catch {
    // A sandboxed frame may not change its address. The page works without.
  }
}

/** Sets the controls and the state. Returns whether the address held a view. What names nothing here is ignored. */
function restoreViewFromAddress() {
  const query = new URLSearchParams(location.search);
  for (const input of byId("filters").querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = query.getAll(input.name).includes(input.value);
    else input.value = query.get(input.name) ?? "";
  }
  if (query.has("pick")) {
    const picked = query.getAll("pick").map((text) => rows.find((row) => pickName(row) === text));
    state.picks = withColours([...new Set(picked)].filter(Boolean).slice(0, MAX_PICKS));
  }
  const sortColumn = columns.find((column) => column.id === (query.get("up") ?? query.get("down")));
  if (sortColumn) Object.assign(tableState, { sortColumn, direction: query.has("up") ? 1 : -1 });
  state.zoomed = byId("zoom").checked = query.has("zoom");
  return viewAsQuery().size > 0;
}
