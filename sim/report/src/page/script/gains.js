// The queries and jobs that gained and lost most between the two runs.

import { namingColumns, outcomeWords } from "./columns.js";
import { element, fill, note } from "./dom.js";
import { FOCUS_FIELDS, onFocus } from "./focus.js";
import { counted, duration, percent, thousands } from "./format.js";
import { Grid, timeColumn } from "./grid.js";
import { passing } from "./matching.js";
import { rowsWhere } from "./numbers.js";

/** @typedef {import("./runs.js").Run} Run */

/**
 * @param {"Query" | "Job"} title
 * @param {import("./runs.js").Timed} after
 * @param {import("./runs.js").Timed} before
 * @param {[Float64Array, Float64Array]} keys what pairs a row of the one with a row of the other
 */
function gainTables(title, after, before, keys) {
  const rowBefore = new Map(Array.from(keys[1], (key, row) => [key, row]));
  const earlier = keys[0].map((key) => rowBefore.get(key) ?? -1);
  const change = (/** @type {number} */ row) => after.time[row] - before.time[earlier[row]];
  // What fails ends early, which must not pass for a gain.
  const failing = (/** @type {number} */ row) => Number(after.outcome[row] === "failed") - Number(before.outcome[earlier[row]] === "failed");
  const paired = rowsWhere(after.rows, (row) => earlier[row] >= 0);
  const all = title === "Job" ? counted(paired.length, "job") : counted(paired.length, "query", "queries");
  const sides = [-1, 1].map((sign) => {
    const rows = paired.filter((row) => (failing(row) || Math.sign(change(row))) === sign);
    rows.sort((a, b) => sign * (failing(b) - failing(a) || change(b) - change(a)));
    const changeCell = (/** @type {number} */ row) => {
      if (failing(row)) return sign > 0 ? outcomeWords("now fails") : "no longer fails";
      const [mark, was] = [sign < 0 ? "−" : "+", before.time[earlier[row]]];
      const share = was ? element("small", {}, ` (${percent(Math.abs(change(row)) / was)})`) : null;
      return element("span", { class: sign < 0 ? "good" : "bad" }, mark + duration(Math.abs(change(row))), share);
    };
    const grid = new Grid([
      ...namingColumns(title, after),
      { title: "Change", kind: "n", key: (row) => Math.abs(change(row)), cell: changeCell },
      timeColumn("From", (row) => before.time[earlier[row]]),
      timeColumn("To", (row) => after.time[row]),
    ], rows, { pageSize: 5 });
    const heading = `${thousands(rows.length)} of ${all} ${sign < 0 ? "gained" : "lost"}`;
    return { grid, element: element("div", {}, element("h3", {}, heading), rows.length > 0 && grid.element) };
  });
  return { grids: sides.map(({ grid }) => grid), element: paired.length > 0 && element("div", { class: "halves" }, ...sides.map((side) => side.element)) };
}

/** @type {{ run: Run, other: Run, queries: Grid[], jobs: Grid[] } | null} */
let gainsShown = null;

onFocus(({ run, other, query, job }, changed) => {
  const slot = document.getElementById("gains");
  if (!slot || !changed(...FOCUS_FIELDS, "find", "pool")) return;
  if (!other) {
    gainsShown = null;
    return fill(slot, note("Choose two runs above the timeline to see what differs."));
  }
  if (gainsShown?.run !== run || gainsShown.other !== other) {
    const queries = gainTables("Query", run.queries, other.queries, [run.queries.id, other.queries.id]);
    const jobs = gainTables("Job", run.jobs, other.jobs, [run.jobs.spec, other.jobs.spec]);
    const lead = ["From ", element("b", {}, other.label), " to ", element("b", {}, run.label), ". These are single runs, so a small change may be luck."];
    fill(slot, element("p", {}, ...lead), queries.element, jobs.element);
    gainsShown = { run, other, queries: queries.grids, jobs: jobs.grids };
  }
  const passes = passing(run);
  gainsShown.queries.forEach((grid) => grid.follow((row) => row === query, (row) => !passes || passes.query[row]));
  gainsShown.jobs.forEach((grid) => grid.follow((row) => row === job, (row) => !passes || passes.job[row]));
});
