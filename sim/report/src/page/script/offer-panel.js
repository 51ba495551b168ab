// The section on offer rounds: it follows the selected run, task and moment, and steps through their rounds.

import { commandWith } from "./copy.js";
import { readJson } from "./data.js";
import { announce, button, element, fill, find } from "./dom.js";
import { askedPair } from "./focus.js";
import { counted, duration, thousands } from "./format.js";
import { readOffers } from "./offer-data.js";
import { drawRound, followButton, followTask, offerLine, roundInBrief } from "./offer-round.js";
import { storyOfRun, storyOfTask } from "./offer-story.js";
import { offerStrip } from "./offer-strip.js";
import { instantInWords } from "./offer-words.js";
import { contents } from "./runs.js";
import { addressOf, adjust, onSelection, select, selection } from "./selection.js";

/** @import { Child } from "./dom.js" */
/** @import { OfferRound, Offers, PackedOffers } from "./offer-data.js" */
/** @import { OfferStory } from "./offer-story.js" */

const OFFER_STEPS_SHOWN = 7;

/**
 * The round that the address names, or else the first at the moment or the last before it.
 * @param {Offers} run
 * @param {number} moment
 */
function roundAt({ rounds }, moment) {
  const named = rounds[selection.round ?? -1];
  if (named?.time === moment) return named;
  return rounds.find(({ time }) => time === moment) ?? rounds.filter(({ time }) => time < moment).at(-1) ?? rounds[0];
}

/** @param {Offers} run */
function offerCoverage(run) {
  const rounds = counted(run.rounds.length, "round");
  const end = run.to === null ? "the end" : instantInWords(run, run.to);
  return [
    run.from || run.to !== null ? `This page holds the ${rounds} from ${instantInWords(run, run.from)} to ${end}${run.isCut ? ", which is all that it has room for" : ""}.` : `This page holds all ${rounds}.`,
    "Revive ticks with no free core or no pending task are left out.",
    run.isLog && "These are the offers of the simulated replay, with its task ids: an event log records no offers.",
  ].filter(Boolean).join(" ");
}

/**
 * Somewhere to start: the longest wait in the selected stage or job, or in the run.
 * @param {Offers} run
 */
function longestWait(run) {
  let [best, longest] = [-1, 0];
  for (const { launch, round } of run.launches.values()) {
    const isChosen = (selection.stage ?? launch.set.stage) === launch.set.stage && (selection.job ?? launch.set.job) === launch.set.job;
    if (isChosen && round.time - launch.ready > longest) [best, longest] = [launch.task, round.time - launch.ready];
  }
  const where = selection.stage !== null ? ` in stage ${selection.stage}` : selection.job !== null ? ` in job ${selection.job}` : "";
  return best >= 0 && button(`Longest wait${where}: ${duration(longest)}`, () => followTask(best));
}

/**
 * What the page lacks, and the command that makes a page with it.
 * @param {string} what
 * @param {string} variant
 * @param {string} window
 */
function offersElsewhere(what, variant, window) {
  // A comparison gives the window to the variants that it shows.
  const show = document.body.dataset.command?.startsWith("stagesim compare ") ? `--show ${variant} ` : "";
  const address = element("code", {}, `out/report.html${addressOf({ round: null })}`);
  return [element("p", {}, `The rounds of ${what} are not on this page. Run this in the input's folder, then open `, address, "."), commandWith(`${show}--offers ${window}`)];
}

/**
 * @param {Offers} run
 * @param {OfferStory} story
 * @param {OfferRound} round
 * @param {(round: number) => void} go
 */
function drawOfferSteps(run, { steps, task }, round, go) {
  const current = steps.findIndex(({ last }) => last >= round.index);
  const from = task === null ? Math.max(0, Math.min(current - 3, steps.length - OFFER_STEPS_SHOWN)) : 0;
  const items = steps.slice(from, task === null ? from + OFFER_STEPS_SHOWN : undefined).map((step) => {
    const [start, end] = [step.first, step.last].map((index) => instantInWords(run, run.rounds[index].time));
    const rounds = step.last > step.first ? ` · ${counted(step.last - step.first + 1, "round")}` : "";
    const item = button("", () => go(step.first), { "aria-current": step === steps[current] && "step", "data-round": step.first });
    fill(item, element("span", { class: "when" }, (start === end ? start : `${start} to ${end}`) + rounds), ...step.lines.map(({ tone, words }) => offerLine(tone, words)));
    return element("li", {}, item);
  });
  return element("ol", { class: "steps" }, ...items);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string} step
 * @param {(value: number) => void} choose
 */
