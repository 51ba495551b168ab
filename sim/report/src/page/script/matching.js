// Which queries, jobs and stages the search and the pool filter leave.

import { selection } from "./selection.js";

/** @typedef {import("./runs.js").Run} Run */
/** @typedef {"query" | "job" | "stage" | "task"} Kind */

/**
 * What the search asks for: `12` is any id, `stage 12` is one, and other text is part of a name or a user.
 * @param {string} text
 */
export function parseSearch(text) {
  const words = text.trim().toLowerCase();
  const [, kind, id] = /^(?:(query|job|stage|task)\s+)?#?(\d+)$/.exec(words) ?? [];
  return {
    words,
    /** @type {(of: Kind) => number | null} */
    idOf: (of) => (id !== undefined && (kind ?? of) === of ? Number(id) : null),
    /** @type {(name: string | undefined) => boolean} */
    isIn: (name) => id === undefined && Boolean(name?.toLowerCase().includes(words)),
  };
}

/** Several panels ask after each key. @type {WeakMap<Run, { filters: string, passes: ReturnType<typeof applyFilters> }>} */
const lastPassing = new WeakMap();

/**
 * A job passes with its query, and a stage with its job. `null` if nothing is filtered.
 * @param {Run} run
 */
export function passing(run) {
  const [filters, last] = [JSON.stringify([selection.find, selection.pool]), lastPassing.get(run)];
  const passes = last?.filters === filters ? last.passes : applyFilters(run);
  lastPassing.set(run, { filters, passes });
  return passes;
}

/** @param {Run} run */
function applyFilters({ jobs, stages, queries, pools, queryOf, jobsOf }) {
  const [{ words, idOf, isIn }, { pool }] = [parseSearch(selection.find ?? ""), selection];
  const isPool = pool !== null && pools.name.includes(pool);
  if (!words && !isPool) return null;
  const inPool = (/** @type {number} */ job) => !isPool || pools.name[jobs.pool[job]] === pool;
  const [queryId, jobId, stageId] = [idOf("query"), idOf("job"), idOf("stage")];
  const query = queries.id.map((id, row) => Number(!words || id === queryId || isIn(queries.name[row]) || isIn(queries.user[row])));
  const job = jobs.id.map((id, row) => Number(inPool(row) && (!words || id === jobId || isIn(jobs.name[row]) || isIn(jobs.user[row]) || query[queryOf[row]] === 1)));
  const stage = stages.id.map((id, row) => Number(job[stages.job[row]] || (words && inPool(stages.job[row]) && (id === stageId || isIn(stages.name[row])))));
  return { query: query.map((passes, row) => Number(passes && (!isPool || jobsOf(row).some(inPool)))), job, stage };
}
