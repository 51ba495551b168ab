// The stretch of time and the lanes that the timeline shows. It lives in the selection, so the address keeps it.

import { clamp } from "../numbers.js";
import { selection } from "../selection.js";

const SHORTEST_STRETCH = 10;
export const WHOLE_VIEW = { from: null, to: null, top: null, bottom: null };

/** What is shown of some runs. Its methods give changes to the selection. */
export class Viewport {
  /** @param {import("../runs.js").Run[]} runs */
  constructor(runs) {
    this.runs = runs;
    this.start = Math.min(...runs.map((run) => run.start));
    this.end = Math.max(...runs.map((run) => run.end));
    this.lanes = Math.max(...runs.map((run) => run.firstLane[run.tracks.rows]), 1);
    const time = this.during(selection.from ?? this.start, selection.to ?? this.end);
    const lanes = this.across(selection.top ?? 0, selection.bottom ?? this.lanes);
    this.from = time.from ?? this.start;
    this.to = time.to ?? this.end;
    this.top = lanes.top ?? 0;
    this.bottom = lanes.bottom ?? this.lanes;
  }

  /** What the selection asks for by now, which may not have been drawn yet. */
  current() {
    return new Viewport(this.runs);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  during(from, to) {
    const [first, last] = fitWithin(from, to, this.start, this.end, SHORTEST_STRETCH);
    return { from: first, to: last };
  }

  /**
   * @param {number} top
   * @param {number} bottom
   */
  across(top, bottom) {
    const [first, last] = fitWithin(top, bottom, 0, this.lanes, 1);
    return { top: first, bottom: last };
  }

  /**
   * @param {number} factor below 1 zooms in
   * @param {number} pivot the instant that stays in place
   */
  zoomed(factor, pivot = (this.from + this.to) / 2) {
    // A gentle wheel must still get out of a stretch so short that its step rounds to nothing.
    const length = this.to - this.from;
    const scale = factor > 1 ? Math.max(factor, 1 + 1 / length) : factor;
    return this.during(pivot + (this.from - pivot) * scale, pivot + (this.to - pivot) * scale);
  }

  /** @param {number} share of what is shown; above 0 goes later */
  panned(share) {
    const step = share * (this.to - this.from);
    return this.during(this.from + step, this.to + step);
  }

  /**
   * @param {number} factor below 1 shows fewer lanes
   * @param {number} share of those shown to move down by
   */
  lanesMoved(factor, share) {
    const count = this.bottom - this.top;
    const top = this.top + Math.sign(share) * Math.round(Math.abs(share) * count);
    return this.across(top, top + count * factor);
  }
}

/**
 * A range of whole numbers, moved and cut to lie within bounds. Two nulls stand for all of it.
 * @param {number} from
 * @param {number} to
 * @param {number} start
 * @param {number} end
 * @param {number} least
 */
function fitWithin(from, to, start, end, least) {
  const length = Math.max(Math.round(to - from), least);
  if (length >= end - start || to < from) return [null, null];
  const first = clamp(Math.round(from), start, end - length);
  return [first, first + length];
}
