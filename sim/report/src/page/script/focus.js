// What the selection means in the runs that the page carries. The panels follow this, and not the raw selection.

import { rowsWhere } from "./numbers.js";
import { contents, isCarried, loadRun, sameJob, sameStages } from "./runs.js";
import { NOTHING_PICKED, onSelection, select, selection } from "./selection.js";

/** @typedef {import("./runs.js").Run} Run */
/** @typedef {keyof import("./selection.js").PageSelection} Field */
/**
 * Rows of `run`, each -1 unless it is picked or holds what is picked.
 * @typedef {object} Focus
 * @property {Run} run the one that is looked at
 * @property {Run | null} other the one that it is held against
 * @property {number} query
 * @property {number} job
 * @property {number[]} stages the attempts of one stage
 * @property {number} task
 * @property {string | null} lacking what the address names and the run does not have
 */
/** @typedef {(focus: Focus, changed: (...fields: Field[]) => boolean) => void} Panel */

export const ALONE = "none";
/** The fields that decide a focus. */
export const FOCUS_FIELDS = /** @type {const} */ (["variant", "against", "query", "job", "stage", "task"]);

/** @type {Panel[]} */
const panels = [];
/** @type {Focus | null} */
let latestFocus = null;

/** @param {Panel} panel is called once the runs are unpacked, and after each change of the selection */
export function onFocus(panel) {
  panels.push(panel);
}

/** The keys of the two runs that the address asks for. The page may have no room for them. */
export function askedPair() {
  const known = (/** @type {string | null} */ key) => (contents.choices.some((choice) => choice.key === key) ? key : null);
  const variant = known(selection.variant) ?? contents.main;
  const usual = [known(selection.against), contents.against, contents.main].find((key) => key !== null && key !== variant);
  return { variant, against: selection.against === ALONE ? null : (usual ?? null) };
}

/**
 * The fields of the selection that ask for a pair.
 * @param {string} variant
 * @param {string | null} against
 */
export function pairFields(variant, against) {
  const isUsual = against === (variant === contents.main ? contents.against : null);
  return { variant: variant === contents.main ? null : variant, against: isUsual && variant === contents.main ? null : (against ?? ALONE) };
}

/**
 * Looks at another run. A job may have another id there, and a task has no counterpart.
 * @param {string} variant
 * @param {string | null} against
 */
export async function choosePair(variant, against) {
  const from = latestFocus;
  if (!from || from.run.key === variant) return select(pairFields(variant, against));
  const to = await loadRun(isCarried(variant) ? variant : contents.main);
  const [job, stage] = [sameJob(from.run, from.job, to), from.stages.length ? sameStages(from.run, from.stages[0], to)[0] : undefined];
  const picked = stage === undefined ? (job < 0 ? { query: selection.query } : { job: to.jobs.id[job] }) : { stage: to.stages.id[stage] };
  select({ ...NOTHING_PICKED, ...picked, ...pairFields(variant, against) });
}

/**
 * @param {Run} run
 * @param {Run | null} other
 * @returns {Focus}
 */
function focusOn(run, other) {
  const rowOf = (/** @type {Float64Array} */ ids, /** @type {number | null} */ id) => (id === null ? -1 : ids.indexOf(id));
  const task = rowOf(run.tasks.id, selection.task);
  const stageId = task < 0 ? selection.stage : run.stages.id[run.tasks.stage[task]];
  const stages = stageId === null ? [] : rowsWhere(run.stages.rows, (row) => run.stages.id[row] === stageId);
  const [named, stage] = [rowOf(run.jobs.id, selection.job), task < 0 ? stages[0] : run.tasks.stage[task]];
  const job = named < 0 && stages.length ? run.stages.job[stage] : named;
  const query = selection.query === null && job >= 0 ? run.queryOf[job] : rowOf(run.queries.id, selection.query);
  const found = { task, stage: stages.length - 1, job: named, query };
  const lacking = /** @type {const} */ (["task", "stage", "job", "query"]).find((kind) => selection[kind] !== null && found[kind] < 0);
  return { run, other, query, job, stages, task, lacking: lacking ? `${lacking} ${selection[lacking]}` : null };
}

/** @type {Set<Field>} */
const untold = new Set();
let focusTurn = 0;

/** @param {Set<Field>} changed */
async function refocus(changed) {
  changed.forEach((field) => untold.add(field));
  const hasChanged = (/** @type {Field[]} */ ...fields) => fields.some((field) => untold.has(field));
  const [turn, timeline] = [++focusTurn, document.getElementById("timeline")];
  if (!latestFocus || hasChanged(...FOCUS_FIELDS)) {
    timeline?.setAttribute("aria-busy", "true");
    const { variant, against } = askedPair();
    const key = isCarried(variant) ? variant : contents.main;
    const [run, other] = await Promise.all([loadRun(key), against !== null && against !== key && isCarried(against) ? loadRun(against) : null]);
    if (turn !== focusTurn) return;
    latestFocus = focusOn(run, other);
  }
  for (const panel of panels) panel(latestFocus, hasChanged);
  untold.clear();
  timeline?.removeAttribute("aria-busy");
}

if (contents.choices.length) onSelection(refocus);
