// Moves between the page's sections. It leaves the address alone, since that keeps the selection.

import { around, find } from "./dom.js";

/** @param {Element | null} part brings the section that holds it to the top, and the keyboard with it */
export function reveal(part) {
  const section = part?.closest("section");
  section?.querySelector("h2")?.focus({ preventScroll: true });
  section?.scrollIntoView();
}

const sectionBar = find("nav", HTMLElement);
sectionBar.addEventListener("click", (event) => {
  const link = around(event, "a");
  if (!link) return;
  event.preventDefault();
  reveal(document.querySelector(link.getAttribute("href") ?? ""));
});

const sectionWatcher = new IntersectionObserver((entries) => {
  const reached = entries.findLast((entry) => entry.isIntersecting)?.target;
  for (const link of reached ? sectionBar.querySelectorAll("a") : []) {
    const isReached = link.getAttribute("href") === `#${reached?.id}`;
    link.ariaCurrent = isReached ? "location" : null;
    const [own, room] = [link.getBoundingClientRect(), sectionBar.getBoundingClientRect()];
    if (isReached && (own.left < room.left || own.right > room.right - 24)) sectionBar.scrollLeft += own.left - room.left - 32;
  }
}, { rootMargin: "-10% 0px -85% 0px" });
document.querySelectorAll("header, main > section").forEach((section) => sectionWatcher.observe(section));
