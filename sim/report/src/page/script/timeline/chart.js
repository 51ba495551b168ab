// One run on a canvas: its attempts, its axes, and the marks of what is picked.

import { element, facts } from "../dom.js";
import { clipped, exactDuration, thousands } from "../format.js";
import { clamp } from "../numbers.js";
import { executorOf } from "../runs.js";
import { selection } from "../selection.js";
import { themeColour } from "../theme.js";
import { SERIES_COUNT, colouring, litStages } from "./colouring.js";
import { paintRun, textOnSeries } from "./paint.js";

const AXIS_HEIGHT = 42;
const TIME_UNITS = /** @type {const} */ ([[86400e3, "days"], [3600e3, "h"], [60e3, "min"], [1e3, "s"], [1, "ms"]]);

/**
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
function timeTicks(from, to, most) {
  const [scale, unit] = TIME_UNITS.find(([length]) => to - from >= 8 * length || (length === 1e3 && to >= 8e3)) ?? TIME_UNITS[4];
  const least = Math.max(to - from, most) / scale / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
  const ticks = [];
  for (let index = Math.ceil(from / scale / step); index * step * scale <= to; index++) {
    ticks.push({ time: index * step * scale, label: thousands(index * step || 0) });
  }
  return { unit, ticks };
}

/**
 * What the page knows of one attempt.
 * @param {import("../runs.js").Run} run
 * @param {number} task
 */
export function taskFacts(run, task) {
  const { tasks, stages, jobs, pools } = run;
  const [stage, job] = [tasks.stage[task], stages.job[tasks.stage[task]]];
  return facts({
    Job: `${jobs.id[job]}: ${jobs.name[job]}`,
    Pool: pools.name[jobs.pool[job]],
    User: jobs.user[job],
    Stage: `${stages.id[stage]}, attempt ${tasks.attempt[task]}, partition ${tasks.partition[task]}`,
    Executor: executorOf(run, task),
    Locality: tasks.locality[task],
    Launched: `${exactDuration(tasks.launch[task] - run.start)} after the first job`,
    Took: exactDuration(tasks.time[task]),
    Outcome: tasks.outcome[task] + (tasks.speculative[task] ? ", a speculative copy" : ""),
  });
}

