// The report page's entry point: it adds the charts, and redraws them when the state, theme or width changes.

/** The chart beside the short answer. Like the answer, it follows neither the filters nor the picks. */
function leadingChart(width) {
  const hasNoRival = isSearch && data.ranked === 1;
  return hasNoRival ? progressChart(triesAmong(rows), []) : leadersChart(width);
}

function addAllCharts() {
  if (byId("leaders")) addChart("leaders", "leaders", leadingChart);
  addFrontCharts();
  addChart("picked", "seeds", runScoresChart, { wide: true });
  if (data.curves) addLearningCurvesCharts(data.curves.measures);

  if (isSearch) addChart("effects", "search", filteredProgressChart, { wide: true });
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
  document.querySelector("main").ariaBusy = queue.length > 0 && !state.printing;
  if (state.printing) {
    for (const chart of queue) chart.draw();
  } else if (queue.length) {
    drawTimer = setTimeout(() => {
      queue[0].draw();
      drawQueue(queue.slice(1));
    });
  }
}

/** Redraws every chart that is not folded away, starting with those nearest to the visible part of the page. */
function drawCharts() {
  const distance = ({ figure }) => Math.abs(figure.getBoundingClientRect().top - innerHeight / 3);
  const unfolded = charts.filter(({ figure }) => !figure.closest("details:not([open])"));
  drawQueue(unfolded.sort((a, b) => distance(a) - distance(b)));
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
  saveViewInAddress();
  updateTable();
  renderLegend();
  renderRunsTable();
  drawCharts();
});
byId("zoom").addEventListener("change", ({ target }) => {
  state.zoomed = target.checked;
  notifyStateChange();
});
byId("explore").addEventListener("toggle", () => {
  if (byId("explore").open && !state.printing) applyFilters(); // only now do the table and the charts have a size
});
addEventListener("themechange", drawCharts);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

byId("explorer").hidden = false;
if (restoreViewFromAddress()) byId("explore").open = true;
redrawOnResize(document.querySelector("main"));
applyFilters(); // draws the table and the charts for the first time
