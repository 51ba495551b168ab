// A card each for a task, a stage, a job and a query.

import { jobColumns, outcomeWords, stageColumns, taskColumns } from "../columns.js";
import { button, element, facts, note } from "../dom.js";
import { choosePair } from "../focus.js";
import { clipped, counted, duration, thousands } from "../format.js";
import { Grid, timeColumn } from "../grid.js";
import { linkTo } from "../links.js";
import { greatest, rowsWhere } from "../numbers.js";
import { contents, sameJob, sameStages } from "../runs.js";
import { reveal } from "../sections.js";
import { NOTHING_PICKED, select } from "../selection.js";
import { taskFacts } from "../timeline/chart.js";
import { Viewport, WHOLE_VIEW } from "../timeline/viewport.js";
import { causeBars, causesOf, pathGrid } from "./causes.js";
import { stageGraph } from "./graph.js";
import { taskSpread } from "./spread.js";

/** @typedef {import("../focus.js").Focus} Focus */
/** @typedef {import("../dom.js").Child} Child */

/**
 * @param {Focus} focus
 * @param {"Task" | "Stage" | "Job" | "Query"} kind
 * @param {{ id: number, name: string, from: number, time: number }} about
 * @param {Child[]} body
 */
function card({ run, other }, kind, { id, name, from, time }, ...body) {
  const zoom = button("Show on the timeline", () => {
    const margin = time * (kind === "Task" ? 2 : 0.05);
    const picked = { ...NOTHING_PICKED, [kind.toLowerCase()]: id };
    select({ ...picked, ...WHOLE_VIEW, ...new Viewport(other ? [run, other] : [run]).during(from - margin, from + time + margin) });
    reveal(document.getElementById("timeline"));
  });
  const heading = element("h3", {}, `${kind} ${id}`, name && element("span", {}, name));
  return element("article", { class: "card", "data-kind": kind.toLowerCase() }, element("div", { class: "controls" }, heading, zoom), ...body);
}

/** @type {(run: import("../runs.js").Run, job: number) => Child} */
const jobLink = ({ jobs }, job) =>
  Object.assign(linkTo({ job: jobs.id[job] }, `${jobs.id[job]}: ${clipped(jobs.name[job], 32)}`), { title: jobs.name[job] });

/** @type {(title: string, ...body: Child[]) => Child} */
const part = (title, ...body) => body[0] && element("div", {}, element("h4", {}, title), ...body);

/** @type {(lead: string, reason: string | undefined) => Child} */
const failure = (lead, reason) => reason && element("p", { class: "notice failure" }, element("b", {}, lead), ` ${reason}`);

/** @type {(table: import("../runs.js").Timed, row: number) => { id: number, name: string, from: number, time: number }} */
const aboutRow = (table, row) => ({ id: table.id[row], name: table.name[row], from: table.submit[row], time: table.time[row] });

/**
 * The facts that a stage, a job and a query share.
 * @param {Focus} focus
 * @param {"stages" | "jobs" | "queries"} table
 * @param {number} row
 * @param {number | undefined} otherRow that of the same one in the other run
 */
function timedFacts({ run, other }, table, row, otherRow) {
  const [own, theirs] = [run[table], other?.[table]];
  const since = own.submit[row] - run.start;
  const rival = theirs?.time[otherRow ?? -1];
  return {
    Time: duration(own.time[row]),
    [other?.isRecorded ? "Recorded" : `Under ${clipped(other?.label ?? "", 40)}`]:
      rival !== undefined && duration(rival) + (theirs?.outcome[otherRow ?? -1] === "failed" ? ", failed" : ""),
    Submitted: since < 0 ? `${duration(-since)} before the first job` : `at ${duration(since)}`,
    Outcome: outcomeWords(own.outcome[row]),
  };
}

/** @param {Focus} focus a log has no critical paths, but its replay has */
function replayOffer({ run, other }) {
  const key = other?.key ?? contents.main;
  const label = contents.choices.find((choice) => choice.key === key)?.label;
  const look = button(`Open it in “${label}”`, () => choosePair(key, run.key).then(() => reveal(document.getElementById("details"))), { class: "link" });
  return run.isRecorded && note("A log does not say what a job waited for; its simulation does. ", look);
}

