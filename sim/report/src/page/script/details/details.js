// The details of what is picked, and then of each thing that holds it.

import { element, fill, note } from "../dom.js";
import { FOCUS_FIELDS, onFocus } from "../focus.js";
import { greatest, rowsWhere } from "../numbers.js";
import { contents, whoseWords } from "../runs.js";
import { selection } from "../selection.js";
import { jobCard, queryCard, stageCard, taskCard } from "./cards.js";

/** @param {import("../focus.js").Focus} focus */
function lackingWords({ run, job, lacking }) {
  const node = job < 0 ? undefined : run.nodesOf(job).find((row) => run.nodes.id[row] === selection.stage);
  if (node === undefined) return `The page has no ${lacking}${contents.choices.length > 1 ? ` in “${run.label}”` : ""}.`;
  const why = /^why: +(.*)/m.exec(run.nodes.remarks[node])?.[1];
  return `Stage ${selection.stage} ran no task${why ? `: ${why}` : ""}.`;
}

onFocus((focus, changed) => {
  const slot = document.getElementById("details");
  if (!slot || !changed(...FOCUS_FIELDS)) return;
  const { run, query, job, stages, task, lacking } = focus;
  const whose = whoseWords(run);
  const notice = lacking && element("p", { class: "notice" }, lackingWords(focus));
  if (job >= 0 || query >= 0) {
    const cards = [task >= 0 && taskCard(focus), stages.length > 0 && stageCard(focus), job >= 0 && jobCard(focus, job)];
    // A query's graphs are those of its jobs, so it comes with the longest.
    const longest = job < 0 ? greatest(run.jobsOf(query), (row) => run.jobs.time[row]) : -1;
    const more = longest < 0 ? [] : [note("Its longest job:"), jobCard(focus, longest)];
    return fill(slot, whose && note(whose), notice, ...cards, query >= 0 && queryCard(focus), ...more);
  }
  const slowest = greatest(rowsWhere(run.jobs.rows), (row) => run.jobs.time[row]);
  const first = [run.jobs.id.indexOf(contents.job ?? -1), slowest].find((row) => row >= 0);
  const lead = `${whose}${run.jobs.rows > 1 && first === slowest ? "This is the slowest job. " : ""}Open any query, job, stage or task from a table, the timeline or the search.`;
  fill(slot, notice, note(lead), first !== undefined && jobCard(focus, first));
});
