import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { FIRST, PHONE, readCsv, settled, withPage } from "./harness.js";
import { address, rowsOf } from "./looking.js";

const COMPARE = ["compare", FIRST, "--seeds", "2"];
const section = (page, title) => page.locator(`section:has(> h2:text-is("${title}"))`);

withPage("tables sort by value, not by text", ["run", FIRST], async (page, out) => {
  const jobs = readCsv(out, "jobs.csv").sort((a, b) => a.duration_ms - b.duration_ms);
  assert.equal((await rowsOf(page.locator("#jobs")))[0].Name, jobs.at(-1).name);
  await page.locator("#jobs").getByRole("button", { name: "Time" }).click();
  assert.equal((await rowsOf(page.locator("#jobs")))[0].Name, jobs[0].name);
  await page.locator("#pools").getByRole("button", { name: "Jobs", exact: true }).click();
  assert.deepEqual((await rowsOf(page.locator("#pools"))).map((row) => row.Jobs), ["42", "40", "2"]);
});

withPage("the page fits a phone, and a wide table says that it scrolls", COMPARE, async (page) => {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  const sizes = await page.locator("figure svg:visible text").evaluateAll((all) => all.map((it) => it.getAttribute("font-size") * it.ownerSVGElement.getScreenCTM().a));
  assert.ok(sizes.length > 0 && Math.min(...sizes) > 9.5);

  const [table, hint] = [".table", ".scroll-hint"].map((it) => section(page, "Variants").locator(it));
  assert.equal(await hint.textContent(), "Scrolls sideways →");
  await table.focus();
  // A key that comes while the jump to the table is still being drawn may scroll nothing.
  for (let presses = 0; !(await hint.textContent()).includes("←"); presses++) {
    assert.ok(presses < 20, "the arrow key scrolls the table");
    await page.keyboard.press("ArrowRight");
    await settled(page);
  }
  await page.setViewportSize({ width: 1280, height: 900 });
  await page.locator("#jobs .scroll-hint").waitFor({ state: "detached" });
}, { ...PHONE, hash: "#task=40" });

withPage("in the dark, text, plots and the timeline all turn", COMPARE, async (page) => {
  const lightness = async () => {
    await settled(page);
    await settled(page);
    return page.evaluate(() => {
      const green = (colour) => Number(colour.match(/\d+/g)[1]);
      const texts = [...document.querySelectorAll("figure text")].filter((it) => !["#000000", "#FFFFFF"].includes(it.getAttribute("fill")));
      const canvas = document.querySelector("canvas");
      return {
        paper: green(getComputedStyle(document.body).backgroundColor) > 128,
        plotText: [...new Set(texts.map((it) => green(getComputedStyle(it).fill) > 128))],
        idle: canvas.getContext("2d").getImageData(canvas.width - 12, 2, 1, 1).data[1] > 128,
      };
    });
  };
  assert.deepEqual(await lightness(), { paper: true, plotText: [false], idle: true });
  await page.emulateMedia({ colorScheme: "dark" });
  assert.deepEqual(await lightness(), { paper: false, plotText: [true], idle: false });
});

withPage("the keyboard reaches a section and opens a job, and the address keeps the selection", COMPARE, async (page) => {
  await page.getByRole("navigation").getByRole("link", { name: "Jobs" }).press("Enter");
  assert.deepEqual(address(page), { pool: "batch" });
  while (!(await page.evaluate(() => document.activeElement.matches("#jobs a")))) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.ok(address(page).job && (await page.evaluate(() => document.activeElement.textContent)) === "Details");
}, { hash: "#pool=batch" });

withPage("it works within a notebook's frame", ["run", FIRST], async (page, out) => {
  const html = readFileSync(`${out}/report.html`, "utf8");
  await page.evaluate((srcdoc) => {
    const frame = Object.assign(document.createElement("iframe"), { srcdoc, sandbox: "allow-scripts", width: 900, height: 600 });
    document.body.prepend(frame);
  }, html);
  const frame = page.frameLocator("iframe");
  await frame.getByRole("navigation").getByRole("link", { name: "Stages" }).click();
  await frame.locator("#stages td a").first().click();
  await frame.locator(".card[data-kind=stage]").waitFor();
  assert.deepEqual(address(page), {});
});
