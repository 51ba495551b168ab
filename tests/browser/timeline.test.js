import assert from "node:assert/strict";

import { FIRST, PHONE, readCsv, settled, withPage } from "./harness.js";
import { address, card, chart, tip, view } from "./looking.js";
import { SERVER_LOG } from "./server-log.js";

const RUN = ["run", FIRST];
const scrolled = (page) => page.evaluate(() => scrollY);

async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 2 });
  await page.mouse.up();
}

withPage("buttons and Ctrl+wheel zoom, a drag pans, and Shift+drag zooms to a box", RUN, async (page) => {
  const whole = await view(page);
  await page.click("#zoom-in");
  const half = await view(page);
  assert.ok(Math.abs(half.length - whole.length / 2) <= 1 && half.shown[0] < whole.shown[0]);

  const { at } = await chart(page);
  await drag(page, at(0.5, 0.3), at(0.4, 0.3));
  const panned = await view(page);
  assert.ok(panned.from > half.from && panned.length === half.length);

  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await page.waitForFunction((before) => window.timeline.dataset.to - window.timeline.dataset.from < before, half.length);

  await page.click("#reset");
  assert.deepEqual(await view(page), whole);
  const again = await chart(page);
  await page.keyboard.down("Shift");
  await drag(page, again.at(0.3, 0.1), again.at(0.4, 0.3));
  assert.ok((await view(page)).length < whole.length / 5);
  assert.ok(address(page).bottom - address(page).top < 16);
});

withPage("the plain wheel scrolls the page, even over a zoomed chart", RUN, async (page) => {
  const [before, { at }, top] = [await view(page), await chart(page), await scrolled(page)];
  await page.mouse.move(...at(0.5, 0.5));
  await page.mouse.wheel(0, 100);
  await page.waitForFunction((top) => scrollY > top, top);
  assert.deepEqual(await view(page), before);
}, { hash: "#from=10000&to=20000" });

withPage("a task tells its row of tasks.csv, and a click opens it", RUN, async (page, out) => {
  const [tasks, { at }] = [readCsv(out, "tasks.csv"), await chart(page)];
  for (const across of [0.12, 0.2, 0.7]) {
    await page.mouse.move(...at(across, 0.05));
    const told = await tip(page);
    const task = tasks[told.id];
    const ms = task.finish_ms - task.launch_ms;
    assert.equal(told.Stage, `${task.stage_id}, attempt ${task.stage_attempt}, partition ${task.partition}`);
    assert.deepEqual([told.Executor.split(" on ")[0], told.Locality, told.Outcome], [task.executor, task.locality, task.outcome]);
    assert.equal(told.Took, ms < 1000 ? `${ms} ms` : `${ms / 1000} s`);
  }
  await page.mouse.click(...at(0.7, 0.05));
  const task = tasks[(await tip(page)).id];
  assert.deepEqual(address(page), { task: task.task_id });
  assert.deepEqual((await view(page)).shown, [tasks.filter((other) => other.stage_id === task.stage_id).length]);
  assert.match(await card(page, "job").locator("h3").textContent(), new RegExp(`^Job ${task.job_id}\\D`));

  await page.mouse.click(...at(0.5, 0.95));
  assert.deepEqual(Object.keys(address(page)), ["moment"]);
});

withPage("the pool and the search leave their tasks standing out, under any colouring", RUN, async (page, out) => {
  const [jobs, tasks] = [readCsv(out, "jobs.csv"), readCsv(out, "tasks.csv")];
  const count = (passes) => [tasks.filter((task) => passes(jobs[task.job_id])).length];
  await page.selectOption("#pool", "queries");
  assert.deepEqual((await view(page)).shown, count((job) => job.pool === "queries"));
  await page.fill("#search", "job 3");
  for (const by of ["job", "stage", "locality"]) {
    await page.selectOption("#colour", by);
    assert.deepEqual((await view(page)).shown, count((job) => job.job_id === "3"));
  }
  assert.match(await page.textContent("#legend"), /NODE_LOCAL/);
});

