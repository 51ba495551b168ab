// Draws one offer round: what set it off, the free cores, and the queue with each task set's answer.

import { button, element } from "./dom.js";
import { counted, thousands } from "./format.js";
import { OFFER_ANY, OFFER_LEVELS, causeInWords, coresInWords, executorsInWords, holdInWords, instantInWords, launchInWords, orderInWords, rankInWords, reasonInWords, relaxationInWords, timerInWords, timerOfTurn } from "./offer-words.js";
import { NOTHING_PICKED, select, selection } from "./selection.js";

/** @import { Child } from "./dom.js" */
/** @import { OfferPlace, OfferRound, OfferLaunch, OfferTimer, OfferTurn, Offers } from "./offer-data.js" */
/** @import { OfferStory, OfferTone } from "./offer-story.js" */

const MOST_LAUNCHES_SHOWN = 4;
const MOST_CORES_DRAWN = 16;
const MOST_HOST_LETTERS = 160;
const MOST_PLACES_SHOWN = 60;

/**
 * A line that starts with a sign, so that its colour is not the only one.
 * @param {OfferTone} tone
 * @param {Child[]} words
 */
export function offerLine(tone, ...words) {
  const sign = { taken: "✓", declined: "✕", waiting: "–" }[tone];
  return element("span", { class: `answer ${tone}` }, element("i", { "aria-hidden": "true" }, sign), element("span", {}, ...words));
}

/** @param {number} task a simulated one, so the recorded run is left if it is the one that is looked at */
export function followTask(task) {
  const run = selection.variant === "recorded" ? { variant: null, against: null } : {};
  select({ ...NOTHING_PICKED, ...run, task, moment: null, round: null });
}

/** @param {number} task */
export function followButton(task, label = `task ${task}`) {
  return button(label, () => followTask(task), { class: "follow" });
}

/**
 * @param {Offers} run
 * @param {OfferRound} round
 */
function drawFreeCores(run, round) {
  const hasRoomForHosts = round.free.reduce((sum, { executor }) => sum + run.executors[executor][1].length, 0) <= MOST_HOST_LETTERS;
  const chips = round.free.map(({ executor, cores, gpus }) => {
    const used = round.launches.reduce((sum, launch) => sum + (launch.executor === executor ? launch.set.cpus : 0), 0);
    const pips = Array.from({ length: cores <= MOST_CORES_DRAWN ? Math.ceil(cores) : 0 }, (_, at) => element("i", { class: at < used && "used" }));
    const [name, host] = run.executors[executor];
    const words = `${thousands(used)} of ${coresInWords(cores)} taken`;
    return element("li", { title: `Executor ${name} on ${host}: ${words}` },
      element("span", {}, element("b", {}, name), hasRoomForHosts && ` ${host}`),
      pips.length ? element("span", { class: "pips", role: "img", "aria-label": words }, ...pips) : element("span", {}, words),
      gpus !== null && element("span", {}, counted(gpus, "GPU")));
  });
  const more = round.executors - chips.length;
  const key = element("span", { class: "pips aside", "aria-hidden": "true" }, element("i", { class: "used" }), " taken ", element("i"), " stays free");
  return [
    element("p", { class: "head" }, `${coresInWords(round.cores)} on ${counted(round.executors, "executor")}${round.executors > 1 ? ", in this order" : ""}`, key),
    element("ul", { class: "executors" }, ...chips, more > 0 && element("li", {}, `and ${thousands(more)} more`)),
  ];
}

/**
 * The worst level that is allowed, and the wait for the next.
 * @param {OfferTurn} turn
 * @param {number} now
 */
function drawLocalityTimer(turn, now) {
  const timer = timerOfTurn(turn);
  if (!turn.set.preferring) return turn.end !== "unasked" && element("p", { class: "timer" }, "No preferred locations");
  if (timer.level === OFFER_ANY) return element("p", { class: "timer" }, "Allows ", element("b", {}, "ANY"), " locality");
  const meter = timer.wait > 0 && element("meter", { max: timer.wait, value: Math.max(0, timer.since + timer.wait - now), "aria-hidden": "true" });
  return element("p", { class: "timer" }, element("span", {}, "Allows up to ", element("b", {}, OFFER_LEVELS[timer.level])), meter, element("span", {}, timerInWords(timer, now)));
}

