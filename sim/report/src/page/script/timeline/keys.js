// The keyboard on a chart. W, A, S and D zoom and pan as in Perfetto, and the arrows go from task to task.

import { announce } from "../dom.js";
import { clamp, greatest, rowsWhere } from "../numbers.js";
import { NOTHING_PICKED, adjust, pick, selection } from "../selection.js";
import { hideTip, showTip } from "../tooltip.js";
import { taskFields } from "./pointer.js";
import { WHOLE_VIEW } from "./viewport.js";

/** @typedef {import("./chart.js").Chart} Chart */

/**
 * The task next to `task`: on its core, or on the nearest core above or below that has any. Without one, the first in view.
 * @param {Chart} chart
 * @param {number} task
 * @param {string} arrow
 */
function neighbour(chart, task, arrow) {
  const { rows, lane, launch, time } = chart.run.tasks;
  if (task < 0) return launch.findIndex((_, row) => chart.isInView(row));
  if (arrow === "ArrowRight") return lane.indexOf(lane[task], task + 1);
  if (arrow === "ArrowLeft") return task ? lane.lastIndexOf(lane[task], task - 1) : -1;
  const away = (/** @type {number} */ row) => (lane[row] - lane[task]) * (arrow === "ArrowDown" ? 1 : -1);
  const nearest = lane[greatest(rowsWhere(rows, (row) => away(row) > 0), (row) => -away(row))];
  const middle = launch[task] + time[task] / 2;
  return greatest(rowsWhere(rows, (row) => lane[row] === nearest), (row) => -Math.abs(clamp(middle, launch[row], launch[row] + time[row]) - middle));
}

/**
 * @param {Chart} chart
 * @param {number} task
 * @param {() => Chart} latest
 */
function stepTo(chart, task, latest) {
  const [{ viewport }, { launch, lane }] = [chart, chart.run.tasks];
  const [half, lanes] = [(viewport.to - viewport.from) / 2, viewport.bottom - viewport.top];
  const top = lane[task] - Math.floor(lanes / 2);
  const view = chart.isInView(task) ? {} : { ...viewport.during(launch[task] - half, launch[task] + half), ...viewport.across(top, top + lanes) };
  adjust({ ...NOTHING_PICKED, ...taskFields(chart, task), ...view });
  requestAnimationFrame(() => {
    const [{ x, y, width, height }, corner, words] = [latest().boxOf(task), chart.canvas.getBoundingClientRect(), chart.describe(task)];
    showTip({ x: corner.x + x + width, y: corner.y + y + height }, ...words);
    announce(words.map((part) => part.innerText).join(". "));
  });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => Chart} latest
 */
export function listenToKeys(canvas, latest) {
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [chart, key] = [latest(), event.key.toLowerCase()];
    const [viewport, { tasks }] = [chart.viewport.current(), chart.run];
    const task = chart.run === chart.focus.run ? tasks.id.indexOf(selection.task ?? -1) : -1;
    const pivot = task >= 0 && chart.isInView(task) ? clamp(tasks.launch[task], viewport.from, viewport.to) : undefined;
    hideTip();
    if (["w", "+", "="].includes(key)) adjust(viewport.zoomed(2 / 3, pivot));
    else if (["s", "-"].includes(key)) adjust(viewport.zoomed(3 / 2, pivot));
    else if (["a", "d"].includes(key)) adjust(viewport.panned(key === "a" ? -0.2 : 0.2));
    else if (key === "0") adjust(WHOLE_VIEW);
    else if (key === "m") pick({ moment: task < 0 ? Math.round((viewport.from + viewport.to) / 2) : tasks.launch[task] });
    else if (key === "escape") pick({ moment: null });
    else if (key.startsWith("arrow")) {
      const next = neighbour(chart, task, event.key);
      if (next >= 0) stepTo(chart, next, latest);
    } else return;
    event.preventDefault();
  });
  canvas.addEventListener("blur", hideTip);
}