withPage("keys zoom, pan and go from task to task", RUN, async (page, out) => {
  const [whole, tasks] = [await view(page), readCsv(out, "tasks.csv")];
  await (await chart(page)).canvas.focus();
  const after = async (key) => page.keyboard.press(key).then(() => view(page));
  const near = await after("w");
  assert.ok(near.length < whole.length && (await after("d")).from > near.from);
  assert.deepEqual(await after("0"), whole);
  const [first, next, below] = [await step("ArrowRight"), await step("ArrowRight"), await step("ArrowDown")];
  assert.deepEqual([first.task_id, next.launch_ms, next.executor], ["0", first.finish_ms, first.executor]);
  assert.ok(below !== next && Number(below.launch_ms) < Number(next.finish_ms));
  assert.deepEqual(await after("Escape"), whole);

  async function step(key) {
    await after(key);
    return tasks[(await tip(page)).id];
  }
});

withPage("fingers tap, pan and pinch, and still scroll the page", RUN, async (page) => {
  const [whole, { at }, session] = [await view(page), await chart(page), await page.context().newCDPSession(page)];
  const swipe = async (...fingers) => {
    for (let step = 0; step <= 4; step++) {
      const touchPoints = fingers.map(([from, to], id) => ({ id, x: from[0] + ((to[0] - from[0]) * step) / 4, y: from[1] + ((to[1] - from[1]) * step) / 4 }));
      await session.send("Input.dispatchTouchEvent", { type: step ? "touchMove" : "touchStart", touchPoints });
    }
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    return view(page);
  };
  assert.match(await page.innerText("#timeline > .note"), /^Tap a task.*pinch to zoom\.\s*$/);
  await page.touchscreen.tap(...at(0.2, 0.05));
  assert.equal(address(page).task, String((await tip(page)).id));
  const pinched = await swipe([at(0.45, 0.5), at(0.25, 0.5)], [at(0.65, 0.5), at(0.85, 0.5)]);
  assert.ok(pinched.length < whole.length / 2);
  const panned = await swipe([at(0.8, 0.5), at(0.5, 0.5)]);
  assert.ok(panned.from > pinched.from && panned.length === pinched.length);
  const top = await scrolled(page);
  assert.deepEqual(await swipe([at(0.5, 0.7), at(0.5, 0.2)]), panned);
  await page.waitForFunction((top) => scrollY > top, top);
}, PHONE);

withPage("a cluster of many cores shows fewer rows at a time", [...RUN, "--executors", "100"], async (page) => {
  const [all] = (await view(page)).shown;
  await page.click("#fewer-rows");
  const [upper] = (await view(page)).shown;
  await page.click("#rows-down");
  assert.deepEqual([upper + (await view(page)).shown[0], address(page)], [all, { top: "200", bottom: "400" }]);
});

withPage("the recorded run has Spark's ids, tells killed from failed, and follows zoom and filters", ["run", SERVER_LOG], async (page) => {
  const { at } = await chart(page);
  await page.mouse.move(...at(0.2, 0.5));
  const { id, Stage, Executor, Outcome } = await tip(page);
  assert.deepEqual([id, Stage, Executor, Outcome], [901, "70, attempt 0, partition 1", "2 on host-2", "killed"]);
  await page.mouse.move(...at(0.9, 0.2));
  assert.equal((await tip(page)).Outcome, "failed");
  assert.match(await page.textContent("#legend"), /failed or lost.*killed.*speculative/);

  await page.mouse.click(...at(0.9, 0.2));
  await settled(page);
  assert.deepEqual([address(page).variant, address(page).task], ["recorded", "920"]);
  assert.match(await card(page, "task").textContent(), /disk full/);
  await page.getByRole("button", { name: "Clear" }).click();
  await page.selectOption("#pool", "batch");
  assert.equal((await view(page)).shown[0], 4);
  await page.click("#zoom-in");
  assert.equal((await view(page)).shown[0], 2);
});
