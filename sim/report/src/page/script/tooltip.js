// The page's one tooltip.

import { element, fill } from "./dom.js";
import { clamp } from "./numbers.js";

const tooltip = document.body.appendChild(element("div", { id: "tooltip", role: "tooltip", hidden: true }));
const TIP_GAP = 14;

/**
 * @param {{ x: number, y: number }} at in the window
 * @param {import("./dom.js").Child[]} children
 */
export function showTip({ x, y }, ...children) {
  fill(tooltip, ...children);
  tooltip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  /** @type {(at: number, size: number, room: number) => number} */
  const beside = (at, size, room) => clamp(at + TIP_GAP + size > room ? at - TIP_GAP - size : at + TIP_GAP, 4, room - size - 4);
  tooltip.style.left = `${beside(x, tooltip.offsetWidth, clientWidth) + scrollX}px`;
  tooltip.style.top = `${beside(y, tooltip.offsetHeight, clientHeight) + scrollY}px`;
}

export function hideTip() {
  tooltip.hidden = true;
}

addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
addEventListener("pointerdown", hideTip, { capture: true });
addEventListener("resize", hideTip);
