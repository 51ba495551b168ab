// Mouse, wheel and touch on a chart. A drag pans, as in the Spark UI. The wheel zooms only with Ctrl, as in Perfetto,
// and a finger that moves up or down is the browser's, so the page always scrolls.

import { element } from "../dom.js";
import { pairFields } from "../focus.js";
import { clamp } from "../numbers.js";
import { adjust, pick, select } from "../selection.js";
import { hideTip, showTip } from "../tooltip.js";

/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {{ x: number, y: number }} Place */

/** A press that moves less than this is a click. */
const CLICK_SLACK = 5;
/** A box that is flatter than this takes in every lane. */
const FLAT_BOX = 24;
const zoomBox = document.body.appendChild(element("div", { id: "zoom-box", hidden: true }));

/**
 * The fields of the selection that pick a task of either run.
 * @param {Chart} chart
 * @param {number} task
 */
export function taskFields({ run, focus }, task) {
  return { task: run.tasks.id[task], moment: null, ...(run === focus.run ? {} : pairFields(run.key, focus.run.key)) };
}

/**
 * @param {Chart} chart
 * @param {Place} one
 * @param {Place} other
 */
function boxBetween(chart, one, other) {
  const [left, right] = [one.x, other.x].map((x) => clamp(x, chart.left, chart.left + chart.width)).sort((a, b) => a - b);
  const isFlat = Math.abs(one.y - other.y) < FLAT_BOX;
  const [top, bottom] = isFlat ? [0, chart.height] : [one.y, other.y].map((y) => clamp(y, 0, chart.height)).sort((a, b) => a - b);
  return { left, right, top, bottom, isFlat };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => Chart} latest
 */
export function listenToPointer(canvas, latest) {
  /** Where each pointer that is down is now. @type {Map<number, Place>} */
  const down = new Map();
  /** @type {{ chart: Chart, places: Place[], boxes: boolean, hasMoved: boolean } | null} */
  let gesture = null;
  const placeOf = (/** @type {MouseEvent} */ event) => {
    const { x, y } = canvas.getBoundingClientRect();
    return { x: event.clientX - x, y: event.clientY - y };
  };
  /** @type {(event: PointerEvent) => number} */
  const taskUnder = (event) => latest().taskAt(placeOf(event).x, placeOf(event).y, event.pointerType === "touch" ? 8 : 1);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    down.set(event.pointerId, placeOf(event));
    gesture = { chart: latest(), places: [...down.values()], boxes: event.shiftKey, hasMoved: down.size > 1 };
    canvas.setPointerCapture(event.pointerId);
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!gesture || !down.has(event.pointerId)) {
      const task = taskUnder(event);
      canvas.style.cursor = task < 0 ? "" : "pointer";
      return task < 0 ? hideTip() : showTip({ x: event.clientX, y: event.clientY }, ...latest().describe(task));
    }
    down.set(event.pointerId, placeOf(event));
    const [{ chart, places: [first, second] }, [one, other]] = [gesture, [...down.values()]];
    gesture.hasMoved ||= Math.hypot(one.x - first.x, one.y - first.y) >= CLICK_SLACK;
    if (!gesture.hasMoved) return;
    const { viewport } = chart;
    if (second && other) {
      // The instant between the fingers stays between them.
      const length = (viewport.to - viewport.from) * (Math.hypot(first.x - second.x, first.y - second.y) / Math.max(Math.hypot(one.x - other.x, one.y - other.y), 1));
      const from = chart.timeAt((first.x + second.x) / 2) - (((one.x + other.x) / 2 - chart.left) / chart.width) * length;
      adjust(viewport.during(from, from + length));
    } else if (gesture.boxes) {
      const [{ left, right, top, bottom }, { x, y }] = [boxBetween(chart, first, one), canvas.getBoundingClientRect()];
      zoomBox.style.cssText = `left: ${x + left}px; top: ${y + top}px; width: ${right - left}px; height: ${bottom - top}px`;
      zoomBox.hidden = false;
    } else {
      const lanes = event.pointerType === "touch" ? {} : viewport.lanesMoved(1, (first.y - one.y) / chart.height);
      adjust({ ...viewport.panned((first.x - one.x) / chart.width), ...lanes });
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!gesture) return;
    const [{ chart, places, boxes, hasMoved }, place] = [gesture, placeOf(event)];
    if (!hasMoved) {
      const task = taskUnder(event);
      if (task < 0) return pick({ moment: Math.round(chart.timeAt(place.x)) });
      pick(taskFields(chart, task));
      showTip({ x: event.clientX, y: event.clientY }, ...chart.describe(task));
    } else if (boxes) {
      const { left, right, top, bottom, isFlat } = boxBetween(chart, places[0], place);
      const time = right - left < CLICK_SLACK ? {} : chart.viewport.during(chart.timeAt(left), chart.timeAt(right));
      select({ ...time, ...(isFlat ? {} : chart.viewport.across(Math.floor(chart.laneAt(top)), Math.ceil(chart.laneAt(bottom)))) });
    }
  });

  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    canvas.addEventListener(type, (event) => {
      down.delete(event.pointerId);
      gesture = down.size ? { chart: latest(), places: [...down.values()], boxes: false, hasMoved: true } : null;
      zoomBox.hidden = true;
    });
  }
  canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hideTip());

  canvas.addEventListener("wheel", (event) => {
    hideTip();
    const [chart, zooms] = [latest(), event.ctrlKey || event.metaKey];
    if (!zooms && !event.shiftKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    // Several turns may come before the next drawing.
    const viewport = chart.viewport.current();
    if (zooms) adjust(viewport.zoomed(2 ** clamp(event.deltaY / 100, -0.5, 0.5), chart.timeAt(placeOf(event).x)));
    else adjust(viewport.panned((event.deltaX || event.deltaY) / chart.width));
  }, { passive: false });
}
