// Many rounds in a few steps: a task's wait, or the rounds around a moment. Rounds that say the same are folded into one step.

import { counted, exactDuration, thousands } from "./format.js";
import { holdInWords, instantInWords, launchInWords, offerList, outcomeInWords, preferenceInWords, reasonInBrief, relaxationInWords, setInWords } from "./offer-words.js";

/** @import { OfferRound, OfferSet, Offers } from "./offer-data.js" */

/**
 * @typedef {"taken" | "declined" | "waiting"} OfferTone
 * @typedef {{ tone: OfferTone, words: string, takers: OfferSet[] }} OfferVerdict what one round says; `takers` has
 *   the task set of each launch, and if there are any, `words` goes on with their number
 * @typedef {{ first: number, last: number, lines: { tone: OfferTone, words: string }[] }} OfferStep
 * @typedef {{ title: string, lead: string[], steps: OfferStep[], set: OfferSet | null, task: number | null }} OfferStory
 */

const MOST_STORY_STEPS = 7;

/**
 * Why a task of `set` did not launch in a round.
 * @param {Offers} run
 * @param {OfferRound} round
 * @param {OfferSet} set
 * @returns {OfferVerdict}
 */
function waitVerdict(run, round, set) {
  const turn = round.turns.find((it) => it.set === set);
  if (!round.executors) return { tone: "waiting", words: "No core is free", takers: [] };
  const refusals = turn?.refused.filter(({ reason }) => reason !== "nothing") ?? [];
  if (turn?.isDeclined) {
    const hold = turn.end === "capped" ? holdInWords(run, turn) : turn.end !== "done" && "a barrier stage needs a slot for every task at once";
    const words = hold ? `Held back: ${hold}` : `Its stage declines free cores: ${[...new Set(refusals.map(reasonInBrief))].sort().join(", ")}`;
    return { tone: "declined", words, takers: turn.taken.map(() => set) };
  }
  if (turn?.taken.length) return { tone: "waiting", words: "Its stage gets cores, and launches", takers: turn.taken.map(() => set) };
  const takers = round.launches.map((launch) => launch.set);
  if (takers.length) return { tone: "waiting", words: "Task sets ahead of it take the cores, for", takers };
  // Only a cap keeps cores that no one takes from a task set at the end of a long queue.
  return turn || !round.unlisted ? { tone: "waiting", words: "It is not pending yet", takers } : { tone: "declined", words: "Held back: its pool is at its cap", takers };
}

/**
 * @param {OfferRound} round
 * @returns {OfferVerdict}
 */
function roundVerdict(round) {
  const takers = round.launches.map((launch) => launch.set);
  const reasons = round.turns.flatMap((turn) => {
    const refusals = turn.refused.filter(({ reason }) => reason !== "nothing").map(reasonInBrief);
    return turn.end === "capped" ? "a cap" : ["slots", "unplaced"].includes(turn.end) ? "a barrier" : refusals;
  });
  const why = [...new Set(reasons)].sort().join(", ");
  if (round.isDeclined) return { tone: "declined", words: `Offers are declined: ${why}`, takers };
  if (takers.length) return { tone: "taken", words: "Offers are taken, for", takers };
  return { tone: "waiting", words: round.executors ? "Cores are free, and no task is pending" : "No core is free", takers };
}

/**
 * @param {OfferVerdict[]} alike
 * @param {OfferSet | null} own
 * @param {boolean} isMixed with other verdicts in one step
 */
function verdictsInWords(alike, own, isMixed) {
  /** @type {Map<OfferSet, number>} */
  const launches = new Map();
  for (const { takers } of alike) takers.forEach((set) => launches.set(set, (launches.get(set) ?? 0) + 1));
  const [{ words, tone }, total] = [alike[0], alike.reduce((sum, { takers }) => sum + takers.length, 0)];
  if (!total) return `${words}${isMixed ? ` (${counted(alike.length, "round")})` : ""}.`;
  const most = [...launches].sort((a, b) => b[1] - a[1]);
  const named = most.length > 3 ? most.slice(0, 2) : most;
  const who = named.map(([set, count]) => `${most.length > 1 ? `${thousands(count)} ` : ""}of stage ${set.stage} (${set.jobName})`);
  if (named.length < most.length) who.push(`the rest of ${counted(most.length - named.length, "other stage")}`);
  const whose = own && launches.has(own) ? "" : `${most.length > 1 ? ":" : ""} ${offerList(who)}`;
  return `${words}${tone === "declined" ? ". The rest go to" : ""} ${counted(total, own && launches.has(own) ? "other task" : "task")}${whose}.`;
}