/** @param {Focus} focus */
export function taskCard(focus) {
  const { run, task } = focus;
  const [{ tasks, stages }, offers] = [run, document.getElementById("offers")];
  const hasFailed = !["success", "killed"].includes(tasks.outcome[task]);
  return card(focus, "Task", { id: tasks.id[task], name: "", from: tasks.launch[task], time: tasks.time[task] },
    taskFacts(run, task),
    hasFailed && failure("Spark's commonest reason in this stage:", stages.logged[tasks.stage[task]]),
    offers && !run.isRecorded && note(button("Why did it wait? See the offer rounds", () => reveal(offers), { class: "link" })),
    !run.isRecorded && run.jobs.recorded?.some((ms) => ms >= 0) && note("A simulated task has an id of its own. The recorded run has those of the Spark UI."));
}

/** @param {Focus} focus */
export function stageCard(focus) {
  const { run, other, stages: attempts, job, task } = focus;
  const { stages, tasks, steps } = run;
  const stage = task < 0 ? greatest(attempts, (row) => stages.tasks[row]) : tasks.stage[task];
  const id = stages.id[stage];
  const own = rowsWhere(tasks.rows, (row) => stages.id[tasks.stage[row]] === id);
  const succeeded = own.filter((row) => tasks.stage[row] === stage && tasks.outcome[row] === "success");
  const [median, longest] = [stages.median[stage], stages.longest[stage]];
  const onPath = causesOf(steps, run.stepsOf(job).filter((step) => stages.id[steps.stage[step]] === id));
  const node = run.nodesOf(job).find((row) => run.nodes.id[row] === id);
  const remarks = (node === undefined ? "" : run.nodes.remarks[node]).split("\n").map((line) => line.split(/: +(.*)/));
  const plan = remarks.filter(([, words]) => words && words !== stages.name[stage]).map(([name, words]) => [name[0].toUpperCase() + name.slice(1), words]);
  const pathTitle = `Its time on the critical path of job ${run.jobs.id[job]}`;
  return card(focus, "Stage", aboutRow(stages, stage),
    facts({
      ...timedFacts(focus, "stages", stage, other ? sameStages(run, stage, other)[0] : undefined),
      Tasks: thousands(stages.tasks[stage]) + (stages.unsuccessful[stage] ? `, and ${counted(stages.unsuccessful[stage], "unsuccessful attempt")}` : ""),
      "Median task": median >= 0 && duration(median),
      "Longest task": longest >= 0 && duration(longest),
      Skew: median > 0 && stages.tasks[stage] > 1 && `${(longest / median).toFixed(1)}× the median`,
    }),
    failure("In the log, its tasks failed with:", stages.logged[stage]),
    element("div", { class: "halves" },
      part("Times of its successful tasks", succeeded.length > 1 && taskSpread(tasks.time, succeeded)),
      !run.isRecorded && part(pathTitle, onPath.length ? causeBars(onPath) : note("None: the job did not wait for this stage last."))),
    part("In the plan", plan.length > 0 && element("div", { class: "remarks" }, facts(Object.fromEntries(plan)))),
    part("Attempts of the stage", attempts.length > 1 && new Grid(stageColumns(run), attempts).follow((row) => row === stage).element),
    part("Tasks", own.length > 0 && new Grid(taskColumns(run), own, { sortBy: "Time", pageSize: 5 }).follow((row) => row === task).element),
    tasks.rows < run.run.tasks[0] && note(`The page has room for the run's first ${thousands(tasks.rows)} attempts, so some may be missing here.`));
}

/**
 * @param {Focus} focus
 * @param {number} job
 */
