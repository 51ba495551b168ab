// A slider over rounds. Bars above its line are the rounds that launched tasks, and those below the ones that declined cores.

import { element, fill } from "./dom.js";
import { instantInWords } from "./offer-words.js";

/** @import { OfferRound, OfferSet, Offers } from "./offer-data.js" */

const MOST_STRIP_BARS = 120;

/** @param {(round: number) => void} go */
export function offerStrip(go) {
  const bars = element("div", { class: "bars", "aria-hidden": "true" });
  const slider = element("input", { type: "range", "aria-label": "Round" });
  const [start, key, end] = [element("span"), element("span"), element("span")];
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  const whole = element("div", { class: "strip" }, element("div", {}, bars, slider), element("p", { class: "note" }, start, key, end));
  return {
    element: whole,
    /**
     * @param {Offers} run
     * @param {OfferRound[]} rounds at least one, without a gap
     * @param {OfferSet | null} set the one whose answers count, if not all
     */
    draw(run, rounds, set) {
      whole.hidden = rounds.length < 2;
      const turns = (/** @type {OfferRound} */ round) => round.turns.filter((turn) => !set || turn.set === set);
      fill(key, set && element("span", { class: "whose" }, `stage ${set.stage}: `), element("span", { class: "taken" }, "▲"), " launched  ", element("span", { class: "declined" }, "▼"), " declined");
      const count = Math.min(rounds.length, MOST_STRIP_BARS);
      fill(bars, ...Array.from({ length: count }, (_, bar) => {
        const some = rounds.slice(Math.floor((bar * rounds.length) / count), Math.floor(((bar + 1) * rounds.length) / count));
        const taken = some.filter((round) => turns(round).some((turn) => turn.taken.length));
        const declined = some.filter((round) => turns(round).some((turn) => turn.isDeclined));
        const halves = Object.entries({ taken, declined }).filter(([, { length }]) => length);
        return element("span", {}, ...halves.map(([tone, { length }]) => element("i", { class: tone, style: `height: ${8 + (38 * length) / some.length}%` })));
      }));
      // The thumb's ends fall on the middles of the outer bars.
      slider.style.marginInline = `calc(${50 / count}% - 8px)`;
      [slider.min, slider.max] = [String(rounds[0].index), String(rounds[rounds.length - 1].index)];
      [start.textContent, end.textContent] = [instantInWords(run, rounds[0].time), instantInWords(run, rounds[rounds.length - 1].time)];
    },
    /**
     * @param {Offers} run
     * @param {OfferRound} round
     */
    point(run, round) {
      slider.value = String(round.index);
      slider.setAttribute("aria-valuetext", `at ${instantInWords(run, round.time)}`);
    },
  };
}
