import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { FIRST, readCsv, settled, withPage } from "./harness.js";
import { address, card, causesOf, factsOf, partOf, rowsOf, view } from "./looking.js";
import { MARKUP, SERVER_LOG } from "./server-log.js";

const RUN = ["run", FIRST];
const explained = (...words) => JSON.parse(execFileSync(process.env.STAGESIM, ["explain", ...words, "--json"], { stdio: "pipe" }));
const heading = (page, kind) => settled(page).then(() => card(page, kind).locator("h3").evaluate((it) => it.firstChild.data));

withPage("any job opens from its table with the causes of causes.csv and the words of explain", RUN, async (page, out) => {
  const jobs = page.locator("#jobs");
  await jobs.getByRole("button", { name: "Next" }).click();
  const { Job: id, Time: time } = (await rowsOf(jobs))[3];
  await jobs.getByRole("link", { name: id, exact: true }).click();
  assert.equal(await heading(page, "job"), `Job ${id}`);

  const rows = readCsv(out, "causes.csv").filter((it) => it.job_id === id);
  assert.deepEqual(await causesOf(card(page, "job")), Object.fromEntries(rows.map(({ cause, ms }) => [cause, Number(ms)])));
  const { answer } = explained(FIRST, "--job", id);
  assert.ok((await card(page, "job").textContent()).includes(answer) && answer.includes(`took ${time}`));
  assert.equal((await rowsOf(partOf(card(page, "job"), "Critical path"))).length, 2);
  assert.match((await rowsOf(partOf(card(page, "job"), "Queued longest behind")))[0].Job, /etl/);
});

withPage("graph, tables and timeline follow one selection, through Back and Forward", RUN, async (page, out) => {
  const stages = readCsv(out, "stages.csv").filter((stage) => stage.job_id === "7");
  const marked = async (id) => (await rowsOf(page.locator(id))).filter((row) => row.isMarked);
  assert.deepEqual([(await marked("#jobs")).map((row) => row.Job), (await view(page)).shown], [["7"], [16]]);

  const id = stages[1].stage_id;
  await page.click(`.stage-graph [data-stage="${id}"]`);
  assert.deepEqual([address(page), await heading(page, "stage"), (await view(page)).shown], [{ job: "7", stage: id }, `Stage ${id}`, [4]]);
  assert.deepEqual((await marked("#stages")).map((row) => row.Stage), [id]);
  assert.equal(await page.getAttribute(".stage-graph [aria-current=true]", "data-stage"), id);

  await card(page, "stage").getByRole("button", { name: "Show on the timeline" }).click();
  const zoomed = await view(page);
  assert.ok(zoomed.from <= stages[1].submit_ms && zoomed.from + zoomed.length >= stages[1].finish_ms);
  await page.reload();
  assert.deepEqual([await view(page), await heading(page, "stage")], [zoomed, `Stage ${id}`]);
  await page.goBack();
  await page.goBack();
  assert.deepEqual([(await view(page)).shown, await card(page, "stage").count()], [[16], 0]);
  await page.goForward();
  assert.equal(await heading(page, "stage"), `Stage ${id}`);
}, { hash: "#job=7" });

withPage("a stage shows its task times and its skew", ["run", "../../scenarios/skewed-keys.toml"], async (page, out) => {
  const stage = readCsv(out, "stages.csv").sort((a, b) => b.max_task_ms - a.max_task_ms)[0];
  await page.evaluate((id) => (location.hash = `stage=${id}`), stage.stage_id);
  await card(page, "stage").waitFor();
  assert.equal((await factsOf(card(page, "stage"))).Skew, `${(stage.max_task_ms / stage.median_task_ms).toFixed(1)}× the median`);
  const bins = await page.locator(".spread .spot").evaluateAll((all) => all.map((bin) => parseInt(bin.ariaLabel)));
  assert.equal(bins.reduce((sum, count) => sum + count), Number(stage.tasks));
  assert.equal((await rowsOf(partOf(card(page, "stage"), "Tasks")))[0].Time, `${stage.max_task_ms / 1000} s`);
});

