// Lays out the charts, and redraws when the view, the theme or the width changes.

if (searched) addChart("effects", "search", searchChart, { wide: true });
addKeyCharts();
if (variedKeys.length > 1) {
  const wide = variedKeys.length > 2;
  const fillsARow = Math.min(variedKeys.length, MOST_KEY_CHARTS) % 2 === 1;
  addPairChart(wide && !fillsARow);
  addChart("effects", "parallel", parallelChart, { wide });
}

let nextChart;

const distanceFromView = ({ frame }) => Math.abs(frame.getBoundingClientRect().top - innerHeight / 3);

/** One at a time and the nearest first, so that the page answers the reader in between. A print cannot wait. */
function drawCharts(waiting = charts.toSorted((a, b) => distanceFromView(a) - distanceFromView(b))) {
  clearTimeout(nextChart);
  byId("views").ariaBusy = waiting.length > 0 && !view.printing;
  if (view.printing) return waiting.forEach((chart) => chart.draw());
  if (!waiting.length) return;
  nextChart = setTimeout(() => {
    waiting[0].draw();
    drawCharts(waiting.slice(1));
  });
}

addEventListener("viewchange", () => {
  updateTable();
  fillLegend();
  fillRuns();
  drawCharts();
});
byId("zoom").addEventListener("change", ({ target }) => {
  view.zoomed = target.checked;
  drawCharts();
});
addEventListener("themechange", () => drawCharts());

byId("explorer").hidden = false;
let drawnWidth = byId("views").clientWidth;
new ResizeObserver(() => {
  if (drawnWidth !== byId("views").clientWidth && !view.printing) drawCharts();
  drawnWidth = byId("views").clientWidth;
}).observe(byId("views"));

let themeOnScreen;

function setPrinting(printing) {
  if (printing === view.printing) return;
  if (printing) themeOnScreen = currentTheme();
  document.documentElement.classList.toggle("printing", printing);
  setTheme(printing ? "light" : themeOnScreen);
  view.printing = printing;
  readFilters();
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

readFilters();

if (location.protocol === "http:" && /^\/sweep\/[^/]+$/.test(location.pathname)) {
  document.querySelector("nav").prepend(element("a", { href: "/" }, "All sweeps")); // served by `mlp-sweep ui`
}
