// Reads what the page shows.

import { settled } from "./harness.js";

export const address = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));

// The stretch of the timeline, and how many attempts stand out in each chart.
export async function view(page) {
  await settled(page);
  return page.evaluate(() => {
    const { from, to } = document.getElementById("timeline").dataset;
    const shown = [...document.querySelectorAll(".chart:not([hidden]) [data-shown]")].map((status) => Number(status.dataset.shown));
    return { from: Number(from), length: to - from, shown };
  });
}

// Scrolls a chart to the middle of the window. `at` turns shares of its width and height into a place there.
export async function chart(page, index = 0) {
  const canvas = page.locator(".chart canvas").nth(index);
  await canvas.evaluate((it) => it.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await canvas.boundingBox();
  return { canvas, at: (across, down) => [x + width * across, y + height * down] };
}

export function factsOf(locator) {
  return locator.locator("dl > div").evaluateAll((all) => Object.fromEntries(all.map((it) => [...it.children].map((part) => part.textContent))));
}

export async function tip(page) {
  await page.waitForSelector("#tooltip:visible");
  return { id: Number((await page.textContent("#tooltip b")).replace("Task ", "")), ...(await factsOf(page.locator("#tooltip"))) };
}

export const card = (page, kind) => page.locator(`.card[data-kind=${kind}]`);

// The rows of the first table within the locator, each by the titles of its columns.
export function rowsOf(locator) {
  return locator.locator("table").first().evaluate(({ tHead, tBodies: [body] }) => [...body.rows].map((row) => ({
    ...Object.fromEntries([...row.cells].map((cell, at) => [tHead.rows[0].cells[at].textContent, cell.textContent])),
    isMarked: row.ariaCurrent === "true",
  })));
}

export const partOf = (locator, title) => locator.locator(`div:has(> h4:text-is("${title}"))`);

export function causesOf(locator) {
  return locator.locator("[data-cause]").evaluateAll((all) => Object.fromEntries(all.map(({ dataset }) => [dataset.cause, Number(dataset.ms)])));
}
