import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { FIRST, PHONE, readCsv, report, settled, withPage } from "./harness.js";
import { address, card, rowsOf, view } from "./looking.js";

const SWEEP = ["compare", FIRST, "--seeds", "3", "--vary", "executors=4,8", "--vary", "spark.scheduler.mode=FIFO,FAIR"];
const TUNE = ["tune", "../../scenarios/how-many-executors.toml", "--seeds", "1", "--vary", "executors=2..12:2"];
const chartNames = (page) => settled(page).then(() => page.locator(".chart:visible h3").evaluateAll((all) => all.map((it) => it.firstChild.data)));
const listed = (page, title) => page.locator(`.decision h3:text-is("${title}") + ul`).first().textContent();

// What the button puts on the clipboard, which is read by pasting it.
async function copied(page, box) {
  await box.getByRole("button", { name: /^Copy/ }).click();
  const field = await page.evaluateHandle(() => document.body.appendChild(document.createElement("textarea")));
  await field.press("Control+V");
  return field.inputValue();
}

withPage("a comparison opens with its answer, the settings to copy, the range and what gets worse", SWEEP, async (page, out) => {
  assert.ok((await page.innerText("body")).startsWith(JSON.parse(readFileSync(join(out, "summary.json"))).answer));
  assert.equal(await copied(page, page.locator(".decision .file").first()), "spark.scheduler.mode  FAIR");
  assert.match(await listed(page, "The range"), /p95: .* over 3 seeds, or .* to /);
  assert.match(await listed(page, "What gets worse"), /Pool batch's mean job time: from/);
});

withPage("any two variants share one axis, with the jobs that gained and lost most", SWEEP, async (page) => {
  await page.getByRole("button", { name: "executors=4, FAIR" }).click();
  await page.waitForFunction(() => location.hash.includes("variant=1"));
  await page.selectOption("#against", "0");
  await page.waitForFunction(() => location.hash.includes("against=0"));
  assert.deepEqual(await chartNames(page), ["executors=4, FIFO", "executors=4, FAIR"]);
  const whole = await view(page);
  await page.click("#zoom-in");
  assert.deepEqual((await view(page)).shown.map((shown, run) => shown < whole.shown[run]), [true, true]);

  const jobsUnder = (mode) => readCsv(report(["run", FIRST, "--executors", "4", "--conf", `spark.scheduler.mode=${mode}`, "--format", "csv"]), "jobs.csv");
  const [before, after] = ["FIFO", "FAIR"].map(jobsUnder);
  const change = (job) => job.duration_ms - before.find(({ name }) => name === job.name).duration_ms;
  after.sort((a, b) => change(a) - change(b));
  const [gained, lost] = await Promise.all([0, 1].map((side) => rowsOf(page.locator("#gains .halves > div").nth(side))));
  assert.deepEqual([gained[0].Name, lost[0].Name], [after[0].name, after.at(-1).name]);

  await page.locator("#gains").getByRole("link", { name: gained[0].Job, exact: true }).click();
  await page.selectOption("#variant", "0");
  await page.waitForFunction(() => location.hash.includes("variant=0"));
  await settled(page);
  assert.equal(await card(page, "job").locator("h3 span").textContent(), gained[0].Name);
  assert.match(await page.textContent("#pools"), /Of the run “executors=4, FIFO”/);
});

const LONG_SWEEP = ["compare", "../../scenarios/shared-stage.toml", "--vary", "executors=1..40"];
withPage("a pair that the page has no room for gets the command that shows it", LONG_SWEEP, async (page) => {
  const [absent, other] = await page.locator("#variant optgroup option").evaluateAll((all) => all.map((it) => it.value));
  assert.equal(await page.locator("#runs > [data-run]").count(), 24);
  await page.selectOption("#variant", absent);
  await page.waitForSelector("#absent:visible");
  await page.selectOption("#against", other);
  await page.waitForFunction((key) => location.hash.includes(`against=${key}`), other);
  await settled(page);
  const command = await copied(page, page.locator("#absent"));
  assert.equal(command, `stagesim compare shared-stage.toml --vary executors=1..40 --show ${other},${absent} --out out`);
  assert.equal(address(page).variant, absent);
});

withPage("--show opens the page with that pair", [...LONG_SWEEP, "--show", "38,39"], async (page) => {
  assert.deepEqual(await chartNames(page), ["executors=39", "executors=40"]);
});

withPage("a search's settings are copied, and each point of its curve tells its own", TUNE, async (page, out) => {
  assert.equal(await copied(page, page.locator(".decision .file").first()), readFileSync(join(out, "spark-defaults.conf"), "utf8").trim());
  assert.ok((await listed(page, "The range")) && (await listed(page, "What gets worse")));
  const plot = page.locator("figure", { hasText: "Cost against time" }).locator(".wide");
  assert.match(await plot.textContent(), /chosen \d+×\d+[^]*now \d+×\d+/);
  const told = [];
  for (const spot of await plot.locator(".spot").all()) {
    await spot.focus();
    told.push(await page.innerText("#tooltip"));
  }
  assert.match(told[1], /^the current settings \(as it is now\)/);
  const sizes = readCsv(out, "curve.csv").map((point) => point.executors);
  assert.ok(sizes.length > 3 && sizes.every((size) => told.some((words) => words.includes(`: ${size} executors of`))));
  await plot.locator(".spot").last().hover();
  assert.match(await page.innerText("#tooltip"), /executor.*=\d+ \(/);
});

withPage("a survey's advice has its flags, its range and what gets worse", ["survey", "../history", "--core-price", "0.04"], async (page) => {
  assert.match(await copied(page, page.locator(".decision .file").first()), /^--conf spark\./);
  assert.match(await listed(page, "The range"), /It saves .* \(.* to .*\)/);
  assert.ok(await listed(page, "What gets worse"));
});

const LOG = "../../scenarios/mixed-base.zstd";
const SHARE = ["share", LOG, LOG, "--hosts", "4", "--host-cores", "4", "--at", "0,10s", "--vary", "hosts=4,8", "--core-price", "0.04"];
withPage("a shared cluster's winner has its flags and its range, and the page fits a phone", SHARE, async (page) => {
  assert.equal(await copied(page, page.locator(".decision .file").first()), "--conf hosts=8");
  assert.match(await listed(page, "The range"), /likely .* to /);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
}, PHONE);