function offerSearch(label, name, step, choose) {
  const input = element("input", { type: "number", name, min: 0, max: 1e12, step, inputmode: "decimal" });
  input.addEventListener("change", () => input.value && input.reportValidity() && choose(input.valueAsNumber));
  return { input, label: element("label", {}, label, " ", input) };
}

/**
 * @param {HTMLElement} panel
 * @param {PackedOffers[]} packed
 */
function showOffers(panel, packed) {
  /** @type {Map<PackedOffers, { run: Offers, whole: OfferStory }>} */
  const unpacked = new Map();
  /** @type {{ run: Offers, story: OfferStory, round: OfferRound } | null} */
  let shown = null;
  let start = 0;

  /** @param {number} index */
  const go = (index) => {
    if (!shown) return;
    const { steps, task } = shown.story;
    const round = shown.run.rounds[Math.max(steps[0].first, Math.min(index, steps[steps.length - 1].last))];
    adjust({ round: round.index, moment: round.time, ...(task === null ? {} : { task }) });
    announce(`At ${instantInWords(shown.run, round.time)}: ${roundInBrief(round)}`);
  };
  const now = () => shown?.round.index ?? 0;
  const starts = () => shown?.story.steps.map(({ first }) => first) ?? [];
  /** @type {[label: string, title: string, key: string, target: () => number][]} */
  const moves = [
    ["«", "Previous change", "Shift+ArrowLeft", () => starts().filter((first) => first < now()).at(-1) ?? 0],
    ["‹ Back", "Previous round", "ArrowLeft", () => now() - 1],
    ["Next ›", "Next round", "ArrowRight", () => now() + 1],
    ["»", "Next change", "Shift+ArrowRight", () => starts().find((first) => first > now()) ?? Infinity],
    ["To the launch", "To the launch", "End", () => Infinity],
  ];
  const buttons = moves.map(([label, title, key, target]) => button(label, () => go(target()), { title, "aria-label": title, "aria-keyshortcuts": key }));
  const tasks = offerSearch("Task", "task", "1", followTask);
  const moments = offerSearch("or time (s)", "time", "any", (seconds) => select({ task: null, moment: start + Math.round(seconds * 1000), round: null }));
  const strip = offerStrip(go);
  const [hint, counter] = [element("span"), element("span", { class: "counter" })];
  const [coverage, message] = [element("p", { class: "note" }), element("div", { class: "message" })];
  const [storyBox, roundBox] = [element("div", { class: "story" }), element("div", { class: "round" })];
  const keys = element("span", { class: "note keys" }, "Keys: ← → a round, with Shift a change; Home and End.");
  const stepper = element("div", { class: "stepper", tabindex: -1 },
    strip.element, element("div", { class: "controls moves" }, ...buttons, counter, keys), element("div", { class: "panes" }, storyBox, roundBox));
  fill(panel,
    element("p", {}, "Spark hands out cores in rounds: it sorts the pools and task sets, then offers each the free cores in turn. Choose a task or a moment, here or in the timeline, to see what each answered."),
    element("div", { class: "controls" }, tasks.label, moments.label, hint), coverage, message, stepper);

  stepper.addEventListener("keydown", (event) => {
    const key = (event.shiftKey ? "Shift+" : "") + event.key;
    const target = key === "Home" ? () => 0 : moves.find((move) => move[2] === key)?.[3];
    if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(target());
  });

  function draw() {
    const isRecorded = askedPair().variant === "recorded";
    const variant = isRecorded ? contents.main : askedPair().variant;
    const source = packed.find(({ key }) => key === variant) ?? packed[0];
    const label = contents.choices.find(({ key }) => key === variant)?.label;
    if (!unpacked.has(source)) {
      const read = readOffers(source);
      unpacked.set(source, { run: read, whole: storyOfRun(read) });
    }
    const { run, whole } = /** @type {{ run: Offers, whole: OfferStory }} */ (unpacked.get(source));
    const isUnchosen = selection.task === null && selection.moment === null;
    const task = isUnchosen ? run.task : isRecorded ? null : selection.task;
    const moment = isUnchosen ? run.moment : selection.moment;
    start = run.start;
    const own = task === null ? null : shown?.run === run && shown.story.task === task ? shown.story : storyOfTask(run, task);
    const isCovered = moment === null || (moment >= run.from && moment <= (run.to ?? Infinity));

    /** @type {Child[]} */
    let lacking = [];
    if (source.key !== variant) lacking = offersElsewhere(`“${label}”`, variant, task === null ? `${moment ?? 0}ms` : `task=${task}`);
    else if (task !== null && task >= run.attempts) lacking = [element("p", {}, `There is no task ${task}: the run has ${counted(run.attempts, "task")}, which count from 0.`)];
    else if (!isCovered) lacking = offersElsewhere(instantInWords(run, moment), variant, `${moment}ms`);
    else if (task !== null && !own) lacking = offersElsewhere(`task ${task}`, variant, `task=${task}`);
    const foreign = isRecorded && element("p", {}, `An event log records no offers. These are the rounds of “${label}”.`);
    fill(message, foreign, ...lacking);
    fill(hint, source.key === variant && longestWait(run));
    fill(coverage, source.key === variant && (packed.length > 1 ? `Under “${label}”. ` : "") + offerCoverage(run));
    [tasks.input.value, moments.input.value] = [String(task ?? ""), moment === null ? "" : String((moment - run.start) / 1000)];
    stepper.hidden = lacking.length > 0 || !run.rounds.length;
    if (stepper.hidden) return;

    const opening = own ? run.rounds[own.steps[0].first] : (run.rounds.find((it) => it.isDeclined) ?? run.rounds.find((it) => it.launches.length && it.turns.length > 1) ?? run.rounds.find((it) => it.launches.length) ?? run.rounds[0]);
    const round = moment === null ? opening : roundAt(run, moment);
    const story = own && round.index >= own.steps[0].first && round.index <= own.steps[own.steps.length - 1].last ? own : whole;
    const [first, last] = [story.steps[0].first, story.steps[story.steps.length - 1].last];
    if (story !== shown?.story) strip.draw(run, run.rounds.slice(first, last + 1), story.set);
    shown = { run, story, round };

    const hadFocus = storyBox.contains(document.activeElement) || roundBox.contains(document.activeElement);
    const leave = story.task !== null && button("See all rounds", () => select({ task: null, moment: round.time, round: round.index }), { class: "follow" });
    const back = task !== null && story !== own && followButton(task, `Back to the wait of task ${task}`);
    fill(storyBox, element("h3", {}, story.title), story.lead.length > 0 && element("p", {}, story.lead.join(" ")), drawOfferSteps(run, story, round, go), leave, back);
    storyBox.classList.toggle("of-task", story.task !== null);
    const gap = moment !== null && moment !== round.time && `No round falls at ${instantInWords(run, moment)}. This is the ${round.time < moment ? "last before" : "first after"} it.`;
    fill(roundBox, gap && element("p", { class: "note" }, gap), ...drawRound(run, round, story));
    strip.point(run, round);
    counter.textContent = `Round ${thousands(round.index - first + 1)} of ${thousands(last - first + 1)}`;
    // A button that is `disabled` would lose the focus, and the keys with it.
    buttons.forEach((it, at) => it.setAttribute("aria-disabled", String(round.index === (at < 2 ? first : last))));
    buttons[4].hidden = story.task === null;
    if (hadFocus) storyBox.querySelector(`[aria-current]`)?.closest("button")?.focus({ preventScroll: true });
  }

  onSelection((changed) => {
    // A newly picked task is shown from the start of its wait, whatever moment was looked at before.
    const isNewTask = changed.has("task") && selection.task !== null && !changed.has("moment") && !changed.has("round");
    if (isNewTask && selection.moment !== null) queueMicrotask(() => adjust({ moment: null, round: null }));
    else if (/** @type {const} */ (["variant", "task", "moment", "round", "job", "stage"]).some((name) => changed.has(name))) draw();
  });
}

const offerPanel = document.getElementById("offers");
if (offerPanel) {
  offerPanel.setAttribute("aria-busy", "true");
  readJson(find("script", HTMLScriptElement, offerPanel)).then((packed) => {
    showOffers(offerPanel, /** @type {PackedOffers[]} */ (packed));
    offerPanel.removeAttribute("aria-busy");
  });
}
