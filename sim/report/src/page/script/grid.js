// A table of any number of rows, which shows one page of them at a time.

import { button, element, fill } from "./dom.js";
import { duration, thousands } from "./format.js";
import { clamp } from "./numbers.js";
import { sortedBy, turnTitle } from "./sorting.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: number) => number | string | null} key what it is sorted by; a column of blanks is left out
 * @property {(row: number) => import("./dom.js").Child} [cell] what it shows, if not the key
 * @property {string} [kind] the class of its cells: `n` for figures
 */

/**
 * A column of figures, in which one below zero is missing.
 * @param {string} title
 * @param {(row: number) => number | undefined} of
 * @param {(figure: number) => string} show
 * @returns {Column}
 */
export function figureColumn(title, of, show = thousands) {
  const key = (/** @type {number} */ row) => ((of(row) ?? -1) < 0 ? null : (of(row) ?? null));
  return { title, key, kind: "n", cell: (row) => key(row) !== null && show(key(row) ?? 0) };
}

/** @type {(title: string, of: (row: number) => number | undefined) => Column} */
export const timeColumn = (title, of) => figureColumn(title, of, duration);

export class Grid {
  /**
   * @param {Column[]} columns
   * @param {number[]} rows
   * @param {{ sortBy?: string, pageSize?: number }} options `sortBy` is the title of a column
   */
  constructor(columns, rows, { sortBy, pageSize = 10 } = {}) {
    this.columns = columns.filter(({ key }) => rows.some((row) => key(row) !== null && key(row) !== ""));
    this.pageSize = pageSize;
    this.all = rows;
    this.rows = rows;
    this.first = 0;
    /** @type {(row: number) => unknown} */
    this.passes = () => true;
    /** @type {(row: number) => unknown} */
    this.isMarked = () => false;
    this.body = element("tbody");
    this.count = element("span");
    this.turners = [-1, 1].map((step) => button(step < 0 ? "Previous" : "Next", () => this.showFrom(this.first + step * pageSize)));
    this.pager = element("div", { class: "controls pager" }, this.count, ...this.turners);
    const titles = this.columns.map((column) => {
      const title = element("th", { class: column.kind }, element("button", { type: "button" }, column.title));
      title.addEventListener("click", () => this.sort(column, title));
      return title;
    });
    const table = element("table", { class: "grid" }, element("thead", {}, element("tr", {}, ...titles)), this.body);
    this.element = element("div", { class: "paged" }, element("div", { class: "table" }, table), this.pager);
    const sorted = this.columns.findIndex(({ title }) => title === sortBy);
    if (sorted < 0) this.showFrom(0);
    else this.sort(this.columns[sorted], titles[sorted]);
  }

  /**
   * @param {Column} column
   * @param {Element} title
   */
  sort(column, title) {
    this.all = sortedBy(this.all, column.key, turnTitle(title));
    this.rows = this.all.filter(this.passes);
    this.showFrom(0);
  }

  /**
   * Keeps the rows that pass, and turns to the first that is marked.
   * @param {(row: number) => unknown} isMarked
   * @param {(row: number) => unknown} passes
   */
  follow(isMarked, passes = () => true) {
    Object.assign(this, { isMarked, passes, rows: this.all.filter(passes) });
    const marked = this.rows.findIndex(isMarked);
    this.showFrom(marked < 0 ? 0 : marked - (marked % this.pageSize));
    return this;
  }

  /** @param {number} first */
  showFrom(first) {
    const { rows, pageSize, columns } = this;
    this.first = clamp(first, 0, Math.floor((rows.length - 1) / pageSize) * pageSize);
    const page = rows.slice(this.first, this.first + pageSize);
    fill(this.body, ...page.map((row) => {
      const cells = columns.map(({ key, cell, kind }) => element("td", { class: kind }, cell ? cell(row) : String(key(row) ?? "")));
      return element("tr", { "aria-current": this.isMarked(row) ? "true" : null }, ...cells);
    }));
    const filtered = rows.length < this.all.length ? ` that match, of ${thousands(this.all.length)}` : "";
    const range = `${thousands(this.first + 1)} to ${thousands(this.first + page.length)} of ${thousands(rows.length)}`;
    this.count.textContent = rows.length ? range + filtered : "None matches.";
    this.pager.hidden = rows.length <= pageSize && !filtered;
    // A button that is `disabled` would drop the keyboard's focus.
    this.turners[0].ariaDisabled = String(this.first === 0);
    this.turners[1].ariaDisabled = String(this.first + pageSize >= rows.length);
  }
}
