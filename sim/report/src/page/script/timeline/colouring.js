// The colour of each attempt, which attempts stand out, and the legend that says so.

import { element } from "../dom.js";
import { clipped, thousands } from "../format.js";
import { passing } from "../matching.js";
import { rowsWhere } from "../numbers.js";
import { sameJob, sameStages } from "../runs.js";
import { selection } from "../selection.js";

/** @typedef {import("../runs.js").Run} Run */
/** @typedef {import("../focus.js").Focus} Focus */

export const SERIES_COUNT = 7;
export const COLOURINGS = ["pool", "job", "stage", "locality"];
/** Blue is near and orange is far, as in the plots. @type {Record<string, number>} */
const LEVEL_SERIES = { PROCESS_LOCAL: 0, NO_PREF: 0, NODE_LOCAL: 4, RACK_LOCAL: 6, ANY: 1 };

/** @param {Run} run unless the reader has chosen, the largest unit of which it has several */
export function colouredBy(run) {
  return COLOURINGS.find((by) => by === selection.colour) ?? (run.pools.name.length > 1 ? "pool" : run.jobs.rows > 1 ? "job" : "stage");
}

/**
 * A pool, a job or a stage has the same colour in both runs.
 * @param {Focus} focus
 * @param {Run} run
 * @returns {{ seriesOf: (task: number) => number, nameOf: (task: number) => string, ofStage: (stage: number) => [string, number] }}
 */
export function colouring(focus, run) {
  const [by, { jobs, stages, tasks, pools }] = [colouredBy(focus.run), run];
  const poolNames = [...new Set([focus.run, focus.other ?? focus.run].sort((a, b) => (a.key < b.key ? -1 : 1)).flatMap((it) => it.pools.name))];
  const poolSeries = new Map(poolNames.map((name, index) => [name, index]));
  const poolOf = (/** @type {number} */ stage) => pools.name[jobs.pool[stages.job[stage]]];
  const numberOf = (/** @type {number} */ stage) => {
    if (by === "pool") return poolSeries.get(poolOf(stage)) ?? 0;
    return by === "job" ? jobs.spec[stages.job[stage]] : stages.id[stage];
  };
  const wordsOf = (/** @type {number} */ stage) => {
    if (by === "pool") return poolOf(stage);
    return by === "job" ? `job ${jobs.id[stages.job[stage]]}` : `stage ${stages.id[stage]}`;
  };
  const series = Uint8Array.from(stages.id, (_, stage) => numberOf(stage) % SERIES_COUNT);
  return {
    seriesOf: by === "locality" ? (task) => LEVEL_SERIES[tasks.locality[task]] : (task) => series[tasks.stage[task]],
    nameOf: (task) => (by === "locality" ? tasks.locality[task] : wordsOf(tasks.stage[task])),
    ofStage: (stage) => [wordsOf(stage), series[stage]],
  };
}

/**
 * For each stage, whether it passes the filters and belongs to what is picked. `null` if all do.
 * @param {Focus} focus
 * @param {Run} run either of the two
 */
export function litStages(focus, run) {
  const [passes, isOwn] = [passing(run)?.stage, run === focus.run];
  /** @type {number[] | null} */
  let picked = null;
  if (focus.stages.length) {
    picked = isOwn ? focus.stages : sameStages(focus.run, focus.stages[0], run);
  } else if (focus.job >= 0 || focus.query >= 0) {
    const query = run.queries.id.indexOf(focus.run.queries.id[focus.query]);
    const jobs = new Set(focus.job >= 0 ? [sameJob(focus.run, focus.job, run)] : query < 0 ? [] : run.jobsOf(query));
    picked = rowsWhere(run.stages.rows, (stage) => jobs.has(run.stages.job[stage]));
  }
  if (!picked) return passes ?? null;
  const lit = new Float64Array(run.stages.rows);
  picked.forEach((stage) => (lit[stage] = passes?.[stage] ?? 1));
  return lit;
}

/** @param {Focus} focus */
export function timelineLegend(focus) {
  const [{ run }, by] = [focus, colouredBy(focus.run)];
  const { ofStage } = colouring(focus, run);
  const levels = Object.entries(LEVEL_SERIES).filter(([level]) => level !== "NO_PREF");
  const named = by === "locality" ? levels : [...new Map(rowsWhere(run.stages.rows).map(ofStage))];
  /** @type {(words: string, kind: string, series?: number) => HTMLElement} */
  const entry = (words, kind, series = 0) =>
    element("span", {}, element("i", { class: `swatch ${kind}`, style: `--own: var(--series-${series})` }), clipped(words, 32));
  const own = named.length > SERIES_COUNT
    ? [element("span", {}, `${thousands(named.length)} ${by}s share ${SERIES_COUNT} colours`)]
    : named.map(([words, series]) => entry(words, "", series));
  const all = [run, focus.other ?? run].map(({ tasks }) => tasks);
  return [
    ...own,
    entry("idle", "idle"),
    all.some(({ outcome }) => outcome.some((it) => it !== "success" && it !== "killed")) && entry("failed or lost", "failed"),
    all.some(({ outcome }) => outcome.includes("killed")) && entry("killed", "killed"),
    all.some(({ speculative }) => speculative.includes(1)) && entry("speculative copy", "speculative"),
  ];
}
