// The timeline's controls: zoom, filters, colours and a task's details. Names only ever reach the page as text nodes.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const seconds = (ms) => (Math.abs(ms) < 1000 ? `${ms} ms` : `${count(ms / 1000)} s`);

function made(tag, ...children) {
  const it = document.createElement(tag);
  it.append(...children);
  return it;
}

class Timeline {
  constructor(root, runs) {
    this.root = root;
    this.colours = root.dataset.colours.split(" ");
    const [start, end] = [Number(root.dataset.start), Number(root.dataset.end)];
    this.view = { origin: start, end, from: start, to: end, tallest: runs.length > 1 ? 300 : 480, isFiltered: false };
    this.charts = runs.map((run) => {
      const chart = new Chart(run, this.view, made("canvas"));
      chart.status = made("span");
      byId("charts").append(made("h3", run.label, chart.status), chart.canvas);
      this.listenTo(chart);
      return chart;
    });

    this.pools = runs[0].pools;
    this.pools.slice(0, 2000).forEach((name, index) => byId("pool").append(new Option(name, index)));
    this.jobNames = new Set(runs.flatMap((run) => Object.values(run.jobs).map(([name]) => name)));
    byId("job-names").append(...[...this.jobNames].slice(0, 500).map((name) => new Option(name)));
    byId("colour").value = this.pools.length > 1 ? "pool" : this.jobNames.size > 1 || !runs[0].id ? "job" : "stage";

    for (const id of ["pool", "job", "colour"]) byId(id).addEventListener("input", () => this.redraw());
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("reset").addEventListener("click", () => this.reset());
    window.addEventListener("resize", () => this.redraw());
    this.draw();
  }

