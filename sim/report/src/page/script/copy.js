// Text to paste elsewhere: settings and commands, each with a button that copies it.

import { announce, button, element, find } from "./dom.js";

/** @param {HTMLElement} box holds a `pre` */
function addCopyButton(box) {
  const text = find("pre", HTMLElement, box);
  const copy = button("Copy", () => {
    getSelection()?.selectAllChildren(text);
    // The newer clipboard API is withheld from a page that is served over plain HTTP, or framed by a notebook.
    const isCopied = document.execCommand("copy");
    if (isCopied) getSelection()?.removeAllRanges();
    copy.textContent = isCopied ? "Copied" : "Press Ctrl+C";
    announce(copy.textContent);
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  }, { "aria-label": `Copy ${box.firstElementChild?.textContent}` });
  box.firstElementChild?.append(copy);
}

/**
 * @param {string} name
 * @param {string} text
 */
export function copyable(name, text) {
  const box = element("div", { class: "file" }, element("div", {}, element("span", {}, name)), element("pre", {}, text));
  addCopyButton(box);
  return box;
}

/** @param {string} flags are added to the command that made this page */
export function commandWith(flags) {
  return copyable("Command", `${document.body.dataset.command} ${flags} --out out`);
}

document.querySelectorAll(".file").forEach((box) => box instanceof HTMLElement && addCopyButton(box));
