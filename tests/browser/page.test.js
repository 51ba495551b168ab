import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";

import { FIRST, readCsv, withPage } from "./harness.js";

// What the timeline shows, once it has been drawn again.
async function view(page) {
  await page.waitForSelector("#timeline[data-from]");
  return page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    const { from, to } = document.getElementById("timeline").dataset;
    const shown = [...document.querySelectorAll("[data-shown]")].map((status) => Number(status.dataset.shown));
    return { from: Number(from), length: to - from, shown };
  });
}

async function chartBox(page) {
  await page.locator("canvas").first().scrollIntoViewIfNeeded();
  return page.locator("canvas").first().boundingBox();
}

// Moves along the chart until it meets a task, and returns what the tooltip says.
async function hover(page, from = 0.2) {
  const box = await chartBox(page);
  for (let step = 0; step < 60; step++) {
    await page.mouse.move(box.x + box.width * from + step * 3, box.y + 4 + step);
    if (await page.isVisible("#tooltip")) {
      const [names, values] = await Promise.all(["dt", "dd"].map((tag) => page.locator(`#tooltip ${tag}`).allTextContents()));
      return { title: await page.textContent("#tooltip b"), ...Object.fromEntries(names.map((name, at) => [name, values[at]])) };
    }
  }
  assert.fail("no task under the pointer");
}

function assertAgrees(tip, tasks) {
  const task = tasks[Number(tip.title.replace("Task ", ""))];
  const ms = task.finish_ms - task.launch_ms;
  assert.equal(tip.Stage, `${task.stage_id}, attempt ${task.stage_attempt}, partition ${task.partition}`);
  assert.equal(tip.Executor.split(" on ")[0], task.executor);
  assert.equal(tip.Took, ms < 1000 ? `${ms} ms` : `${ms / 1000} s`);
  assert.deepEqual([tip.Locality, tip.Outcome], [task.locality, task.outcome]);
}

withPage("the page opens with the answer", ["run", FIRST], async (page, out) => {
  const { answer } = JSON.parse(readFileSync(join(out, "summary.json")));
  assert.ok((await page.innerText("body")).startsWith(answer));
});

withPage("the timeline zooms by button, wheel and drag", ["run", FIRST], async (page) => {
  const whole = await view(page);
  await page.click("#zoom-in");
  const half = await view(page);
  assert.equal(half.length, whole.length / 2);
  assert.ok(half.shown[0] < whole.shown[0]);

  const box = await chartBox(page);
  await page.mouse.move(box.x + 300, box.y + 50);
  await page.mouse.wheel(0, -300);
  await page.waitForFunction((before) => window.timeline.dataset.to - window.timeline.dataset.from < before, half.length);

  await page.click("#reset");
  assert.deepEqual(await view(page), whole);
  const { x, y } = await chartBox(page);
  await page.mouse.move(x + 300, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 400, y + 120);
  await page.mouse.up();
  const dragged = await view(page);
  assert.ok(dragged.from > whole.from && dragged.length < whole.length / 5);
});

withPage("hovering shows the task's row of tasks.csv", ["run", FIRST], async (page, out) => {
  for (const from of [0.2, 0.4, 0.7]) assertAgrees(await hover(page, from), readCsv(out, "tasks.csv"));
});

withPage("filters keep the tasks of one pool or job", ["run", FIRST], async (page, out) => {
  const [jobs, tasks] = [readCsv(out, "jobs.csv"), readCsv(out, "tasks.csv")];
  const count = (column, value) => tasks.filter((task) => jobs[task.job_id][column] === value).length;
  const { pool, name } = jobs[3];
  await page.selectOption("#pool", { label: pool });
  assert.deepEqual((await view(page)).shown, [count("pool", pool)]);
  await page.fill("#job", name);
  assert.deepEqual((await view(page)).shown, [count("name", name)]);
  for (const by of ["job", "stage", "locality"]) {
    await page.selectOption("#colour", by);
    assert.deepEqual((await view(page)).shown, [count("name", name)]);
  }
});

withPage("tables sort by value, not by text", ["run", FIRST], async (page, out) => {
  const table = page.locator("section", { has: page.locator("h2", { hasText: /^Jobs$/ }) });
  const firstName = () => table.locator("tbody tr td:nth-child(2)").first().textContent();
  const jobs = readCsv(out, "jobs.csv").sort((a, b) => a.duration_ms - b.duration_ms);
  await table.getByRole("button", { name: /^Time/ }).click();
  assert.equal(await firstName(), jobs.at(-1).name);
  await table.getByRole("button", { name: /^Time/ }).click();
  assert.equal(await firstName(), jobs[0].name);
});

const SWEEP = ["compare", FIRST, "--vary", "executors=4,8,16", "--vary", "spark.scheduler.mode=FIFO,FAIR"];
withPage("a sweep shows two variants on one time axis", SWEEP, async (page) => {
  const whole = await view(page);
  await page.click("#zoom-in");
  assert.deepEqual((await view(page)).shown.map((shown, run) => shown < whole.shown[run]), [true, true]);
});

withPage("a search shows its settings", ["tune", FIRST, "--vary", "executors=4..8"], async (page, out) => {
  assert.equal(await page.textContent("pre"), readFileSync(join(out, "spark-defaults.conf"), "utf8").trim());
});

withPage("a log's recorded run stands beside its replay", ["run", "../../scenarios/mixed-base.zstd"], async (page) => {
  await view(page);
  assert.deepEqual(await page.locator("#charts h3").evaluateAll((all) => all.map((it) => it.firstChild.data)), ["Recorded", "Replayed"]);
  assert.equal((await hover(page)).title, "Recorded task");
});

withPage("names stay text", ["run", "../cli/inputs/odd-names.toml"], async (page) => {
  assert.match((await hover(page, 0.1)).Job, /<\/script><img/);
  assert.equal(await page.locator("img").count(), 0);
});

withPage("a million tasks fit in 10 MB, and all are there", ["run", "million.toml"], async (page, out) => {
  assert.ok(statSync(join(out, "report.html")).size < 10e6);
  assert.deepEqual((await view(page)).shown, [1_000_000]);
  await page.click("#zoom-in");
  assert.ok((await view(page)).shown[0] < 1_000_000);
  assertAgrees(await hover(page), readCsv(out, "tasks.csv"));
});
