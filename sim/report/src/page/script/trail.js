// A strip at the foot of the window that says what is picked and filtered, wherever the page is scrolled to.

import { button, element, fill } from "./dom.js";
import { FOCUS_FIELDS, onFocus } from "./focus.js";
import { clipped, exactDuration } from "./format.js";
import { linkTo } from "./links.js";
import { reveal } from "./sections.js";
import { pick, selection } from "./selection.js";

const trail = element("div", { id: "trail", role: "group", "aria-label": "Selection", hidden: true });
document.getElementById("bar")?.after(trail);

onFocus(({ run, query, job, stages, task }, changed) => {
  if (!changed(...FOCUS_FIELDS, "find", "pool", "moment")) return;
  const ids = { query: run.queries.id[query], job: run.jobs.id[job], stage: run.stages.id[stages[0]], task: run.tasks.id[task] };
  const steps = Object.entries(ids).filter(([, id]) => id !== undefined).map(([kind, id]) => linkTo({ [kind]: id }, `${kind} ${id}`));
  const filters = [selection.pool && `pool ${selection.pool}`, selection.find && `“${selection.find}”`].flatMap((it) => it || []);
  const clear = button("Clear", () => {
    pick({ find: null, pool: null, moment: null, round: null });
    document.querySelector("nav")?.querySelector("a")?.focus({ preventScroll: true });
  });
  const [{ moment }, offers] = [selection, document.getElementById("offers")];
  const when = moment === null ? "" : `at ${exactDuration(moment - run.start)}`;
  const rounds = offers && (when || task >= 0) && button(`offer rounds ${when}`, () => reveal(offers), { class: "link" });
  fill(trail, ...filters.map((words) => element("span", {}, clipped(words, 24))), ...steps, rounds, clear);
  trail.hidden = !steps.length && !filters.length && !rounds;
});

// A link to a view opens at that view. After a reload the browser knows better where the reader was.
let hasArrived = performance.getEntriesByType("navigation").some((it) => "type" in it && it.type !== "navigate");
onFocus(() => {
  const { query, job, stage, task, from, moment } = selection;
  const showsDetails = [query, job, stage].some((id) => id !== null) && from === null;
  const isAimed = Object.values(selection).some((value) => value !== null);
  const aim = showsDetails ? "details" : moment !== null && task === null && document.getElementById("offers") ? "offers" : "timeline";
  if (!hasArrived && isAimed) requestAnimationFrame(() => reveal(document.getElementById(aim)));
  hasArrived = true;
});
