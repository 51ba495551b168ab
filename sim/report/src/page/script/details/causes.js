// Where time went: the causes that the study gave each step of a critical path, as bars and in words.

import { element } from "../dom.js";
import { duration, percent } from "../format.js";
import { Grid, timeColumn } from "../grid.js";
import { rowsWhere } from "../numbers.js";
import { contents } from "../runs.js";

/** @typedef {import("../runs.js").Steps} Steps */

/**
 * The causes of some steps together, less those without any time.
 * @param {Steps} steps
 * @param {number[]} rows
 */
export function causesOf(steps, rows) {
  const all = contents.causes.map((cause) => ({ ...cause, ms: rows.reduce((sum, row) => sum + steps[cause.name][row], 0) }));
  return all.filter(({ ms }) => ms > 0);
}

/** @typedef {ReturnType<typeof causesOf>} Spent */

/** @param {Spent} causes */
export const totalOf = (causes) => causes.reduce((sum, { ms }) => sum + ms, 0);

/** @param {Spent} causes */
const largestFirst = (causes) => causes.toSorted((a, b) => b.ms - a.ms);

/**
 * A bar for each cause, with its name beside it.
 * @param {Spent} causes
 */
export function causeBars(causes) {
  const total = totalOf(causes);
  return element("div", { class: "causes" }, ...largestFirst(causes).map(({ name, words, colour, ms }) => element("div", { "data-cause": name, "data-ms": ms },
    element("span", {}, words),
    element("span", { class: "track" }, element("i", { style: `width: ${(ms / total) * 100}%; background: var(--${colour})` })),
    element("span", { class: "n" }, duration(ms)),
    element("small", { class: "n" }, percent(ms / total)))));
}

/**
 * A row for each step, with a bar that stands where the step lies in the whole.
 * @param {Steps} steps
 * @param {number[]} rows in the order of time
 * @param {import("../grid.js").Column[]} naming these and `isMarked` take a position in `rows`
 * @param {(step: number) => boolean} isMarked
 */
export function pathGrid(steps, rows, naming, isMarked) {
  const causes = rows.map((row) => causesOf(steps, [row]));
  let reached = 0;
  const starts = causes.map((own, at) => {
    const start = steps.from?.[rows[at]] ?? reached;
    reached = start + totalOf(own);
    return start;
  });
  const bar = (/** @type {number} */ at) => element("span", { class: "track" },
    element("i", { style: `width: ${(starts[at] / reached) * 100}%` }),
    ...causes[at].map(({ colour, ms }) => element("i", { style: `width: ${(ms / reached) * 100}%; background: var(--${colour})` })));
  const inWords = (/** @type {number} */ at) => largestFirst(causes[at]).slice(0, 3).map(({ words, ms }) => `${duration(ms)} ${words}`).join(", ");
  const grid = new Grid([
    ...naming,
    timeColumn("Time", (at) => totalOf(causes[at])),
    { title: "When", kind: "span", key: (at) => starts[at], cell: bar },
    { title: "Spent", kind: "words", key: inWords },
  ], rowsWhere(rows.length));
  return grid.follow(isMarked).element;
}