/**
 * Joins neighbours, for as long as a step says no more than `kinds` different things.
 * @param {OfferVerdict[]} verdicts
 * @param {number} first the round of the first
 * @param {number} kinds
 * @param {OfferSet | null} own
 * @returns {OfferStep[]}
 */
function foldVerdicts(verdicts, first, kinds, own) {
  /** @type {{ first: number, last: number, said: Map<string, OfferVerdict[]> }[]} */
  const folds = [];
  verdicts.forEach((verdict, at) => {
    let fold = folds.at(-1);
    if (!fold || (!fold.said.has(verdict.words) && fold.said.size >= kinds)) folds.push((fold = { first: first + at, last: 0, said: new Map() }));
    if (!fold.said.get(verdict.words)?.push(verdict)) fold.said.set(verdict.words, [verdict]);
    fold.last = first + at;
  });
  return folds.map(({ said, ...span }) => ({
    ...span,
    lines: [...said.values()].map((alike) => ({ tone: alike[0].tone, words: verdictsInWords(alike, own, said.size > 1) })),
  }));
}

/**
 * A wait of many steps in one sentence.
 * @param {OfferVerdict[]} verdicts
 * @param {OfferSet} own
 */
function tallyInWords(verdicts, own) {
  /** @type {(verdict: OfferVerdict) => string} */
  const kindOf = ({ tone, takers }) => {
    if (tone === "declined") return "left free cores unused";
    return takers[0] === own ? "gave the cores to other tasks of its own" : "got no core";
  };
  const kinds = verdicts.map(kindOf);
  const counts = [...new Set(kinds)].map((kind) => ({ kind, count: kinds.filter((it) => it === kind).length })).sort((a, b) => b.count - a.count);
  return `Of the ${counted(kinds.length, "round")} before its launch, its stage ${offerList(counts.map(({ kind, count }) => `${kind} in ${thousands(count)}`))}.`;
}

/**
 * @param {Offers} run
 * @returns {OfferStory}
 */
export function storyOfRun(run) {
  const steps = foldVerdicts(run.rounds.map(roundVerdict), 0, 1, null);
  return { title: "Rounds around this one", lead: [], steps, set: null, task: null };
}

/**
 * From becoming runnable to the launch. `null` if the page lacks the launch.
 * @param {Offers} run
 * @param {number} task
 * @returns {OfferStory | null}
 */
export function storyOfTask(run, task) {
  const found = run.launches.get(task);
  if (!found) return null;
  const { launch, round } = found;
  const { set, ready, previous } = launch;
  const since = run.rounds.slice(run.rounds.findIndex(({ time }) => time >= ready), round.index + 1);
  // Other rounds of that instant may have come before the task was pending.
  const opening = since.find(({ time, cause }) => {
    if (!previous) return cause.set === set;
    return time === ready && (launch.isCopy ? cause.kind === "slow" : cause.kind === "left" || (cause.kind === "failed" && cause.task === previous.task));
  });
  const waited = run.rounds.slice((opening ?? since[0]).index, round.index);
  const verdicts = waited.map((it) => waitVerdict(run, it, set));
  /** @type {OfferStep[]} */
  let steps = [];
  for (let kinds = 1; kinds === 1 || steps.length > MOST_STORY_STEPS; kinds++) steps = foldVerdicts(verdicts, round.index - waited.length, kinds, set);

  const turn = round.turns.find((it) => it.set === set);
  const relaxed = turn && relaxationInWords(turn.before, launch.timer, round.time);
  const words = `${relaxed ? `${relaxed} ` : ""}It launches ${launchInWords(run, launch)}.`;
  steps.push({ first: round.index, last: round.index, lines: [{ tone: "taken", words }] });

  let origin = "when its stage was submitted";
  if (launch.isCopy) origin = `as a speculative copy of task ${previous?.task}`;
  else if (previous) origin = previous.outcome === "success" ? `when the output of task ${previous.task} was lost` : `when task ${previous.task} ${outcomeInWords(previous.outcome)}`;
  const lead = [
    `Partition ${launch.partition} of ${setInWords(set)}; ${preferenceInWords(run, launch)}.`,
    `It became runnable at ${instantInWords(run, ready)}, ${origin}.`,
    ready < run.from ? `The rounds before ${instantInWords(run, run.from)} are not on this page.` : "",
    steps.length > 3 ? tallyInWords(verdicts, set) : "",
  ];
  const title = `Task ${task} ${round.time > ready ? `waited ${exactDuration(round.time - ready)}` : "launched at once"}`;
  return { title, lead: lead.filter(Boolean), steps, set, task };
}
