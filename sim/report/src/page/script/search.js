// The search box. Typing filters the tables and the timeline, and lists what can be opened.

import { announce, around, element, fill, find } from "./dom.js";
import { onFocus } from "./focus.js";
import { clipped, counted, duration } from "./format.js";
import { openDetails } from "./links.js";
import { parseSearch } from "./matching.js";
import { rowsWhere } from "./numbers.js";
import { contents } from "./runs.js";
import { adjust, selection } from "./selection.js";

const HITS_OF_A_KIND = 5;

/** @typedef {{ kind: import("./matching.js").Kind, id: number, name: string, time: number, rank: number }} Hit */

/**
 * Ids and whole names first, and then the longest.
 * @param {import("./runs.js").Run} run
 * @param {string} text
 */
function searchRun({ jobs, queries, stages, tasks }, text) {
  const { words, idOf, isIn } = parseSearch(text);
  const tables = /** @type {const} */ ([["query", queries, queries.user], ["job", jobs, jobs.user], ["stage", stages, undefined]]);
  /** @type {Hit[]} */
  const hits = tables.flatMap(([kind, { rows, id, name, time }, user]) => {
    const wanted = idOf(kind);
    const found = rowsWhere(rows, (row) => id[row] === wanted || isIn(name[row]) || isIn(user?.[row]));
    const ranked = found.map((row) => ({ kind, id: id[row], name: name[row] || (user?.[row] ?? ""), time: time[row], rank: Number(name[row].toLowerCase() === words) }));
    const best = ranked.sort((a, b) => b.rank - a.rank || b.time - a.time).slice(0, HITS_OF_A_KIND);
    return best.filter((hit, at) => best.findIndex((other) => other.id === hit.id) === at);
  });
  const task = tasks.id.indexOf(idOf("task") ?? -1);
  if (task >= 0) hits.push({ kind: "task", id: tasks.id[task], name: stages.name[tasks.stage[task]], time: tasks.time[task], rank: 0 });
  return words ? hits.sort((a, b) => b.rank - a.rank) : [];
}

function addSearch() {
  const list = element("ul", { id: "hits", role: "listbox", "aria-label": "Matches", hidden: true });
  const box = element("input", {
    id: "search", type: "search", placeholder: innerWidth > 640 ? "Search name or id" : "Search", "aria-label": "Search jobs, queries and stages by name or id",
    role: "combobox", "aria-controls": "hits", "aria-expanded": "false", autocomplete: "off", maxlength: 200,
  });
  find("#bar", HTMLElement).append(element("div", { role: "search" }, box, list));
  /** @type {Hit[]} */
  let hits = [];
  let [active, showHits] = [0, () => {}];

  const setOpen = (/** @type {boolean} */ isOpen) => {
    list.hidden = !isOpen;
    box.ariaExpanded = String(isOpen);
  };
  const activate = (/** @type {number} */ index) => {
    active = (index + hits.length) % hits.length;
    [...list.children].forEach((item, at) => (item.ariaSelected = String(at === active)));
    box.setAttribute("aria-activedescendant", hits.length ? `hit-${active}` : "");
  };
  const open = (/** @type {Hit | undefined} */ hit) => hit && openDetails({ [hit.kind]: hit.id, find: null });

  onFocus(({ run }, changed) => {
    showHits = () => {
      hits = searchRun(run, box.value);
      const items = hits.map(({ kind, id, name, time }, at) => element("li", { id: `hit-${at}`, role: "option" },
        element("b", {}, `${kind} ${id}`), element("span", {}, clipped(name, 60)), element("small", {}, duration(time))));
      fill(list, ...items, !hits.length && element("li", { class: "note" }, "Nothing has that name or id."));
      activate(0);
      setOpen(box.value.trim() !== "");
      announce(counted(hits.length, "match", "matches"));
    };
    if (changed("find") && box.value !== (selection.find ?? "")) box.value = selection.find ?? "";
  });
  box.addEventListener("input", () => {
    adjust({ find: box.value || null });
    showHits();
  });
  box.addEventListener("focus", () => box.value && showHits());
  box.addEventListener("blur", () => setOpen(false));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter") open(box.value.trim() ? hits[active] : undefined);
    else if (event.key === "Escape" && !list.hidden) setOpen(false);
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") activate(active + (event.key === "ArrowDown" ? 1 : -1));
    else return;
    event.preventDefault();
  });
  // The box must keep the focus until the click, or the list would be gone by then.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => open(hits[[...list.children].findIndex((item) => item === around(event, "li"))]));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || around(event, "input, select, textarea")) return;
    event.preventDefault();
    box.focus();
  });
}

if (contents.choices.length) addSearch();
