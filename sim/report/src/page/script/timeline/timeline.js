// The timeline: one run or two on one axis of time, with its controls.

import { button, element, fill, note } from "../dom.js";
import { FOCUS_FIELDS, onFocus } from "../focus.js";
import { clipped, counted, thousands } from "../format.js";
import { contents } from "../runs.js";
import { select, selection } from "../selection.js";
import { onTheme } from "../theme.js";
import { Chart } from "./chart.js";
import { COLOURINGS, colouredBy, timelineLegend } from "./colouring.js";
import { listenToKeys } from "./keys.js";
import { pairControls } from "./pair.js";
import { listenToPointer } from "./pointer.js";
import { Viewport, WHOLE_VIEW } from "./viewport.js";

/** @typedef {import("../focus.js").Focus} Focus */

const MOST_POOL_CHOICES = 2000;
/** Lanes that are thinner than this many pixels get buttons of their own. */
const THIN_LANE = 6;

/** @param {Focus} focus the two keep their places, whichever of them is looked at */
function runsFromTop({ run, other }) {
  const place = (/** @type {{ key: string }} */ { key }) =>
    key === "recorded" ? -2 : key === contents.against ? -1 : key === contents.main ? Infinity : Number(key);
  return (other ? [run, other] : [run]).sort((a, b) => place(a) - place(b));
}

/** A place for one run's chart. It outlives the charts, so the keyboard's focus and a drag do too. */
class ChartSlot {
  constructor() {
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-describedby": "timeline-keys" });
    this.heading = element("h3");
    this.element = element("div", { class: "chart", hidden: true }, this.heading, this.canvas);
    /** @type {Chart | null} */
    this.chart = null;
  }

  /**
   * @param {Focus} focus
   * @param {import("../runs.js").Run | undefined} run
   * @param {Viewport} viewport
   */
  draw(focus, run, viewport) {
    this.element.hidden = !run;
    if (!run) return;
    const isFirst = !this.chart;
    this.chart = new Chart(this.canvas, focus, run, viewport);
    if (isFirst) for (const listen of [listenToPointer, listenToKeys]) listen(this.canvas, () => /** @type {Chart} */ (this.chart));
    const [{ shown }, all] = [this.chart, run.run.tasks[0]];
    const cut = run.tasks.rows < all ? `; the page has room for the first ${thousands(run.tasks.rows)}` : "";
    const status = element("span", { "data-shown": shown }, `${shown < all ? `${thousands(shown)} of ` : ""}${counted(all, "task attempt")}${cut}`);
    fill(this.heading, run.label, status);
    this.canvas.ariaLabel = `Timeline of ${run.label}`;
  }
}

/** @param {HTMLElement} root */
function addTimeline(root) {
  const slots = [new ChartSlot(), new ChartSlot()];
  const pool = element("select", { id: "pool" });
  const colour = element("select", { id: "colour" }, ...COLOURINGS.map((by) => new Option(by)));
  pool.addEventListener("change", () => select({ pool: pool.value || null }));
  colour.addEventListener("change", () => select({ colour: colour.value }));
  /** @type {(label: string, id: string, name: string, change: (now: Viewport) => Partial<typeof selection>) => HTMLElement} */
  const mover = (label, id, name, change) =>
    button(label, () => slots[0].chart && select(change(slots[0].chart.viewport.current())), { id, "aria-label": name, title: name });
  const laneButtons = element("span", { class: "buttons", role: "group", "aria-label": "Executors" },
    mover("Fewer rows", "fewer-rows", "Fewer rows", (now) => now.lanesMoved(0.5, 0)),
    mover("↑", "rows-up", "Rows above", (now) => now.lanesMoved(1, -1)),
    mover("↓", "rows-down", "Rows below", (now) => now.lanesMoved(1, 1)));
  const timeButtons = element("span", { class: "buttons", role: "group", "aria-label": "Time" },
    mover("+", "zoom-in", "Zoom in", (now) => now.zoomed(0.5)),
    mover("−", "zoom-out", "Zoom out", (now) => now.zoomed(2)),
    mover("Show all", "reset", "Show all", () => WHOLE_VIEW));
  const [poolLabel, legend] = [element("label", {}, "Pool ", pool), element("div", { id: "legend", class: "legend" })];
  const hints = note(
    element("span", { class: "for-mouse" }, "Click a task to open it. Drag to pan, Ctrl+scroll to zoom, Shift+drag to zoom to a box. "),
    element("span", { class: "for-touch" }, "Tap a task to open it. Drag sideways to pan, and pinch to zoom. "),
    element("span", { class: "for-mouse", id: "timeline-keys" }, "With keys: W and S zoom, A and D pan, 0 shows all, arrows go from task to task, and M marks a moment."));
  const controls = element("div", { class: "controls" }, poolLabel, element("label", {}, "Colour by ", colour), element("span", { class: "zoom" }, laneButtons, timeButtons));
  fill(root, ...pairControls(), controls, legend, element("div", { id: "charts" }, ...slots.map((slot) => slot.element)), hints);

  let [draw, frame, width] = [() => {}, 0, 0];
  const drawSoon = () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      draw();
    });
  };
  onFocus((focus, changed) => {
    const runs = runsFromTop(focus);
    if (changed("variant", "against")) {
      const names = [...new Set(runs.flatMap((run) => run.pools.name))].slice(0, MOST_POOL_CHOICES);
      fill(pool, new Option("all", ""), ...names.map((name) => new Option(clipped(name, 48), name)));
      poolLabel.hidden = names.length < 2;
    }
    if (changed("variant", "against", "colour")) fill(legend, ...timelineLegend(focus));
    [pool.value, colour.value] = [selection.pool ?? "", colouredBy(focus.run)];
    if (pool.selectedIndex < 0) pool.value = "";
    draw = () => {
      const viewport = new Viewport(runs);
      slots.forEach((slot, index) => slot.draw(focus, runs[index], viewport));
      laneButtons.hidden = viewport.lanes * THIN_LANE <= (slots[0].chart?.height ?? 0) && viewport.bottom - viewport.top === viewport.lanes;
      laneButtons.children[1].ariaDisabled = String(viewport.top === 0);
      laneButtons.children[2].ariaDisabled = String(viewport.bottom === viewport.lanes);
      width = root.clientWidth;
      Object.assign(root.dataset, { from: viewport.from, to: viewport.to });
    };
    // Another run may change the page's height, which must be settled before the page is scrolled.
    if (changed(...FOCUS_FIELDS)) draw();
    else drawSoon();
  });
  onTheme(drawSoon);
  new ResizeObserver(() => root.clientWidth !== width && drawSoon()).observe(root);
}

const timelineRoot = document.getElementById("timeline");
if (timelineRoot) addTimeline(timelineRoot);
