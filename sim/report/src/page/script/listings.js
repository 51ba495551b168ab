// The tables of the run that is looked at. They keep what the filters leave, and mark what is picked.

import { jobColumns, queryColumns, stageColumns } from "./columns.js";
import { element, fill, note } from "./dom.js";
import { FOCUS_FIELDS, onFocus } from "./focus.js";
import { thousands } from "./format.js";
import { Grid } from "./grid.js";
import { passing } from "./matching.js";
import { rowsWhere } from "./numbers.js";
import { contents, whoseWords } from "./runs.js";

/** @type {Record<string, Grid>} */
const listings = {};
/** @type {import("./runs.js").Run | null} */
let listedRun = null;

/** @param {import("./runs.js").Run} run */
function listRun(run) {
  const whose = whoseWords(run);
  const cut = run.jobs.rows < run.run.jobs[0] ? `The page has room for the first ${thousands(run.jobs.rows)} of ${thousands(run.run.jobs[0])} jobs.` : "";
  for (const [id, columns] of /** @type {const} */ ([["queries", queryColumns], ["jobs", jobColumns], ["stages", stageColumns]])) {
    const slot = document.getElementById(id);
    if (!slot) continue;
    listings[id] = new Grid(columns(run), rowsWhere(run[id].rows), { sortBy: "Time", pageSize: 12 });
    fill(slot, (whose || cut) && note(whose + cut), listings[id].element);
  }
  // The page comes with the parts of its own run.
  for (const [id, html] of listedRun || run.key !== contents.main ? Object.entries(run.parts) : []) {
    const template = element("template");
    // eslint-disable-next-line no-restricted-properties -- blocks.rs wrote it, and has escaped every name.
    template.innerHTML = html ?? "";
    document.getElementById(id)?.replaceChildren(template.content);
  }
  listedRun = run;
}

onFocus(({ run, query, job, stages }, changed) => {
  if (!changed(...FOCUS_FIELDS, "find", "pool")) return;
  if (run !== listedRun) listRun(run);
  const [passes, jobs] = [passing(run), new Set(job < 0 && query >= 0 ? run.jobsOf(query) : [job])];
  listings.queries?.follow((row) => row === query, (row) => !passes || passes.query[row]);
  listings.jobs?.follow((row) => jobs.has(row), (row) => !passes || passes.job[row]);
  listings.stages?.follow((row) => (stages.length ? stages.includes(row) : jobs.has(run.stages.job[row])), (row) => !passes || passes.stage[row]);
});
