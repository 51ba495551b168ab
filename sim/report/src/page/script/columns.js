// The columns of the tables of queries, jobs, stages and tasks.

import { element } from "./dom.js";
import { clipped, duration, exactDuration } from "./format.js";
import { figureColumn, timeColumn } from "./grid.js";
import { linkTo } from "./links.js";
import { contents, executorOf } from "./runs.js";

/** @typedef {import("./runs.js").Run} Run */
/** @typedef {import("./grid.js").Column} Column */

/**
 * The id and the name, which both open the row.
 * @param {"Query" | "Job" | "Stage"} title
 * @param {import("./runs.js").Timed} table
 * @returns {Column[]}
 */
export function namingColumns(title, { id, name }) {
  const link = (/** @type {number} */ row, /** @type {string} */ label) => linkTo({ [title.toLowerCase()]: id[row] }, label);
  const nameLink = (/** @type {number} */ row) => Object.assign(link(row, clipped(name[row], 48)), { tabIndex: -1, title: name[row] });
  return [
    { title, kind: "n id", key: (row) => id[row], cell: (row) => link(row, String(id[row])) },
    { title: "Name", key: (row) => name[row], cell: nameLink },
  ];
}

/** @param {string} outcome */
export function outcomeWords(outcome) {
  return outcome === "success" ? outcome : element("b", { class: outcome === "killed" ? null : "bad" }, outcome);
}

/** @type {(outcomes: string[]) => Column} */
const outcomeColumn = (outcomes) => ({ title: "Outcome", key: (row) => outcomes[row], cell: (row) => outcomeWords(outcomes[row]) });

/** @type {(run: Run, submit: Float64Array) => Column} */
const submittedColumn = ({ start }, submit) => ({
  title: "Submitted",
  kind: "n",
  key: (row) => submit[row],
  cell: (row) => (submit[row] < start ? "−" : "") + duration(Math.abs(submit[row] - start)),
});

/** @type {(run: Run) => Column} */
export const poolColumn = ({ pools, jobs }) => ({
  title: "Pool",
  key: (row) => (pools.name.length > 1 ? clipped(pools.name[jobs.pool[row]], 32) : ""),
});

/** @type {(run: Run) => Column[]} */
export const queryColumns = (run, { queries } = run) => [
  ...namingColumns("Query", queries),
  { title: "User", key: (row) => clipped(queries.user[row], 32) },
  submittedColumn(run, queries.submit),
  timeColumn("Time", (row) => queries.time[row]),
  timeColumn("Recorded", (row) => queries.recorded?.[row]),
  figureColumn("Jobs", (row) => queries.members[row]),
  outcomeColumn(queries.outcome),
];

/** @type {(run: Run) => Column[]} */
export const jobColumns = (run, { jobs } = run) => [
  ...namingColumns("Job", jobs),
  poolColumn(run),
  { title: "User", key: (row) => clipped(jobs.user[row], 32) },
  submittedColumn(run, jobs.submit),
  timeColumn("Time", (row) => jobs.time[row]),
  timeColumn("Recorded", (row) => jobs.recorded?.[row]),
  figureColumn("Slowdown", (row) => jobs.slowdown?.[row], (hundredths) => `${(hundredths / 100).toFixed(2)}×`),
  figureColumn("Tasks", (row) => jobs.tasks[row]),
  { title: "Mostly", key: (row) => contents.causes[jobs.cause?.[row] ?? -1]?.words ?? "" },
  outcomeColumn(jobs.outcome),
];

/** @type {(run: Run) => Column[]} */
export const stageColumns = (run, { stages, jobs } = run) => [
  ...namingColumns("Stage", stages),
  figureColumn("Retry", (row) => stages.attempt?.[row] || undefined),
  { title: "Job", kind: "n", key: (row) => jobs.id[stages.job[row]] },
  figureColumn("Tasks", (row) => stages.tasks[row]),
  submittedColumn(run, stages.submit),
  timeColumn("Time", (row) => stages.time[row]),
  timeColumn("Median task", (row) => stages.median[row]),
  timeColumn("Longest task", (row) => stages.longest[row]),
  figureColumn("Unsuccessful", (row) => stages.unsuccessful[row] || undefined),
  outcomeColumn(stages.outcome),
];

/** @type {(run: Run) => Column[]} */
export const taskColumns = (run, { tasks } = run) => [
  { title: "Task", kind: "n id", key: (row) => tasks.id[row], cell: (row) => linkTo({ task: tasks.id[row] }, String(tasks.id[row])) },
  figureColumn("Partition", (row) => tasks.partition[row], String),
  { title: "Executor", key: (row) => tasks.lane[row], cell: (row) => clipped(executorOf(run, row), 48) },
  { title: "Locality", key: (row) => tasks.locality[row] },
  figureColumn("Launched", (row) => tasks.launch[row] - run.start, exactDuration),
  figureColumn("Time", (row) => tasks.time[row], exactDuration),
  { title: "Copy", key: (row) => (tasks.speculative[row] ? "speculative" : "") },
  outcomeColumn(tasks.outcome),
];