  listenTo(chart) {
    const { canvas } = chart;
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      drag = { x: event.offsetX, y: event.offsetY, time: chart.timeAt(event.offsetX), pans: event.shiftKey };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      this.describe(chart, drag ? -1 : chart.rowAt(event.offsetX, event.offsetY), event);
      if (drag?.pans) this.pan(drag.time - chart.timeAt(event.offsetX));
      else if (drag) this.outline(chart, drag, event);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.pans) this.select(chart, drag, event);
    });
    canvas.addEventListener("lostpointercapture", () => {
      drag = null;
      byId("selection").hidden = true;
    });
    canvas.addEventListener("pointerleave", () => this.describe(chart, -1));
    canvas.addEventListener("dblclick", () => this.reset());
    canvas.addEventListener("wheel", (event) => {
      const length = this.view.to - this.view.from;
      const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      // With nothing more to show, the page scrolls on.
      if (!isSideways && event.deltaY > 0 && length >= this.view.end - this.view.origin) return;
      event.preventDefault();
      this.describe(chart, -1);
      if (isSideways) this.pan(((event.deltaX || event.deltaY) / chart.width) * length);
      else this.zoom(2 ** Math.min(Math.max(event.deltaY / 300, -1), 1), chart.timeAt(event.offsetX));
    }, { passive: false });
  }

  // A drag that stays level takes in every lane.
  dragged(chart, drag, event) {
    const [left, right] = [drag.x, event.offsetX].sort((a, b) => a - b);
    const isLevel = Math.abs(event.offsetY - drag.y) < 24;
    const [top, bottom] = isLevel ? [0, chart.height] : [drag.y, event.offsetY].sort((a, b) => a - b);
    return { left, right, top, bottom, isClick: isLevel && right - left < 5 };
  }

  outline(chart, drag, event) {
    const { left, right, top, bottom, isClick } = this.dragged(chart, drag, event);
    const { x, y } = chart.canvas.getBoundingClientRect();
    const box = { left: x + left, top: y + top, width: right - left, height: bottom - top };
    for (const [side, pixels] of Object.entries(box)) byId("selection").style[side] = `${pixels}px`;
    byId("selection").hidden = isClick;
  }

  select(chart, drag, event) {
    const { left, right, top, bottom, isClick } = this.dragged(chart, drag, event);
    if (isClick) {
      const row = chart.rowAt(drag.x, drag.y);
      byId("job").value = row < 0 || byId("job").value ? "" : chart.run.jobs[chart.run.groups[chart.run.group[row]][0]][0];
      return this.redraw();
    }
    const first = Math.min(Math.floor(chart.laneAt(top)), chart.bottomLane - 1);
    [chart.topLane, chart.bottomLane] = [first, Math.max(Math.ceil(chart.laneAt(bottom)), first + 1)];
    if (right - left < 5) this.redraw();
    else this.show(chart.timeAt(left), chart.timeAt(right));
  }

  show(from, to) {
    const { view } = this;
    const length = Math.min(Math.max(to - from, 10), view.end - view.origin);
    view.from = Math.min(Math.max(from, view.origin), view.end - length);
    view.to = view.from + length;
    this.redraw();
  }

  zoom(factor, around = (this.view.from + this.view.to) / 2) {
    this.show(around + (this.view.from - around) * factor, around + (this.view.to - around) * factor);
  }

  pan(ms) {
    this.show(this.view.from + ms, this.view.to + ms);
  }

  reset() {
    for (const chart of this.charts) chart.showAllLanes();
    byId("job").value = byId("pool").value = "";
    this.show(this.view.origin, this.view.end);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  // A whole name picks that job alone, though it may be part of other names.
  filter() {
    const [pool, job] = [byId("pool").value, byId("job").value];
    const part = job.trim().toLowerCase();
    const matches = this.jobNames.has(job) ? (name) => name === job : (name) => name.toLowerCase().includes(part);
    this.view.isFiltered = Boolean(pool || part);
    return ([name, inPool]) => (!pool || inPool === Number(pool)) && (!part || matches(name));
  }

  draw() {
    const [passes, by, pixels] = [this.filter(), byId("colour").value, this.colours.map(pixelOf)];
    for (const chart of this.charts) {
      const { run } = chart;
      const ofGroup = Uint32Array.from(run.groups, ([job, stage]) => {
        const index = by === "pool" ? run.jobs[job][1] : by === "stage" && stage ? stage[0] : job;
        return passes(run.jobs[job]) ? pixels[index % pixels.length] : 0;
      });
      const ofLevel = Timeline.LEVEL_COLOURS.map((index) => pixels[index]);
      const shown = chart.draw((row) => {
        const pixel = ofGroup[run.group[row]];
        return pixel && by === "locality" ? ofLevel[run.level[row]] : pixel;
      });
      const cut = run.rows < run.attempts ? `; the page has room for ${count(run.rows)}, those of the first executors` : "";
      chart.status.textContent = `${count(shown)} of ${count(run.attempts)} task attempts in view${cut}`;
      chart.status.dataset.shown = shown;
    }
    this.drawLegend(by);
    Object.assign(this.root.dataset, { from: this.view.from, to: this.view.to });
  }

  drawLegend(by) {
    const runs = this.charts.map((chart) => chart.run);
    const levels = runs[0].levels.map((name, level) => [name, Timeline.LEVEL_COLOURS[level]]);
    const named = {
      pool: () => this.pools.map((name, index) => [name, index]),
      job: () => Object.entries(runs[0].jobs).map(([index, [name]]) => [name, index]),
      stage: () => [...new Set(runs.at(-1).groups.map(([, stage]) => stage[0]))].map((id) => [`stage ${id}`, id]),
      locality: () => levels.filter(([name]) => name !== "NO_PREF"),
    }[by]();
    const repeats = named.length > this.colours.length;
    const entries = repeats ? [] : named.map(([name, index]) => [name, this.colours[index % this.colours.length]]);
    const striped = (colour) => `repeating-linear-gradient(135deg, ${colour} 0 3px, ${COLOURS.idle} 3px 4px)`;
    entries.push(["idle", COLOURS.idle], ["failed or lost", striped(COLOURS.failed)], ["killed", striped(COLOURS.killed)]);
    entries.push(["speculative copy", `linear-gradient(${COLOURS.speculative} 35%, ${COLOURS.hidden} 35%)`]);
    const items = entries.map(([name, colour]) => {
      const swatch = made("i");
      swatch.style.background = colour;
      return made("span", swatch, name);
    });
    byId("legend").replaceChildren(...items, repeats ? made("span", `${count(named.length)} ${by}s share ${this.colours.length} colours`) : "");
  }

  describe({ run }, row, event) {
    const tooltip = byId("tooltip");
    tooltip.hidden = row < 0;
    if (row < 0) return;
    const [job, stage] = run.groups[run.group[row]];
    const track = run.tracks.findLastIndex(({ firstLane }) => firstLane <= run.lane[row]);
    const onTrack = run.executors.filter((executor) => executor.track === track);
    const executor = onTrack.findLast(({ joined }) => joined <= run.launch[row]) ?? onTrack[0];
    const facts = {
      Job: run.jobs[job][0],
      Pool: run.pools[run.jobs[job][1]],
      Stage: stage && `${stage[0]}, attempt ${stage[1]}, partition ${run.partition[row]}`,
      Executor: executor.name + (executor.host && ` on ${executor.host}`),
      Locality: run.levels[run.level[row]],
      Launched: `${seconds(run.launch[row] - this.view.origin)} after the first job`,
      Took: seconds(run.finish[row] - run.launch[row]),
      Outcome: run.outcomes[run.outcome[row]] + (run.speculative[row] ? ", a speculative copy" : ""),
    };
    const pairs = Object.entries(facts).filter(([, value]) => value);
    const list = made("dl", ...pairs.flatMap(([name, value]) => [made("dt", name), made("dd", value)]));
    tooltip.replaceChildren(made("b", run.id ? `Task ${run.id[row]}` : "Recorded task"), list);
    const beside = (at, size, room) => (at + 14 + size > room ? Math.max(at - 14 - size, 0) : at + 14);
    tooltip.style.left = `${beside(event.clientX, tooltip.offsetWidth, innerWidth - 20)}px`;
    tooltip.style.top = `${beside(event.clientY, tooltip.offsetHeight, innerHeight)}px`;
  }

  // For each locality level, its place in the palette: blue is near and orange is far, as in the plots.
  static LEVEL_COLOURS = [0, 4, 0, 6, 1];
}

const timeline = byId("timeline");
if (timeline) {
  const packed = [...timeline.querySelectorAll("script")].map((script) => unpack(script.textContent));
  new Timeline(timeline, await Promise.all(packed));
}