/** A run as it was last drawn. Places are CSS pixels from the canvas's corner. */
export class Chart {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("../focus.js").Focus} focus
   * @param {import("../runs.js").Run} run
   * @param {import("./viewport.js").Viewport} viewport
   */
  constructor(canvas, focus, run, viewport) {
    this.canvas = canvas;
    this.focus = focus;
    this.run = run;
    this.viewport = viewport;
    // A run with fewer lanes than the other still fills its chart, and shows some when the other is scrolled past them.
    const [lanes, count] = [Math.max(run.firstLane[run.tracks.rows], 1), viewport.bottom - viewport.top];
    this.top = clamp(viewport.top, 0, lanes - count);
    this.bottom = Math.min(this.top + count, lanes);
    this.left = canvas.clientWidth < 500 ? 44 : 76;
    this.width = Math.max(canvas.clientWidth - this.left - 10, 50);
    this.height = clamp(lanes * 16, 96, focus.other ? 256 : 448);
    this.ratio = devicePixelRatio;

    canvas.style.height = `${this.height + AXIS_HEIGHT}px`;
    [canvas.width, canvas.height] = [canvas.clientWidth * this.ratio, (this.height + AXIS_HEIGHT) * this.ratio];
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const image = context.createImageData(Math.floor(this.width * this.ratio), Math.floor(this.height * this.ratio));
    const { seriesOf, nameOf } = colouring(focus, run);
    const view = { from: viewport.from, to: viewport.to, top: this.top, bottom: this.bottom };
    const { owners, shown, roomy } = paintRun(image, run, view, { seriesOf, lit: litStages(focus, run), ratio: this.ratio });
    this.owners = owners;
    this.columns = image.width;
    /** How many attempts stand out in the view. */
    this.shown = shown;
    context.putImageData(image, Math.round(this.left * this.ratio), 0);
    context.scale(this.ratio, this.ratio);
    context.textBaseline = "middle";
    this.drawNames(context, roomy, seriesOf, nameOf);
    this.drawMarks(context);
    this.drawAxes(context);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.viewport.from + clamp((x - this.left) / this.width, 0, 1) * (this.viewport.to - this.viewport.from);
  }

  /** @param {number} y */
  laneAt(y) {
    return this.top + clamp(y / this.height, 0, 1) * (this.bottom - this.top);
  }

  /** @param {number} time */
  xOf(time) {
    return this.left + clamp((time - this.viewport.from) / (this.viewport.to - this.viewport.from), 0, 1) * this.width;
  }

  /** @param {number} lane */
  yOf(lane) {
    return clamp((lane - this.top) / (this.bottom - this.top), 0, 1) * this.height;
  }

  /**
   * The attempt that is drawn at a place or within `reach` of it, or -1.
   * @param {number} x
   * @param {number} y
   * @param {number} reach
   */
  taskAt(x, y, reach) {
    for (let distance = 0; distance <= reach; distance++) {
      for (const [right, down] of [[-1, 0], [0, -1], [-1, -1], [1, 0], [0, 1]]) {
        const [column, line] = [x - this.left + right * distance, y + down * distance].map((at) => Math.floor(at * this.ratio));
        const owner = column >= 0 && column < this.columns && y < this.height ? this.owners[line * this.columns + column] : -1;
        if (owner >= 0) return owner;
      }
    }
    return -1;
  }

  /** @param {number} task */
  boxOf(task) {
    const { launch, time, lane } = this.run.tasks;
    const [x, y] = [this.xOf(launch[task]), this.yOf(lane[task])];
    return { x, y, width: this.xOf(launch[task] + time[task]) - x, height: this.yOf(lane[task] + 1) - y };
  }

  /** @param {number} task */
  isInView(task) {
    const { launch, time, lane } = this.run.tasks;
    return launch[task] <= this.viewport.to && launch[task] + time[task] >= this.viewport.from && lane[task] >= this.top && lane[task] < this.bottom;
  }

  /** @param {number} task */
  describe(task) {
    return [element("b", {}, `Task ${this.run.tasks.id[task]}`), taskFacts(this.run, task)];
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number[]} tasks
   * @param {(task: number) => number} seriesOf
   * @param {(task: number) => string} nameOf
   */
  drawNames(context, tasks, seriesOf, nameOf) {
    const inks = Array.from({ length: SERIES_COUNT }, (_, series) => textOnSeries(series));
    context.font = "10px system-ui, sans-serif";
    /** The last name in each lane. It is not said again until another has come between. @type {Map<number, string>} */
    const said = new Map();
    for (const task of tasks) {
      const [{ x, y, width, height }, name] = [this.boxOf(task), nameOf(task)];
      if (said.get(y) === name) continue;
      const fits = context.measureText(name).width + 7 < width;
      said.set(y, fits ? name : "");
      context.fillStyle = inks[seriesOf(task)];
      if (fits) context.fillText(name, x + 3, y + height / 2);
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMarks(context) {
    const [{ focus, viewport }, { moment }] = [this, selection];
    if (moment !== null && moment >= viewport.from && moment <= viewport.to) {
      context.fillStyle = themeColour("ink");
      context.fillRect(this.xOf(moment) - 0.75, 0, 1.5, this.height + 6);
    }
    if (focus.run !== this.run || focus.task < 0 || !this.isInView(focus.task)) return;
    const { x, y, width, height } = this.boxOf(focus.task);
    for (const [colour, thickness] of /** @type {const} */ ([["paper", 5], ["ink", 2]])) {
      [context.strokeStyle, context.lineWidth] = [themeColour(colour), thickness];
      context.strokeRect(x - 2, y - 2, width + 3, height + 3);
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  drawAxes(context) {
    const { viewport, height, width, left, run } = this;
    const { unit, ticks } = timeTicks(viewport.from - viewport.start, viewport.to - viewport.start, Math.max(width / 80, 5));
    Object.assign(context, { font: "12px system-ui, sans-serif", fillStyle: themeColour("muted"), textAlign: "center" });
    for (const { time, label } of ticks) {
      const [x, half] = [this.xOf(time + viewport.start), context.measureText(label).width / 2];
      context.fillRect(Math.round(x), height, 1, 5);
      context.fillText(label, Math.min(x, this.canvas.clientWidth - half), height + 14);
    }
    context.fillText(`Time since the first job (${unit})`, left + width / 2, height + 33);

    context.textAlign = "right";
    for (let track = 0, free = 5; track < run.tracks.rows; track++) {
      const [top, bottom] = [this.yOf(run.firstLane[track]), this.yOf(run.firstLane[track + 1])];
      const y = (top + bottom) / 2;
      if (top >= bottom || y < free) continue;
      context.fillText(clipped(run.tracks.name[track], Math.floor(left / 9)), left - 6, y, left - 22);
      free = y + 18;
    }
    context.textAlign = "center";
    context.rotate(-Math.PI / 2);
    context.fillText("Executor", -height / 2, 7);
  }
}
