// The score against one key, and against two.

const MOST_KEY_CHARTS = 6; // with more keys, the last chart has a menu

/** The keys that vary, those that mattered most first. */
const variedKeys = data.byImportance.map((name) => keys.find((key) => key.name === name));
const keyMenu = (label, chosen) =>
  menu(
    label,
    variedKeys.map((key) => key.name),
    chosen,
  );

/** The first row of each group. Given rows best first, that is its best. */
function bestOfEach(ranked, groupOf) {
  const best = new Map();
  for (const row of ranked) if (!best.has(groupOf(row))) best.set(groupOf(row), row);
  return [...best.values()];
}

/** Spreads rows that share a value. The golden ratio keeps neighbours in the ranking apart. */
function spreadPlace(key, row) {
  const crowding = Math.min(0.55, (0.1 * rows.length) / key.values.length);
  const lane = key.continuous || variedKeys.length === 1 ? 0 : crowding / Math.max(1.5, key.values.length - 1);
  return placeOf(key, row) + lane * (((row.at * 0.618 + 0.5) % 1) - 0.5);
}

function keyChart(key) {
  const all = surveyedRows();
  const shown = fewEnough(all);
  const traces = [];
  let caption = "A dot is a configuration's mean";
  if (shown.reduce((sum, row) => sum + row.n, 0) <= MOST_MARKS && shown.some((row) => row.n > 1)) {
    const x = shown.flatMap((row) => row.runs.map(() => spreadPlace(key, row)));
    const y = shown.flatMap((row) => row.runs.map(scoreOf)).map(onScale);
    traces.push({
      mode: "markers",
      x,
      y,
      hoverinfo: "skip",
      marker: { color: colour("faint"), size: 3, opacity: 0.7 },
    });
    caption += ", and a speck is a run";
  }
  if (key.numbers && !key.continuous) {
    const numbered = all.filter((row) => key.numbers[levelOf(key, row)] != null);
    const best = bestOfEach(numbered, (row) => levelOf(key, row)).sort((a, b) => levelOf(key, a) - levelOf(key, b));
    const [x, y] = [best.map((row) => spreadPlace(key, row)), best.map((row) => onScale(row.mean))];
    traces.push({ mode: "lines", x, y, hoverinfo: "skip", line: { color: colour("faint"), width: 1.5 } });
    caption += ". The line joins the best at each value";
  }
  traces.push(...meanDots(shown, all, (row) => spreadPlace(key, row)));
  return {
    title: `By ${key.name}`,
    caption: `${caption}.${sampleNote(shown, all)}${scaleNote(shown)}`,
    traces,
    layout: { xaxis: keyAxis(key), yaxis: metricAxis(all) },
  };
}

/** From worst to best. Zoomed in, all that is behind the leaders gets the worst colour. */
function scoreColours(ranked) {
  const means = (view.zoomed ? leadersOf(ranked) : ranked).map((row) => onScale(row.mean));
  const [cmin, cmax] = [means[0], means.at(-1)].sort((a, b) => a - b);
  const colorbar = { thickness: 10, outlinewidth: 0, tickformat: scoreAxis().tickformat };
  return { colorscale: "Viridis", reversescale: metric.sign < 0, cmin, cmax, colorbar };
}

function cellsTrace(across, up, best, width) {
  const grid = () => up.values.map(() => across.values.map(() => null));
  const [z, text, hovertext, customdata] = [grid(), grid(), grid(), grid()];
  for (const row of best) {
    const [y, x] = [levelOf(up, row), levelOf(across, row)];
    z[y][x] = row.mean;
    text[y][x] = offScale(row.mean) ? row.mean.toExponential(0) : row[`text_${rankingScore.k}`];
    hovertext[y][x] = rowTooltip(row);
    customdata[y][x] = row.at;
  }
  const roomy = (width - 150) / across.values.length > 44 && up.values.length <= 10;
  const labels = roomy && {
    text: text.map((line) => line.map((cell) => cell ?? "")),
    texttemplate: "%{text}",
    textfont: { size: 12 },
  };
  const cells = { x: across.places, y: up.places, z, hovertext, customdata, xgap: 2, ygap: 2, hoverongaps: false };
  return { type: "heatmap", coloraxis: "coloraxis", ...cells, ...labels };
}

function pairChart(across, up, width) {
  const all = surveyedRows();
  const layout = { xaxis: keyAxis(across), yaxis: keyAxis(up) };
  const title = "By two keys:";
  const zoomed = view.zoomed ? " Zoomed in: the colours span the leaders." : edgeNote(all, "share a colour");
  if (!across.sampled && !up.sampled && across.values.length * up.values.length <= MOST_MARKS) {
    const caption = `A cell is the best mean ${metric.title} with these two values.${zoomed}`;
    const best = bestOfEach(all, (row) => `${levelOf(across, row)} ${levelOf(up, row)}`);
    return {
      title,
      caption,
      traces: [cellsTrace(across, up, best, width)],
      layout: { ...layout, coloraxis: scoreColours(best) },
    };
  }
  const shown = fewEnough(all).toReversed(); // the best on top
  const dots = rowDots(
    shown,
    (row) => spreadPlace(across, row),
    (row) => spreadPlace(up, row),
    {
      color: shown.map((row) => row.mean),
      coloraxis: "coloraxis",
      size: shown.length > 200 ? 6 : 10,
      line: { color: colour("faint"), width: 0.5 },
    },
  );
  const caption = `A dot is a configuration, coloured by its mean ${metric.title}.${sampleNote(shown, all)}${zoomed}`;
  return { title, caption, traces: [dots], layout: { ...layout, coloraxis: scoreColours(all) } };
}

function addKeyCharts() {
  const fixed = variedKeys.length > MOST_KEY_CHARTS ? variedKeys.slice(0, MOST_KEY_CHARTS - 1) : variedKeys;
  for (const key of fixed) addChart("effects", `by-${key.name}`, () => keyChart(key), { wide: fixed.length === 1 });
  if (fixed !== variedKeys) {
    const choice = keyMenu("Key", fixed.length);
    const describe = () => ({ ...keyChart(variedKeys[choice.selectedIndex]), title: "By" });
    addChart("effects", "by-key", describe, { controls: [choice] });
  }
}

function addPairChart(wide) {
  const controls = [keyMenu("Key across", 0), keyMenu("Key up", 1)];
  const describe = (width) => pairChart(...controls.map((choice) => variedKeys[choice.selectedIndex]), width);
  addChart("effects", "two-keys", describe, { controls, wide });
}