/**
 * @param {Offers} run
 * @param {OfferRound} round
 * @param {OfferTurn} turn
 * @param {number | null} followed a task
 */
function drawAnswers(run, round, turn, followed) {
  const aside = (/** @type {string | null} */ words) => words && element("span", { class: "aside" }, words);
  const shown = turn.taken.filter(({ task }, at) => at < MOST_LAUNCHES_SHOWN || task === followed);
  /** @type {Child[]} */
  const lines = [];
  let timer = turn.before;
  const moveOn = (/** @type {OfferTimer} */ next) => {
    lines.push(aside(relaxationInWords(timer, next, round.time)));
    timer = next;
  };
  const drawLaunch = (/** @type {OfferLaunch} */ launch) => {
    const task = launch.task === followed ? element("mark", {}, `task ${launch.task}`) : followButton(launch.task);
    return offerLine("taken", "Launches ", task, `${launch.isCopy ? ", a speculative copy," : ""} ${launchInWords(run, launch)}.`);
  };
  for (const launch of shown) {
    moveOn(launch.timer);
    lines.push(drawLaunch(launch));
  }
  if (turn.taken.length > shown.length) {
    const rest = turn.taken.filter((launch) => !shown.includes(launch));
    const more = element("details", {}, element("summary", {}, `Launches ${counted(rest.length, "more task")}`));
    more.addEventListener("toggle", () => more.append(...rest.map(drawLaunch)), { once: true });
    lines.push(more);
  }
  timer = turn.taken.at(-1)?.timer ?? timer;
  for (const refusal of turn.refused) {
    moveOn(refusal.timer ?? timer);
    const where = executorsInWords(run, refusal.executors, refusal.count);
    if (refusal.reason === "nothing") lines.push(offerLine("waiting", `Leaves ${where}: no ${turn.taken.length ? "other " : ""}task is pending.`));
    else lines.push(offerLine("declined", `Declines ${where}: ${reasonInWords(refusal, turn.set, round.time)}.`));
  }
  const hold = holdInWords(run, turn);
  if (hold) lines.push(offerLine("declined", `Held back: ${hold}.`));
  if (turn.end === "unasked") lines.push(offerLine("waiting", round.executors ? "Not asked: those ahead of it took every core." : "Not asked: no core is free."));
  if (!lines.some(Boolean)) lines.push(offerLine("waiting", "No task is pending."));
  const isRestarted = turn.taken.length > 0 && turn.after.since === round.time && turn.before.since < round.time && turn.after.wait > 0;
  if (isRestarted && turn.after.level <= timer.level && turn.waiting > turn.taken.length) {
    lines.push(aside(`Its wait for ${OFFER_LEVELS[turn.after.level]} starts anew.`));
  }
  return lines;
}

/**
 * @param {Offers} run
 * @param {OfferRound} round
 * @param {OfferStory} story
 */
