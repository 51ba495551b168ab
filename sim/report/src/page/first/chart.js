// Draws one run on a canvas. Attempts are painted pixel by pixel, which keeps a million of them quick.

const LEFT = 84;
const RIGHT = 16;
const BOTTOM = 40;
const COLOURS = { idle: "#eef0f3", hidden: "#dde1e6", killed: "#7d868f", failed: "#b33c00", speculative: "#1f242b" };
const [SUCCESS, KILLED] = [0, 1];

// A CSS colour as the four bytes of a pixel.
function pixelOf(colour) {
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}

function timeTicks(from, to, most) {
  const units = [[86400e3, "days"], [3600e3, "h"], [60e3, "min"], [1e3, "s"], [1, "ms"]];
  const [scale, unit] = units.find(([length]) => to - from >= 8 * length || (length === 1e3 && to >= 8e3)) ?? units[4];
  const least = Math.max(to - from, most) / scale / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
  const ticks = [];
  for (let index = Math.ceil(from / scale / step); index * step * scale <= to; index++) {
    ticks.push([index * step * scale, (index * step).toLocaleString("en")]);
  }
  return { unit, ticks };
}

class Chart {
  // `view` is shared by all charts: the origin of time, and the stretch that is shown.
  constructor(run, view, canvas) {
    Object.assign(this, { run, view, canvas });
    this.height = Math.min(Math.max(run.lanes * 16, 96), view.tallest);
    this.showAllLanes();
  }

  showAllLanes() {
    [this.topLane, this.bottomLane] = [0, Math.max(this.run.lanes, 1)];
  }

  get width() {
    return Math.max(this.canvas.clientWidth - LEFT - RIGHT, 50);
  }

  timeAt(x) {
    return this.view.from + Math.min(Math.max((x - LEFT) / this.width, 0), 1) * (this.view.to - this.view.from);
  }

  laneAt(y) {
    return this.topLane + Math.min(Math.max(y / this.height, 0), 1) * (this.bottomLane - this.topLane);
  }

  // The attempt that is drawn at this point, or -1.
  rowAt(x, y) {
    const [column, line] = [Math.floor((x - LEFT) * this.ratio), Math.floor(y * this.ratio)];
    const isInside = column >= 0 && column < this.columns && line >= 0 && y < this.height;
    return isInside ? (this.owners[line * this.columns + column] ?? -1) : -1;
  }

  // `colourOf` gives the pixel of a row, or 0 if a filter hides it. Returns how many attempts are in view.
  draw(colourOf) {
    const { canvas } = this;
    this.ratio = window.devicePixelRatio;
    canvas.style.height = `${this.height + BOTTOM}px`;
    canvas.width = canvas.clientWidth * this.ratio;
    canvas.height = (this.height + BOTTOM) * this.ratio;
    const context = canvas.getContext("2d");
    this.columns = Math.floor(this.width * this.ratio);
    const image = context.createImageData(this.columns, Math.floor(this.height * this.ratio));
    const shown = this.paint(image, colourOf);
    context.putImageData(image, Math.round(LEFT * this.ratio), 0);
    context.scale(this.ratio, this.ratio);
    this.drawAxes(context);
    return shown;
  }

  paint(image, colourOf) {
    const { run, view, topLane, bottomLane } = this;
    const { width, height } = image;
    const pixels = new Uint32Array(image.data.buffer);
    const owners = (this.owners = new Int32Array(pixels.length).fill(-1));
    // What a pixel shows gives way only to something more telling.
    const ranks = new Uint8Array(pixels.length);
    const perMs = width / (view.to - view.from);
    const perLane = height / (bottomLane - topLane);
    const xOf = (time) => Math.min(Math.max(Math.floor((time - view.from) * perMs), 0), width);
    const yOf = (lane) => Math.min(Math.max(Math.floor((lane - topLane) * perLane), 0), height);
    const [idle, hidden, killed, failed, speculative] = Object.values(COLOURS).map(pixelOf);
    const fill = (left, right, top, bottom, pixel, rank, owner) => {
      for (let y = top; y < bottom; y++) {
        for (let at = y * width + left, end = y * width + right; at < end; at++) {
          if (ranks[at] > rank) continue;
          // Stripes tell a failed or killed attempt from a successful one, whatever the colours look like.
          pixels[at] = (pixel === failed || pixel === killed) && right - left > 3 && (at - y * width + y) % 5 === 0 ? idle : pixel;
          ranks[at] = rank;
          owners[at] = owner;
        }
      }
    };
    

    for (const { joined, left, track } of run.executors) {
      fill(xOf(joined), xOf(left ?? Infinity), yOf(run.tracks[track].firstLane), yOf(run.tracks[track].endLane), idle, 0, -1);
    }
    let shown = 0;
    for (let row = 0; row < run.rows; row++) {
      const lane = run.lane[row];
      if (run.finish[row] < view.from || run.launch[row] > view.to || lane < topLane || lane >= bottomLane) continue;
      let pixel = colourOf(row);
      let rank = pixel ? 1 : 0;
      shown += rank;
      if (pixel && run.outcome[row] !== SUCCESS) [pixel, rank] = [run.outcome[row] === KILLED ? killed : failed, 2];
      const top = Math.min(yOf(lane), height - 1);
      const tall = yOf(lane + 1) - top;
      // Where lanes outnumber pixels, one lane stands for its neighbours, so that idle cores still look idle.
      if (tall < 1 && rank <= (view.isFiltered ? 0 : 1)) continue;
      const left = Math.min(xOf(run.launch[row]), width - 1);
      const wide = xOf(run.finish[row]) - left;
      const [right, bottom] = [left + Math.max(wide - (wide > 3), 1), top + Math.max(tall - (tall > 3), 1)];
      fill(left, right, top, bottom, pixel || hidden, rank, rank ? row : -1);
      if (rank && run.speculative[row]) fill(left, right, top, top + Math.ceil((bottom - top) / 3), speculative, 2, row);
    }
    for (const { firstLane, endLane } of run.tracks) {
      const [top, bottom] = [yOf(firstLane), yOf(endLane)];
      if (bottom - top > 11) pixels.fill(0, (bottom - (bottom - top > 30 ? 3 : 1)) * width, bottom * width);
    }
    return shown;
  }

  drawAxes(context) {
    const { view, height, width } = this;
    const [from, to] = [view.from - view.origin, view.to - view.origin];
    const { unit, ticks } = timeTicks(from, to, Math.max(width / 90, 2));
    context.font = "12px system-ui, sans-serif";
    context.fillStyle = "#5c6670";
    context.textBaseline = "middle";
    context.textAlign = "center";
    for (const [time, label] of ticks) {
      const x = LEFT + ((time - from) / (to - from)) * width;
      context.fillRect(Math.round(x), height, 1, 5);
      context.fillText(label, x, height + 14);
    }
    context.fillText(`Time since the first job (${unit})`, LEFT + width / 2, height + 32);

    context.textAlign = "right";
    let free = 6;
    for (const { name, firstLane, endLane } of this.run.tracks) {
      const [top, bottom] = [Math.max(firstLane, this.topLane), Math.min(endLane, this.bottomLane)];
      const y = (((top + bottom) / 2 - this.topLane) / (this.bottomLane - this.topLane)) * height;
      if (top >= bottom || y < free) continue;
      context.fillText(name.length > 9 ? `…${name.slice(-8)}` : name, LEFT - 8, y, LEFT - 26);
      free = y + 18;
    }
    context.textAlign = "center";
    context.rotate(-Math.PI / 2);
    context.fillText("Executor", -height / 2, 8);
  }
}
