// A control for each key. Each has an element, and says which rows it lets through.

const MOST_CHIPS = 15;

const fieldset = (name, ...controls) => element("fieldset", {}, element("legend", {}, name), ...controls);

function chipFilter(name, values, valueOfRow) {
  const boxes = values.map(() => element("input", { type: "checkbox" }));
  const chips = values.map((value, at) => element("label", { class: "chip" }, boxes[at], value));
  const ticked = () => values.filter((_, at) => boxes[at].checked);
  return {
    element: fieldset(name, chips),
    words: () => ticked().length && `${name} ${ticked().join(" or ")}`,
    test(wanted = ticked()) {
      return (row) => wanted.includes(valueOfRow(row));
    },
  };
}

function rangeFilter(key) {
  const numbers = key.numbers.filter((number) => number != null).sort((a, b) => a - b);
  const input = (end, placeholder) =>
    element("input", { type: "number", step: "any", placeholder, "aria-label": `${key.name} ${end}` });
  const [from, to] = [input("from", numbers[0]), input("to", numbers.at(-1))];
  return {
    element: fieldset(key.name, from, "to", to),
    words: () => (from.value || to.value) && `${key.name} ${from.value || numbers[0]} to ${to.value || numbers.at(-1)}`,
    test() {
      const [low, high] = [Number(from.value || -Infinity), Number(to.value || Infinity)];
      const inside = (number) => number != null && low <= number && number <= high;
      return (row) => inside(key.numbers[levelOf(key, row)]);
    },
  };
}

function textFilter(key) {
  const input = element("input", { type: "search", placeholder: "contains", "aria-label": `${key.name} contains` });
  return {
    element: fieldset(key.name, input),
    words: () => input.value && `${key.name} containing ${input.value}`,
    test: () => (row) => valueOf(key, row).toLowerCase().includes(input.value.toLowerCase()),
  };
}

function keyFilter(key) {
  if (key.continuous) return rangeFilter(key);
  return key.values.length > MOST_CHIPS
    ? textFilter(key)
    : chipFilter(key.name, key.values, (row) => valueOf(key, row));
}

function columnFilters(name) {
  const values = [...new Set(rows.map((row) => row[name]))].filter(Boolean);
  return values.length > 1 ? [chipFilter(name, values, (row) => row[name])] : [];
}

const filters = [
  ...keys.filter((key) => key.values.length > 1).map(keyFilter),
  ...columnFilters("stage"),
  ...columnFilters("diagnosis"),
];

function readFilters() {
  const active = filters.filter((filter) => filter.words());
  const tests = active.map((filter) => filter.test());
  const words = active.map((filter) => filter.words());
  if (byId("contenders").checked) {
    tests.push((row) => row.could_be_best);
    words.push("could be the best");
  }
  view.rows = rows.filter((row) => tests.every((test) => test(row)));
  const count = `${view.rows.length.toLocaleString("en")} of ${counted(rows.length, "row")}`;
  byId("count").value = view.printing ? [count, ...words].join(" · ") : count;
  announce();
}

byId("facets").append(...filters.map((filter) => filter.element));
byId("filters").addEventListener("input", readFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("reset", () => {
  view.chosen = null;
  setTimeout(readFilters); // the controls are cleared after this event
});