function drawQueue(run, round, story) {
  const lists = [element("ol", { class: "queue" })];
  /** @type {(OfferPlace | undefined)[]} */
  const siblings = [];
  let [coresLeft, hidden, position] = [round.cores, round.unlisted, 0];
  round.queue.forEach((place, at) => {
    const { depth, pool, turn, rank } = place;
    const [offered, before] = [coresLeft, siblings[depth]];
    siblings.splice(depth, Infinity, place);
    coresLeft -= turn ? turn.taken.length * turn.set.cpus : 0;
    position += turn?.waiting || turn?.slow ? 1 : 0;
    if (turn && at >= MOST_PLACES_SHOWN && turn.set !== story.set && !turn.taken.length) return void hidden++;

    const end = round.queue.findIndex((other, later) => later > at && other.depth <= depth);
    const started = round.queue.slice(at, end < 0 ? undefined : end).reduce((sum, it) => sum + (it.turn?.taken.length ?? 0), 0);
    const isTied = place.parent.policy !== "FIFO" && rank && before?.rank?.tier === rank.tier && before.rank.value === rank.value;
    const change = started > 0 && place.running !== null && (pool || place.parent.policy === "FAIR") && `then ${thousands(place.running + started)} running`;
    const isAlone = before === undefined && round.queue[end]?.depth !== depth && !round.unlisted;
    const reasons = [rankInWords(run, place), isTied && "tied with the one before", change].filter(Boolean);
    const why = !(isAlone && place.parent.policy === "FIFO") && element("span", { class: "why" }, reasons.join(" · "));
    if (pool) {
      lists[depth + 1] = element("ol");
      const head = element("div", { class: "head" }, element("span", {}, element("b", {}, `Pool ${pool.name}`), ` · ${pool.policy} inside`), why);
      lists[depth].append(element("li", { class: "pool" }, head, lists[depth + 1]));
    } else if (turn) {
      const { set } = turn;
      const name = element("span", {}, element("b", {}, `Stage ${set.stage}${set.attempt ? `.${set.attempt}` : ""}`), ` of job ${set.job} (${set.jobName})`);
      const wants = [turn.waiting > 0 && `${thousands(turn.waiting)} of ${counted(set.tasks, "task")} pending`, turn.slow > 0 && `${counted(turn.slow, "slow task")} to copy`].filter(Boolean);
      if (!wants.length) return void lists[depth].append(element("li", { class: "turn idle", "data-stage": set.stage }, name, ": no task is pending."));
      const isAsked = turn.end !== "unasked" && offered > 0;
      lists[depth].append(element("li", { class: "turn", "aria-current": set === story.set && "true", "data-stage": set.stage },
        element("span", { class: "position" }, String(position)),
        element("div", { class: "head" }, name, why),
        element("div", { class: "state" }, element("p", {}, wants.join(", "), isAsked && `; ${coresInWords(offered)} left at its turn`), drawLocalityTimer(turn, round.time)),
        element("div", { class: "answers" }, ...drawAnswers(run, round, turn, story.task))));
    }
  });
  const isOwnUnlisted = story.set && !round.turns.some((turn) => turn.set === story.set);
  const rest = `${counted(hidden, "more task set")} launched nothing${isOwnUnlisted && round.unlisted ? `, stage ${story.set?.stage} among them` : ""}.`;
  return [lists[0], hidden > 0 && element("p", { class: "note" }, rest)];
}

/** @param {OfferRound} round */
export function roundInBrief(round) {
  const left = round.launches.reduce((cores, launch) => cores - launch.set.cpus, round.cores);
  if (!round.executors) return "no core is free";
  return `${round.launches.length ? counted(round.launches.length, "task") : "nothing"} launched, ${left > 1e-6 ? coresInWords(left) : "no core"} left over`;
}

/**
 * @param {Offers} run
 * @param {OfferRound} round
 * @param {OfferStory} story
 * @returns {Child[]}
 */
export function drawRound(run, round, story) {
  const [cause, scope] = causeInWords(run, round);
  const part = (/** @type {string} */ title, /** @type {Child[]} */ ...body) => element("div", { class: "part" }, element("h4", {}, title), element("div", {}, ...body));
  const order = `${orderInWords(run.pools[0].policy)}. The order is settled before the first offer, so a launch moves no one until the next round.`;
  return [
    element("h3", {}, `At ${instantInWords(run, round.time)}: ${roundInBrief(round)}`),
    part("Set off by", element("p", {}, cause, " ", element("span", { class: "aside" }, scope))),
    part("On offer", ...(round.executors ? drawFreeCores(run, round) : [element("p", {}, "Nothing: no executor has room for a task.")])),
    round.queue.length ? part("In turn", ...drawQueue(run, round, story), round.turns.length > 1 && element("p", { class: "note" }, order)) : part("In turn", element("p", {}, "No one: there is no task set.")),
  ];
}
