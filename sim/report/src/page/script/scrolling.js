// Shows that a table or a graph has more than its box holds, and lets the keyboard scroll it.

import { element } from "./dom.js";

const SCROLLING_BOXES = ".table, .scrolls, nav, .file pre";

/** @type {WeakMap<Element, HTMLElement>} */
const scrollHints = new WeakMap();

/** @param {Element} box */
function markOverflow(box) {
  const [left, right] = [box.scrollLeft > 1, box.scrollLeft + box.clientWidth < box.scrollWidth - 1];
  const isTall = box.scrollHeight > box.clientHeight + 1;
  box.classList.toggle("more-left", left);
  box.classList.toggle("more-right", right);
  if (box.matches("nav")) return;
  if (left || right || isTall) box.setAttribute("tabindex", "0");
  else box.removeAttribute("tabindex");
  if (box.matches("pre")) return;
  const words = left || right ? `Scrolls ${isTall ? "down and " : ""}sideways ${left ? "←" : ""}${right ? "→" : ""}` : isTall ? "Scrolls down ↓" : "";
  const hint = scrollHints.get(box) ?? element("p", { class: "scroll-hint", "aria-hidden": "true" });
  scrollHints.set(box, hint);
  if (hint.textContent !== words) hint.textContent = words;
  if (!words) hint.remove();
  else if (box.nextSibling !== hint) box.after(hint);
}

// A hint changes the layout, which an observer of sizes must not do while it is being told.
const sizeWatcher = new ResizeObserver((entries) => {
  const boxes = new Set(entries.map(({ target }) => target.closest(SCROLLING_BOXES)));
  requestAnimationFrame(() => boxes.forEach((box) => box?.isConnected && markOverflow(box)));
});

/**
 * @param {Node} root
 * @param {"observe" | "unobserve"} change
 */
function watchBoxes(root, change) {
  if (!(root instanceof Element)) return;
  for (const box of [root, ...root.querySelectorAll(SCROLLING_BOXES)].filter((it) => it.matches(SCROLLING_BOXES))) {
    sizeWatcher[change](box);
    if (box.firstElementChild) sizeWatcher[change](box.firstElementChild);
  }
}

watchBoxes(document.body, "observe");
new MutationObserver((changes) => {
  for (const { removedNodes, addedNodes } of changes) {
    removedNodes.forEach((node) => watchBoxes(node, "unobserve"));
    addedNodes.forEach((node) => watchBoxes(node, "observe"));
  }
}).observe(document.body, { childList: true, subtree: true });
addEventListener("scroll", ({ target }) => target instanceof Element && target.matches(SCROLLING_BOXES) && markOverflow(target), true);
