// What happened in an offer round, in Spark's terms.

import { counted, duration, exactDuration, thousands } from "./format.js";

/** @import { OfferLaunch, OfferPlace, OfferRefusal, OfferRound, OfferSet, OfferTimer, OfferTurn, Offers } from "./offer-data.js" */

export const OFFER_LEVELS = ["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"];
export const OFFER_ANY = 4;

/** @type {Record<string, string>} */
const OFFER_OUTCOMES = { success: "succeeded", failed: "failed", fetch_failed: "could not fetch its input", killed: "was killed", lost: "was lost" };

/** @type {Record<OfferRefusal["reason"], [short: string, long: string]>} */
const OFFER_REASONS = {
  locality: ["locality", "no waiting task is local enough there"],
  cores: ["too few cores", "too few cores are free there for one task"],
  gpus: ["too few GPUs", "too few GPUs are free there for one task"],
  profile: ["another resource profile", "the stage needs executors of another resource profile"],
  excludedForApplication: ["exclusion", "excluded for the whole application after failures (spark.excludeOnFailure)"],
  excludedForStage: ["exclusion", "excluded for this stage after failures (spark.excludeOnFailure)"],
  excludedForTasks: ["exclusion", "each waiting task has failed there too often (spark.excludeOnFailure)"],
  sameHost: ["a copy on the same host", "a speculative copy may not run on a host where its task has had an attempt"],
  nothing: ["nothing pending", "no task is pending"],
};

/**
 * An instant as the timeline shows it: since the first job.
 * @param {Offers} run
 * @param {number} ms on the clock of tasks.csv
 */
export function instantInWords(run, ms) {
  return exactDuration(Math.max(ms - run.start, 0));
}

/** @param {number} cores may be a fraction, and carry the error of a subtraction */
export function coresInWords(cores) {
  return counted(Math.round(cores * 1000) / 1000, "core");
}

/**
 * @param {string[]} items the first of `total`
 * @param {number} most
 */
export function offerList(items, total = items.length, most = 6) {
  const shown = items.slice(0, most);
  return new Intl.ListFormat("en").format(total > shown.length ? [...shown, `${thousands(total - shown.length)} more`] : shown);
}

/**
 * @param {Offers} run
 * @param {number[]} ids the first of `total`
 */
export function executorsInWords(run, ids, total = ids.length) {
  if (total === 1) return `executor ${run.executors[ids[0]][0]} (${run.executors[ids[0]][1]})`;
  return `executors ${offerList(ids.map((id) => run.executors[id][0]), total)}`;
}

/** @param {OfferSet} set */
export function setInWords(set) {
  return `stage ${set.stage}${set.attempt ? ` (attempt ${set.attempt})` : ""} of job ${set.job} (${set.jobName})`;
}

/** @param {string} outcome */
export function outcomeInWords(outcome) {
  return OFFER_OUTCOMES[outcome];
}

/**
 * What set a round off, and what Spark then offers.
 * @param {Offers} run
 * @param {OfferRound} round
 */
export function causeInWords(run, { cause }) {
  const where = () => executorsInWords(run, [cause.executor]);
  const all = "Every executor with a free core is offered.";
  switch (cause.kind) {
    case "tick": return ["The revive timer fired (spark.scheduler.revive.interval).", all];
    case "slow": return ["The speculation check found a slow task.", all];
    case "ended": return [`Task ${cause.task} ${outcomeInWords(cause.outcome ?? "")} on ${where()}.`, "That executor is offered alone."];
    case "failed": return [`Task ${cause.task} ${outcomeInWords(cause.outcome ?? "")}, and is pending again.`, all];
    case "submitted": return [`The tasks of ${cause.set && setInWords(cause.set)} were submitted.`, all];
    case "joined": return [`A new executor registered: ${where()}.`, "It is offered alone."];
    case "left": return [`The application lost ${where()}.`, all];
  }
}

/** @param {string} policy */
export function orderInWords(policy) {
  /** @type {Record<string, string>} */
  const rules = {
    FIFO: "the lowest job id first, then the lowest stage id",
    FAIR: "those below their minShare first, then the fewest running tasks for their weight, then by name",
    CAPACITY: "the furthest below its share of the cores first",
    SRW: "the least remaining work first",
    EDF: "the earliest deadline first",
  };
  return `${policy}: ${Object.hasOwn(rules, policy) ? rules[policy] : "the lowest rank first"}`;
}

/**
 * Why a pool or task set stands where it does.
 * @param {Offers} run
 * @param {OfferPlace} place
 */