export function jobCard(focus, job) {
  const { run, other } = focus;
  const { jobs, stages, steps, behind } = run;
  const [path, waits, pickedStage] = [run.stepsOf(job), run.behindOf(job), stages.id[focus.stages[0]]];
  const stageOf = (/** @type {number} */ at) => steps.stage[path[at]];
  const taskOf = (/** @type {number} */ at) => steps.task[path[at]];
  /** @type {import("../grid.js").Column[]} */
  const naming = [
    { title: "Stage", kind: "n id", key: (at) => stages.id[stageOf(at)] ?? null,
      cell: (at) => stageOf(at) >= 0 && linkTo({ job: jobs.id[job], stage: stages.id[stageOf(at)] }, String(stages.id[stageOf(at)])) },
    { title: "Last task", kind: "n", key: (at) => (taskOf(at) < 0 ? null : taskOf(at)), cell: (at) => taskOf(at) >= 0 && linkTo({ task: taskOf(at) }, String(taskOf(at))) },
  ];
  const rivals = new Grid([
    { title: "Job", key: (row) => jobs.id[behind.job[row]], cell: (row) => jobLink(run, behind.job[row]) },
    { title: "Pool", key: (row) => clipped(run.pools.name[jobs.pool[behind.job[row]]], 24) },
    timeColumn("Time", (row) => behind.time[row]),
  ], waits, { pageSize: 4 });
  const own = rowsWhere(stages.rows, (row) => stages.job[row] === job);
  const graph = stageGraph(run, job, pickedStage);
  const key = `A stage with a heavy edge shows its time on the critical path${graph?.querySelector(".unrun") ? ", and a dashed one did not run" : ""}.`;
  return card(focus, "Job", aboutRow(jobs, job),
    jobs.headline?.[job] && element("p", {}, jobs.headline[job]),
    facts({
      ...timedFacts(focus, "jobs", job, other ? sameJob(run, job, other) : undefined),
      Pool: run.pools.name[jobs.pool[job]],
      User: jobs.user[job],
      "Task attempts": thousands(jobs.tasks[job]),
    }),
    jobs.outcome[job] === "failed" && !jobs.headline?.[job] && failure("It fails:", jobs.failure?.[job]),
    failure("In the log it failed. Spark said:", jobs.logged[job]),
    replayOffer(focus),
    jobs.headline?.[job] === "" && note("In so large a run, only the longest jobs say whom they waited for. ", element("code", {}, `stagesim explain --job ${jobs.id[job]}`), " does for this one."),
    element("div", { class: "halves" },
      part("Where its time went", path.length > 0 && causeBars(causesOf(steps, path))),
      part("Queued longest behind", waits.length > 0 && rivals.element)),
    part("Stage graph", graph, note(`${jobs.plan?.[job] ?? ""} ${key}`)),
    part("Critical path", path.length > 0 && pathGrid(steps, path, naming, (at) => pickedStage !== undefined && stages.id[stageOf(at)] === pickedStage)),
    part("Stages", own.length > 0 && new Grid(stageColumns(run).filter(({ title }) => title !== "Job"), own).follow((row) => focus.stages.includes(row)).element));
}

/** @param {Focus} focus */
export function queryCard(focus) {
  const { run, other, query, job } = focus;
  const { queries, querySteps, jobs } = run;
  const [path, members] = [run.queryStepsOf(query), run.jobsOf(query)];
  const jobOf = (/** @type {number} */ at) => querySteps.job[path[at]];
  /** @type {import("../grid.js").Column[]} */
  const naming = [{ title: "Job", key: (at) => jobs.id[jobOf(at)] ?? null, cell: (at) => (jobOf(at) < 0 ? element("small", {}, "none") : jobLink(run, jobOf(at))) }];
  const failed = members.find((row) => jobs.logged[row]);
  return card(focus, "Query", aboutRow(queries, query),
    facts({ ...timedFacts(focus, "queries", query, other?.queries.id.indexOf(queries.id[query])), User: queries.user[query], Jobs: thousands(members.length) }),
    failed !== undefined && failure(`In the log, job ${jobs.id[failed]} failed. Spark said:`, jobs.logged[failed]),
    job < 0 && replayOffer(focus),
    element("div", { class: "halves" }, part("Where its time went", path.length > 0 && causeBars(causesOf(querySteps, path)))),
    part("Critical path", path.length > 0 && pathGrid(querySteps, path, naming, (at) => job >= 0 && jobOf(at) === job)),
    part("Jobs", members.length > 0 && new Grid(jobColumns(run), members).follow((row) => row === job).element));
}
