// Figures in words, as the rest of the report writes them.

const THOUSANDS = new Intl.NumberFormat("en");

/** @param {number} number */
export function thousands(number) {
  return THOUSANDS.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun, plural = `${noun}s`) {
  return `${thousands(number)} ${number === 1 ? noun : plural}`;
}

/** @param {number} ms whole, and rounded as `show_duration` does in units.rs */
export function duration(ms) {
  /** @type {(smallMs: number, perLarge: number, large: string, small: string) => string} */
  const pair = (smallMs, perLarge, large, small) => {
    const count = Math.round(ms / smallMs);
    return `${Math.floor(count / perLarge)} ${large}${count % perLarge ? ` ${count % perLarge} ${small}` : ""}`;
  };
  if (ms < 1e3) return `${ms} ms`;
  if (ms < 120e3) return `${Math.round(ms / 100) / 10} s`;
  if (ms < 3600e3) return pair(1e3, 60, "min", "s");
  return ms < 172800e3 ? pair(60e3, 60, "h", "min") : pair(3600e3, 24, "d", "h");
}

/** @param {number} ms */
export function exactDuration(ms) {
  return Math.abs(ms) < 1000 ? `${ms} ms` : `${thousands(ms / 1000)} s`;
}

/** @param {number} fraction */
export function percent(fraction) {
  return fraction > 0 && fraction < 0.005 ? "<1%" : `${Math.round(fraction * 100)}%`;
}

/**
 * @param {string} text
 * @param {number} most characters; the middle goes, because similar names tend to differ at the end
 */
export function clipped(text, most) {
  const [letters, tail] = [[...text], Math.floor(most / 3)];
  return letters.length <= most ? text : `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}
