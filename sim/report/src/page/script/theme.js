// The colours of style/theme.css, for what is drawn on a canvas.

/** @param {string} name a variable, without its dashes */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {() => void} redraw is called when the page turns light or dark */
export function onTheme(redraw) {
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", redraw);
}
