// Paints a run's attempts pixel by pixel, which keeps a million of them quick.

import { clamp } from "../numbers.js";
import { themeColour } from "../theme.js";
import { SERIES_COUNT } from "./colouring.js";

/** What a pixel shows gives way only to something more telling. */
const RANK = { idle: 0, dimmed: 1, plain: 2, flagged: 3 };
const DIMMED_SHARE = 0.2;

/** @param {string} name of a colour of the theme */
function channelsOf(name) {
  const colour = themeColour(name);
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/**
 * A colour as the four bytes of a pixel: in full, and dimmed.
 * @param {string} name
 */
function pixelsOf(name) {
  const [own, idle] = [channelsOf(name), channelsOf("idle")];
  const dimmed = own.map((channel, at) => Math.round(channel * DIMMED_SHARE + idle[at] * (1 - DIMMED_SHARE)));
  return new Uint32Array(Uint8Array.of(...own, 255, ...dimmed, 255).buffer);
}

/** @param {number} series black or white, whichever reads better on it */
export function textOnSeries(series) {
  const [red, green, blue] = channelsOf(`series-${series}`);
  return 3 * red + 6 * green + blue > 1300 ? "#000000" : "#ffffff";
}

/**
 * @param {ImageData} image
 * @param {import("../runs.js").Run} run
 * @param {{ from: number, to: number, top: number, bottom: number }} view
 * @param {{ seriesOf: (task: number) => number, lit: Float64Array | null, ratio: number }} looks `ratio` is pixels to a CSS pixel
 * @returns the attempt at each pixel, how many stand out in the view, and those with room for a name
 */
export function paintRun({ data, width, height }, { tasks, executors, firstLane }, view, { seriesOf, lit, ratio }) {
  const pixels = new Uint32Array(data.buffer);
  const [owners, ranks] = [new Int32Array(pixels.length).fill(-1), new Uint8Array(pixels.length)];
  const [perMs, perLane] = [width / (view.to - view.from), height / (view.bottom - view.top)];
  const xOf = (/** @type {number} */ time) => clamp(Math.floor((time - view.from) * perMs), 0, width);
  const yOf = (/** @type {number} */ lane) => clamp(Math.floor((lane - view.top) * perLane), 0, height);
  const [[idle], failed, killed, ink] = ["idle", "bad", "killed", "ink"].map(pixelsOf);
  const series = Array.from({ length: SERIES_COUNT }, (_, index) => pixelsOf(`series-${index}`));
  const [stripe, gapFrom] = [Math.round(5 * ratio), 3 * ratio];

  /**
   * Stripes tell a failed attempt, and bars a killed one, whatever the colours look like.
   * @type {(left: number, right: number, top: number, bottom: number, pixel: number, rank: number, owner: number, slant?: number) => void}
   */
  const cover = (left, right, top, bottom, pixel, rank, owner, slant = -1) => {
    const isStriped = slant >= 0 && right - left > gapFrom;
    for (let y = top; y < bottom; y++) {
      for (let x = left, at = y * width + left; x < right; x++, at++) {
        if (ranks[at] > rank) continue;
        pixels[at] = isStriped && (x + y * slant) % stripe < ratio ? idle : pixel;
        ranks[at] = rank;
        owners[at] = owner;
      }
    }
  };

  for (let row = 0; row < executors.rows; row++) {
    const [track, left] = [executors.track[row], executors.left[row]];
    cover(xOf(executors.joined[row]), left < 0 ? width : xOf(left), yOf(firstLane[track]), yOf(firstLane[track + 1]), idle, RANK.idle, -1);
  }
  let shown = 0;
  const roomy = [];
  for (let row = 0; row < tasks.rows && tasks.launch[row] <= view.to; row++) {
    const lane = tasks.lane[row];
    const finish = tasks.launch[row] + tasks.time[row];
    if (finish < view.from || lane < view.top || lane >= view.bottom) continue;
    const isLit = !lit || lit[tasks.stage[row]] === 1;
    const outcome = tasks.outcome[row];
    const isFlagged = outcome !== "success";
    if (isLit) shown++;
    const top = Math.min(yOf(lane), height - 1);
    const tall = yOf(lane + 1) - top;
    // Where lanes outnumber pixels, one lane stands for its neighbours, so that idle cores still look idle.
    if (tall < 1 && !(isLit && (lit || isFlagged))) continue;
    const left = Math.min(xOf(tasks.launch[row]), width - 1);
    const wide = xOf(finish) - left;
    const right = left + Math.max(wide > gapFrom ? wide - 1 : wide, 1);
    const bottom = top + Math.max(tall > gapFrom ? tall - 1 : tall, 1);
    const shade = isLit ? 0 : 1;
    const rank = isLit ? (isFlagged ? RANK.flagged : RANK.plain) : RANK.dimmed;
    if (!isFlagged) cover(left, right, top, bottom, series[seriesOf(row)][shade], rank, row);
    else cover(left, right, top, bottom, (outcome === "killed" ? killed : failed)[shade], rank, row, outcome === "killed" ? 0 : 1);
    if (tasks.speculative[row]) cover(left, right, top, top + Math.ceil((bottom - top) / 3), ink[shade], isLit ? RANK.flagged : rank, row);
    else if (isLit && !isFlagged && tall >= 11 * ratio && wide >= 18 * ratio) roomy.push(row);
  }
  for (let track = 1; track < firstLane.length; track++) {
    const [top, bottom] = [yOf(firstLane[track - 1]), yOf(firstLane[track])];
    if (bottom - top > 11 * ratio) pixels.fill(0, (bottom - Math.round(bottom - top > 30 * ratio ? 2 * ratio : 1)) * width, bottom * width);
  }
  return { owners, shown, roomy };
}
