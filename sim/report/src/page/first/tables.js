// A click on a column's title sorts by it; figures start with the largest. Blank cells go last.

for (const title of document.querySelectorAll("th")) {
  title.addEventListener("click", () => {
    const isNumeric = title.classList.contains("n");
    const before = title.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : isNumeric;
    for (const other of title.parentElement.children) other.removeAttribute("aria-sort");
    title.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const key = (row) => (isNumeric ? row.cells[title.cellIndex].dataset.value : row.cells[title.cellIndex].textContent);
    const compare = isNumeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const body = title.closest("table").tBodies[0];
    const rows = [...body.rows].map((row) => ({ row, key: key(row) }));
    rows.sort((a, b) => !a.key - !b.key || (descending ? -1 : 1) * compare(a.key, b.key));
    body.append(...rows.map(({ row }) => row));
  });
}