export function rankInWords(run, { rank, running, parent, pool, turn }) {
  if (!rank) return "";
  const [value, tasks] = [rank.value ?? Infinity, `${thousands(running ?? 0)} running`];
  const ratio = thousands(Math.round(value * 100) / 100);
  switch (parent.policy) {
    case "FIFO": return turn ? `job ${turn.set.job}, stage ${turn.set.stage}` : "by its oldest job";
    case "FAIR":
      if (!pool) return tasks;
      return rank.tier ? `${tasks} ÷ weight ${pool.weight} = ${ratio}` : `below its minShare: ${tasks} ÷ minShare ${pool.minShare} = ${ratio}`;
    case "CAPACITY": return pool ? `${coresInWords(Math.abs(value))} ${value > 0 ? "above" : "below"} its share` : `${coresInWords(value)} in use`;
    case "SRW": return `about ${duration(Math.round(value))} of work left`;
    case "EDF": return rank.tier ? "no deadline, so by job id" : `deadline at ${instantInWords(run, value)}`;
    default: return `rank ${thousands(value)}${rank.tier ? ` in tier ${rank.tier}` : ""}`;
  }
}

/**
 * @param {OfferTimer} timer
 * @param {number} now
 */
export function timerInWords({ since, wait }, now) {
  if (!wait) return "with no wait";
  const left = since + wait - now;
  return left > 0 ? `${exactDuration(left)} left of ${exactDuration(wait)}` : `its ${exactDuration(wait)} have run out, which the next offer will notice`;
}

/**
 * The level that a turn's first answer went by.
 * @param {OfferTurn} turn
 */
export function timerOfTurn(turn) {
  return turn.taken[0]?.timer ?? turn.refused.find((refusal) => refusal.timer)?.timer ?? turn.after;
}

/**
 * Why the level got worse at an offer, if it did.
 * @param {OfferTimer} before
 * @param {OfferTimer} after
 * @param {number} now
 */
export function relaxationInWords(before, after, now) {
  if (after.level <= before.level || OFFER_LEVELS[before.level] === "NO_PREF") return null;
  const [from, to] = [OFFER_LEVELS[before.level], OFFER_LEVELS[after.level]];
  if (before.since + before.wait > now) return `No waiting task can be ${from} any more, so ${to} is allowed at once.`;
  return before.wait ? `The wait of ${exactDuration(before.wait)} for ${from} ran out, so ${to} is allowed.` : `The wait for ${from} is 0, so ${to} is allowed.`;
}

/** @param {OfferRefusal} refusal */
export function reasonInBrief({ reason, timer }) {
  return timer ? `holding out for ${OFFER_LEVELS[timer.level]}` : OFFER_REASONS[reason][0];
}

/**
 * @param {OfferRefusal} refusal
 * @param {OfferSet} set
 * @param {number} now
 */
export function reasonInWords({ reason, timer }, set, now) {
  if (timer) return `no waiting task is ${OFFER_LEVELS[timer.level]} there, and it holds out for ${exactDuration(timer.since + timer.wait - now)} more`;
  return OFFER_REASONS[reason][1] + (reason === "cores" ? `, which takes ${coresInWords(set.cpus)}` : "");
}

/**
 * What ended a turn early, if anything did.
 * @param {Offers} run
 * @param {OfferTurn} turn
 */
export function holdInWords(run, { end, figure, set }) {
  const barrier = `a barrier stage starts all ${thousands(set.tasks)} tasks at once`;
  if (end === "slots") return `${barrier}, and the offer has ${counted(figure ?? 0, "slot")}`;
  if (end === "unplaced") return `${barrier}, and only ${thousands(figure ?? 0)} found a slot, which they gave back`;
  if (end !== "capped") return null;
  if (figure === null) return "a policy caps its job, or admits no more of its tasks";
  const { name, parameters } = run.pools[figure];
  return `pool ${name} is at its cap${"max_capacity" in parameters ? ` (max_capacity ${parameters.max_capacity})` : ""}`;
}

/**
 * @param {Offers} run
 * @param {OfferLaunch} launch
 */
export function preferenceInWords(run, { preferredExecutors, preferredHosts }) {
  if (preferredExecutors.length) return `its partition is cached on ${executorsInWords(run, preferredExecutors)}`;
  return preferredHosts.length ? `it prefers ${preferredHosts.join(", ")}` : "it has no preferred location";
}

/**
 * @param {Offers} run
 * @param {OfferLaunch} launch
 */
export function launchInWords(run, launch) {
  const where = `on ${executorsInWords(run, [launch.executor])}`;
  if (!launch.preferredHosts.length && !launch.preferredExecutors.length) return where;
  const isBest = launch.level === (launch.preferredExecutors.length ? 0 : 1);
  return `${where}, ${OFFER_LEVELS[launch.level]}${isBest ? "" : `; ${preferenceInWords(run, launch)}`}`;
}
