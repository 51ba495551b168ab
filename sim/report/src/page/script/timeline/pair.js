// Chooses the two runs, and says how to get one that the page has no room for.

import { commandWith } from "../copy.js";
import { button, element, fill } from "../dom.js";
import { ALONE, askedPair, choosePair, onFocus } from "../focus.js";
import { thousands } from "../format.js";
import { contents, isCarried } from "../runs.js";
import { reveal } from "../sections.js";

/** @param {string} id */
function runChooser(id) {
  const options = (/** @type {boolean} */ carried) =>
    contents.choices.filter(({ key }) => isCarried(key) === carried).map(({ key, label }) => new Option(label, key));
  const absent = options(false);
  return element("select", { id }, ...options(true), absent.length > 0 && element("optgroup", { label: "Not in this page" }, ...absent));
}

/** @param {string[]} keys of the pair, of which the page lacks one or both */
function howToGet(keys) {
  const lacking = contents.choices.filter(({ key }) => keys.includes(key) && !isCarried(key)).map(({ label }) => `“${label}”`);
  const carried = contents.choices.filter(({ key }) => isCarried(key) && key !== "recorded").length;
  const words = `To stay small, this page carries the runs of ${thousands(carried)} variants, and not ${lacking.join(" or ")}.`;
  const command = commandWith(`--show ${keys.filter((key) => key !== "recorded").join(",")}`);
  return [element("p", {}, `${words} This command, in the folder of its input, makes the page for your choice:`), command];
}

export function pairControls() {
  const [variant, against] = [runChooser("variant"), runChooser("against")];
  against.append(new Option("nothing", ALONE));
  const absent = element("div", { id: "absent", class: "notice", role: "status", hidden: true });
  const lookAt = (/** @type {string} */ key) => choosePair(key, key === askedPair().against ? askedPair().variant : askedPair().against);
  variant.addEventListener("change", () => lookAt(variant.value));
  against.addEventListener("change", () => {
    const before = askedPair();
    if (against.value === before.variant && before.against) choosePair(before.against, before.variant);
    else choosePair(before.variant, [ALONE, before.variant].includes(against.value) ? null : against.value);
  });

  const rows = [...document.querySelectorAll("td[data-opens^='variant=']")].map((cell) => {
    const key = cell.getAttribute("data-opens")?.split("=")[1] ?? "";
    const opener = button("", () => lookAt(key).then(() => reveal(variant)), { class: "link" });
    opener.append(...cell.childNodes);
    cell.append(opener);
    return { key, row: cell.parentElement };
  });

  onFocus((_, changed) => {
    if (!changed("variant", "against")) return;
    const pair = askedPair();
    [variant.value, against.value] = [pair.variant, pair.against ?? ALONE];
    const keys = [pair.against ?? [], pair.variant].flat();
    absent.hidden = keys.every(isCarried);
    if (!absent.hidden) fill(absent, ...howToGet(keys));
    for (const { key, row } of rows) if (row) row.ariaCurrent = key === pair.variant ? "true" : null;
  });
  const choosers = element("div", { class: "controls" }, element("label", {}, "Look at ", variant), element("label", {}, "against ", against));
  return contents.choices.length > 1 ? [choosers, absent] : [];
}
