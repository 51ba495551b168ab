// Links that open a query, a job, a stage or a task. They are real addresses, so they can be copied or opened in a new tab.

import { around, element } from "./dom.js";
import { reveal } from "./sections.js";
import { NOTHING_PICKED, addressOf, pick } from "./selection.js";

/** @typedef {Partial<import("./selection.js").PageSelection>} Picked */

/** @param {Picked} picked the attributes that make an `a` open it */
export function opening(picked) {
  return { href: addressOf({ ...NOTHING_PICKED, ...picked }), "data-picks": JSON.stringify(picked) };
}

/**
 * @param {Picked} picked
 * @param {import("./dom.js").Child[]} label
 */
export function linkTo(picked, ...label) {
  return element("a", opening(picked), ...label);
}

/** @param {Picked} picked */
export function openDetails(picked) {
  pick({ moment: null, round: null, ...picked });
  reveal(document.getElementById("details"));
}

// A variant's cell is the timeline's to handle.
for (const cell of document.querySelectorAll("td[data-opens]:not([data-opens^=variant])")) {
  const [field, id] = cell.getAttribute("data-opens")?.split("=") ?? [];
  cell.replaceChildren(linkTo({ [field]: Number(id) }, ...cell.childNodes));
}

addEventListener("click", (event) => {
  const picked = around(event, "a[data-picks]")?.getAttribute("data-picks");
  if (!picked || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openDetails(JSON.parse(picked));
});
