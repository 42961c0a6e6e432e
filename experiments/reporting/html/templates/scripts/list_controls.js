// The controls above the list of sweeps. The server searches and sorts, so the address always says what is shown.

const queryForm = byId("query");
const compareButton = byId("compare").querySelector("button");

function applyQuery() {
  const given = [...new FormData(queryForm)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(given)}`);
  refresh();
}

function countTicks() {
  const count = new FormData(byId("compare")).getAll("sweep").length;
  compareButton.disabled = count < 2;
  compareButton.textContent = count < 2 ? "Tick two sweeps to compare" : `Compare ${count} sweeps`;
}

queryForm.addEventListener("input", applyQuery);
queryForm.addEventListener("submit", (submission) => submission.preventDefault());
byId("compare").addEventListener("submit", () => (compareButton.textContent = "Comparing…"));
for (const type of ["change", "refreshed", "pageshow"]) addEventListener(type, countTicks);
countTicks();
