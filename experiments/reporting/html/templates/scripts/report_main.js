// The report page's entry point: it adds the charts, and redraws them when the state, theme or width changes.

function addAllCharts() {
  addFrontCharts();
  addChart("picked", "seeds", runScoresChart, { wide: true });
  if (data.curves) addLearningCurvesCharts(data.curves.measures);

  if (isSearch) addChart("effects", "search", searchProgressChart, { wide: true });
  addHyperparameterCharts();
  if (variedParams.length > 1) {
    // Charts are laid out in two columns. An odd number of them leaves a gap, which the pair chart fills.
    const hasGap = Math.min(variedParams.length, MAX_SINGLE_CHARTS) % 2 === 1;
    const wide = variedParams.length > 2;
    addPairChart({ wide: wide && !hasGap });
    addChart("effects", "parallel", parallelCoordinatesChart, { wide });
  }
}

let drawTimer;

/**
 * Draws the charts one at a time, so that the page can respond to input in between.
 * For printing they are all drawn at once, because the browser does not wait for timers before it prints.
 */
function drawQueue(queue) {
  clearTimeout(drawTimer);
  byId("views").ariaBusy = queue.length > 0 && !state.printing;
  if (state.printing) {
    for (const chart of queue) chart.draw();
  } else if (queue.length) {
    drawTimer = setTimeout(() => {
      queue[0].draw();
      drawQueue(queue.slice(1));
    });
  }
}

/** Redraws every chart, starting with those nearest to the visible part of the page. */
function drawCharts() {
  const distance = ({ figure }) => Math.abs(figure.getBoundingClientRect().top - innerHeight / 3);
  drawQueue(charts.toSorted((a, b) => distance(a) - distance(b)));
}

function redrawOnResize(container) {
  let lastWidth = container.clientWidth;
  const observer = new ResizeObserver(() => {
    if (lastWidth !== container.clientWidth && !state.printing) drawCharts();
    lastWidth = container.clientWidth;
  });
  observer.observe(container);
}

let themeBeforePrinting;

/** Switches to the light theme and the paper's layout for printing, or back again. */
function setPrinting(printing) {
  if (printing === state.printing) return;
  if (printing) themeBeforePrinting = currentTheme();
  document.documentElement.classList.toggle("printing", printing);
  setTheme(printing ? "light" : themeBeforePrinting);
  state.printing = printing;
  applyFilters(); // redraws the table and the charts
}

addAllCharts();

addEventListener("statechange", () => {
  updateTable();
  renderLegend();
  renderRunsTable();
  drawCharts();
});
byId("zoom").addEventListener("change", ({ target }) => {
  state.zoomed = target.checked;
  drawCharts();
});
addEventListener("themechange", drawCharts);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

byId("explorer").hidden = false;
redrawOnResize(byId("views"));
applyFilters(); // draws the table and the charts for the first time

// `mlp-sweep ui` serves a report at /sweep/NAME, and the list of sweeps at /.
const isServedByUi = location.protocol === "http:" && /^\/sweep\/[^/]+$/.test(location.pathname);
if (isServedByUi) document.querySelector("nav").prepend(element("a", { href: "/" }, "All sweeps"));
