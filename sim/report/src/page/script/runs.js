// The runs that the page carries, as views/exhibits/ writes them. Each is unpacked when it is first asked for.
//
// A column named after another table holds a row of it, or -1. A column such as `steps` counts the rows of that table that
// belong to this row, which follow those of the row before. Columns marked `?` are missing from a recorded run.

import { readJson } from "./data.js";
import { rowsWhere } from "./numbers.js";
import { readRecords } from "./records.js";

/** @typedef {Float64Array} Figures */
/** @typedef {{ rows: number, id: Figures, name: string[], submit: Figures, time: Figures, outcome: string[] }} Timed */
/** @typedef {{ rows: number } & Record<string, Figures>} Steps a column for each cause, by its name */
/**
 * @typedef {object} Tables
 * @property {{ start: Figures, end: Figures, jobs: Figures, tasks: Figures }} run one row; it counts what the page has no room for too
 * @property {{ name: string[] }} pools
 * @property {{ rows: number, name: string[], lanes: Figures }} tracks
 * @property {{ rows: number, name: string[], host: string[], track: Figures, joined: Figures, left: Figures }} executors
 * @property {Timed & { spec: Figures, pool: Figures, user: string[], tasks: Figures, logged: string[], recorded?: Figures,
 *   slowdown?: Figures, cause?: Figures, failure?: string[], headline?: string[], plan?: string[], steps?: Figures, behind?: Figures,
 *   nodes?: Figures }} jobs `spec` is the same in every run, `logged` is Spark's reason for a failure, and `slowdown` is in hundredths
 * @property {Timed & { rdd: Figures, job: Figures, tasks: Figures, median: Figures, longest: Figures, unsuccessful: Figures,
 *   logged: string[], attempt?: Figures }} stages a row for each attempt of a simulated stage
 * @property {Timed & { user: string[], members: Figures, recorded?: Figures, steps?: Figures }} queries
 * @property {{ job: Figures }} members
 * @property {Steps} steps of a job's critical path, with `stage` and the id of its last `task`
 * @property {Steps} querySteps with `job` and `from`
 * @property {{ job: Figures, time: Figures }} behind
 * @property {{ id: Figures, name: string[], size: string[], ran: Figures, remarks: string[], parents: Figures, hidden: Figures }} nodes
 * @property {{ node: Figures }} parents each a position among the nodes of its job
 * @property {{ rows: number, id: Figures, launch: Figures, time: Figures, lane: Figures, stage: Figures, attempt: Figures,
 *   partition: Figures, speculative: Figures, outcome: string[], locality: string[] }} tasks in the order of launch
 */
/** @typedef {Awaited<ReturnType<typeof unpackRun>>} Run */
/** @typedef {{ name: string, words: string, colour: string }} Cause */
/** @typedef {{ choices: { key: string, label: string }[], main: string, against: string | null, job: number | null, causes: Cause[] }} Contents */

const runsBlock = document.querySelector("#runs > script");
/** Empty on a page without runs. */
export const contents = /** @type {Contents} */ (runsBlock ? await readJson(runsBlock) : { choices: [], main: "", against: null, job: null, causes: [] });

const packedRuns = new Map([...document.querySelectorAll("#runs > [data-run]")].map((it) => [it.getAttribute("data-run"), it]));
/** @type {Map<string, Promise<Run>>} */
const unpackedRuns = new Map();

/** @param {string | null} key */
export const isCarried = (key) => packedRuns.has(key);

/** @param {string} key of a run that is carried */
export function loadRun(key) {
  const run = unpackedRuns.get(key) ?? unpackRun(key);
  unpackedRuns.set(key, run);
  return run;
}

/** @param {string} key */
async function unpackRun(key) {
  const [partsBlock, ...blocks] = packedRuns.get(key)?.children ?? [];
  const [parts, ...records] = await Promise.all([readJson(partsBlock), ...blocks.map(readRecords)]);
  const tables = /** @type {Tables} */ (Object.assign({}, ...records));
  const { jobs, queries, tracks } = tables;
  const membersOf = owned(queries.members);
  const jobsOf = (/** @type {number} */ query) => membersOf(query).map((member) => tables.members.job[member]);
  // A query within another comes later, and is the one that its jobs belong to.
  const queryOf = new Int32Array(jobs.rows).fill(-1);
  for (let query = 0; query < queries.rows; query++) jobsOf(query).forEach((job) => (queryOf[job] = query));
  return {
    ...tables,
    key,
    label: contents.choices.find((choice) => choice.key === key)?.label ?? "",
    isRecorded: !jobs.steps,
    start: tables.run.start[0],
    end: tables.run.end[0],
    parts: /** @type {Record<string, string | undefined>} */ (parts),
    /** Of each track, and then the number of all lanes. */
    firstLane: startsOf(tracks.lanes),
    jobsOf,
    queryOf,
    stepsOf: owned(jobs.steps),
    behindOf: owned(jobs.behind),
    nodesOf: owned(jobs.nodes),
    parentsOf: owned(jobs.nodes && tables.nodes.parents),
    queryStepsOf: owned(queries.steps),
  };
}

/** @param {Figures} counts */
function startsOf(counts) {
  const starts = new Uint32Array(counts.length + 1);
  counts.forEach((count, row) => (starts[row + 1] = starts[row] + count));
  return starts;
}

/**
 * @param {Figures | undefined} counts
 * @returns {(row: number) => number[]} the rows of the other table that belong to a row
 */
function owned(counts) {
  const starts = counts && startsOf(counts);
  return (row) => (starts ? rowsWhere(starts[row + 1] - starts[row]).map((index) => starts[row] + index) : []);
}

/**
 * @param {Run} run
 * @param {number} task
 */
export function executorOf({ executors, tasks, firstLane }, task) {
  const track = firstLane.findLastIndex((lane) => lane <= tasks.lane[task]);
  const onTrack = rowsWhere(executors.rows, (row) => executors.track[row] === track);
  const row = onTrack.findLast((it) => executors.joined[it] <= tasks.launch[task]) ?? onTrack[0];
  return executors.name[row] + (executors.host[row] && ` on ${executors.host[row]}`);
}

/**
 * The row of the same job in another run, or -1.
 * @type {(from: Run, job: number, to: Run) => number}
 */
export const sameJob = (from, job, to) => (job < 0 ? -1 : to.jobs.spec.indexOf(from.jobs.spec[job]));

/**
 * The rows of the same stage in another run. A stage that two jobs share may have run for the other one there.
 * @param {Run} from
 * @param {number} stage
 * @param {Run} to
 */
export function sameStages(from, stage, to) {
  const alike = rowsWhere(to.stages.rows, (row) => to.stages.rdd[row] === from.stages.rdd[stage]);
  const job = sameJob(from, from.stages.job[stage], to);
  const ofJob = alike.filter((row) => to.stages.job[row] === job);
  return ofJob.length ? ofJob : alike;
}

/** @param {Run} run a sentence that names it, if the page has others */
export const whoseWords = (run) => (contents.choices.length > 1 ? `Of the run “${run.label}”. ` : "");
