// The form that filters rows by hyperparameter, stage, diagnosis, `require` and the Pareto front.
//
// A filter is an object with three members:
//   element      its controls
//   describe()   its setting in words, or a falsy value if it is not set
//   predicate()  a function that says whether a row passes its current setting
//
// An input's `name` stands for it in the page's address.

const MAX_CHECKBOXES = 15; // a hyperparameter with more values gets a text box

const fieldset = (name, ...controls) => element("fieldset", {}, element("legend", {}, name), ...controls);

function checkboxFilter(name, inputName, values, valueOfRow) {
  const boxes = values.map((value) => element("input", { type: "checkbox", name: inputName, value }));
  const labels = values.map((value, index) => element("label", { class: "chip" }, boxes[index], value));
  const checkedValues = () => values.filter((_, index) => boxes[index].checked);
  return {
    element: fieldset(name, labels),
    describe: () => checkedValues().length && `${name} ${checkedValues().join(" or ")}`,
    predicate() {
      const wanted = checkedValues();
      return (row) => wanted.includes(valueOfRow(row));
    },
  };
}

function rangeFilter(param) {
  const numbers = param.numbers.filter((number) => number != null).sort((a, b) => a - b);
  const [min, max] = [numbers[0], numbers.at(-1)];
  const input = (end, placeholder) =>
    element("input", {
      type: "number",
      step: "any",
      name: `${end}.${param.name}`,
      placeholder,
      "aria-label": `${param.name} ${end}`,
    });
  const from = input("from", min);
  const to = input("to", max);
  return {
    element: fieldset(param.name, from, "to", to),
    describe: () => (from.value || to.value) && `${param.name} ${from.value || min} to ${to.value || max}`,
    predicate() {
      const low = Number(from.value || -Infinity);
      const high = Number(to.value || Infinity);
      const inRange = (number) => number != null && low <= number && number <= high;
      return (row) => inRange(numberOf(param, row));
    },
  };
}

function textFilter(param) {
  const input = element("input", {
    type: "search",
    name: `contains.${param.name}`,
    placeholder: "contains",
    "aria-label": `${param.name} contains`,
  });
  return {
    element: fieldset(param.name, input),
    describe: () => input.value && `${param.name} containing ${input.value}`,
    predicate: () => (row) => valueOf(param, row).toLowerCase().includes(input.value.toLowerCase()),
  };
}

function hyperparameterFilter(param) {
  if (param.continuous) return rangeFilter(param);
  if (param.values.length > MAX_CHECKBOXES) return textFilter(param);
  return checkboxFilter(param.name, `key.${param.name}`, param.values, (row) => valueOf(param, row));
}

/** A filter for a field of the rows, or null if the field has fewer than two values. */
function fieldFilter(field) {
  const values = [...new Set(rows.map((row) => row[field]))].filter(Boolean);
  return values.length > 1 ? checkboxFilter(field, field, values, (row) => row[field]) : null;
}

const filters = [
  ...singleKeys.filter((param) => param.values.length > 1).map(hyperparameterFilter),
  fieldFilter("stage"),
  fieldFilter("require"),
  rows.some((row) => row.front) && checkboxFilter("Pareto front", "front", ["yes"], (row) => row.front),
  fieldFilter("diagnosis"),
].filter(Boolean);

function applyFilters() {
  const active = filters.filter((filter) => filter.describe());
  const predicates = active.map((filter) => filter.predicate());
  const descriptions = active.map((filter) => filter.describe());
  if (byId("contenders").checked) {
    predicates.push((row) => row.could_be_best);
    descriptions.push("could be the best");
  }
  state.rows = rows.filter((row) => predicates.every((passes) => passes(row)));

  // A printed page hides the controls, so it lists their settings after the count.
  const count = `${state.rows.length.toLocaleString("en")} of ${pluralize(rows.length, "row")}`;
  byId("count").value = state.printing ? [count, ...descriptions].join(" · ") : count;
  notifyStateChange();
}

byId("facets").append(...filters.map((filter) => filter.element));
byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("reset", () => setTimeout(applyFilters)); // the controls clear only after this event
