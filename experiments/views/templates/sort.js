for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (row) => Number(row.cells[column].dataset.order) || 0;
      const body = table.tBodies[0];
      body.append(...[...body.rows].sort((a, b) => sign * (order(a) - order(b))));
    };
  });
}
