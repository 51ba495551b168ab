// A click on a column's title sorts by it. Figures start with the largest, and blank cells go last.

import { around } from "./dom.js";

const BY_WORDS = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Marks the column as the one that its table is sorted by, or turns it round.
 * @param {Element} title
 * @returns {boolean} whether it now descends
 */
export function turnTitle(title) {
  const descends = title.ariaSort ? title.ariaSort === "ascending" : title.classList.contains("n");
  for (const other of title.parentElement?.children ?? []) other.ariaSort = null;
  title.ariaSort = descends ? "descending" : "ascending";
  return descends;
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | string | null} key
 * @param {boolean} descends
 */
export function sortedBy(rows, key, descends) {
  const keyed = rows.map((row) => ({ row, key: key(row) }));
  const isBlank = (/** @type {{ key: unknown }} */ { key }) => key === null || key === "";
  const filled = keyed.filter((one) => !isBlank(one));
  const sign = descends ? -1 : 1;
  if (typeof filled[0]?.key === "number") filled.sort((a, b) => sign * (Number(a.key) - Number(b.key)));
  else filled.sort((a, b) => sign * BY_WORDS(String(a.key), String(b.key)));
  return filled.concat(keyed.filter(isBlank)).map(({ row }) => row);
}

addEventListener("click", (event) => {
  const title = around(event, "table:not(.grid) th");
  const body = title?.closest("table")?.tBodies[0];
  if (!(title instanceof HTMLTableCellElement) || !title.querySelector("button") || !body) return;
  const key = (/** @type {HTMLTableRowElement} */ row) => {
    const { dataset, textContent } = row.cells[title.cellIndex];
    return title.classList.contains("n") ? (dataset.value ? Number(dataset.value) : null) : textContent;
  };
  body.append(...sortedBy([...body.rows], key, turnTitle(title)));
});