withPage("a skipped stage says why", ["run", "../../scenarios/shared-stage.toml"], async (page) => {
  await page.locator(".stage-graph .unrun").first().click();
  assert.match(await page.textContent("#details .notice"), /^Stage \d+ ran no task: \w/);
}, { hash: "#job=2" });

withPage("the search opens by name or by Spark's id, with the keyboard alone", ["run", SERVER_LOG], async (page) => {
  const hits = async (text) => {
    await page.keyboard.press("/");
    await page.keyboard.type(text);
    return page.locator("#hits [role=option] b").allTextContents();
  };
  assert.deepEqual(await hits("71"), ["stage 71"]);
  await page.keyboard.press("Enter");
  assert.deepEqual([await heading(page, "stage"), await heading(page, "job"), await heading(page, "query")], ["Stage 71", "Job 41", "Query 21"]);
  assert.deepEqual(await hits("ETL"), ["query 20", "query 22", "job 40", "job 42"]);
  await settled(page);
  assert.deepEqual((await rowsOf(page.locator("#jobs"))).map((row) => row.Job), ["40", "42"]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.deepEqual([await heading(page, "query"), address(page)], ["Query 22", { query: "22" }]);
  assert.deepEqual(await hits("SELECT"), [], "the text of queries is private without --descriptions");
});

withPage("a query shows its path and Spark's reason, and names stay text", ["run", SERVER_LOG, "--descriptions"], async (page) => {
  const query = card(page, "query");
  assert.ok((await query.textContent()).includes(`Spark said: Job aborted ${MARKUP}`));
  assert.equal((await causesOf(query)).driver >= 500, true);
  assert.deepEqual((await rowsOf(partOf(query, "Critical path"))).map((step) => step.Job.split(":")[0]), ["none", "42", "none"]);
  for (const hash of ["query=21", "variant=recorded&task=910"]) {
    await page.evaluate((to) => (location.hash = to), hash);
    await page.waitForFunction((words) => document.getElementById("details").textContent.includes(words), `user${MARKUP}`);
    await settled(page);
    const { Pool, User } = await factsOf(card(page, "job"));
    assert.deepEqual([Pool, User], [`pool${MARKUP}`, `user${MARKUP}`]);
  }
  await page.fill("#search", "<img");
  await page.selectOption("#variant", { label: "Replayed" });
  await settled(page);
  assert.equal(await page.locator("img").count(), 0);
}, { hash: "#query=22" });

withPage("the names of a scenario stay text too", ["compare", "../cli/inputs/odd-names.toml", "--vary", "cores=1,2"], async (page) => {
  await page.selectOption("#variant", "0");
  await settled(page);
  await page.locator("#jobs").getByRole("link", { name: "0", exact: true }).click();
  await settled(page);
  assert.match(await card(page, "job").locator("h3").textContent(), /<\/script><img/);
  assert.equal(await page.locator("img").count(), 0);
});

withPage("a bad address does no harm", RUN, async (page) => {
  const whole = await view(page);
  const bad = ["job=999", "task=-1&stage=1e9&from=9&to=2", "%E0%A4%A&variant=__proto__&against=9&colour=x&pool=<img>", "from=999999999999999&top=7&bottom=0", "section-2"];
  for (const hash of bad) {
    await page.evaluate((to) => new Promise((done) => (addEventListener("hashchange", done), (location.hash = to))), hash);
    assert.deepEqual(await view(page), whole, hash);
    if (hash === bad[0]) assert.equal(await page.textContent("#details .notice"), "The page has no job 999.");
  }
});

withPage("an explanation's page opens with its job, and its tables open others", ["explain", FIRST, "--job", "7"], async (page) => {
  assert.equal(await heading(page, "job"), "Job 7");
  await page.locator("section", { hasText: /^\s*Queued behind/ }).getByRole("link").first().click();
  assert.equal(await heading(page, "job"), "Job 0");
});
