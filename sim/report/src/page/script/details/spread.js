// How the times of a stage's tasks are spread.

import { element } from "../dom.js";
import { counted, duration } from "../format.js";
import { greatest } from "../numbers.js";

const SPREAD_BINS = 40;

/**
 * A histogram from zero to the longest, in which even a single straggler shows.
 * @param {Float64Array} times
 * @param {number[]} rows
 */
export function taskSpread(times, rows) {
  const longest = times[greatest(rows, (row) => times[row])];
  const step = Math.max(Math.ceil((longest + 1) / SPREAD_BINS), 1);
  const counts = new Array(Math.floor(longest / step) + 1).fill(0);
  for (const row of rows) counts[Math.floor(times[row] / step)]++;
  const most = Math.max(...counts);
  const bins = counts.map((count, bin) => {
    const words = `${counted(count, "task")} from ${duration(bin * step)} to ${duration((bin + 1) * step)}`;
    return count ? element("span", { class: "spot", role: "img", "aria-label": words }, element("i", { style: `height: ${(count / most) * 100}%` })) : element("span");
  });
  const ticks = [0, 0.5, 1].map((share) => element("span", {}, share ? duration(Math.round(counts.length * step * share)) : "0"));
  return element("div", { class: "spread" }, element("div", {}, ...bins), element("div", { class: "note" }, ...ticks));
}
