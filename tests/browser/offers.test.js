// The offer rounds, and the pages of `plan` and `explain`. The small scenarios can be worked by hand.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { PHONE, readCsv, scratch, settled, withPage } from "./harness.js";
import { address, chart } from "./looking.js";

function scenario(name, parts) {
  writeFileSync(join(scratch, name), JSON.stringify({ version: 1, ...parts }));
  return join(scratch, name);
}

const round = (page) => page.textContent("#offers .round");
const heading = (page) => page.textContent("#offers .round h3");
const steps = (page) => page.locator("#offers .steps button").allTextContents();
const press = (page, name) => page.locator("#offers").getByRole("button", { name, exact: true }).click();

async function enter(page, field, value) {
  await page.fill(`#offers input[name=${field}]`, String(value));
  await page.keyboard.press("Enter");
}

// Runs the command that the panel prints, and opens the address that it names.
async function obey(page) {
  const [command, where] = await Promise.all(["pre", "code"].map((tag) => page.textContent(`#offers .message ${tag}`)));
  execFileSync("sh", ["-c", `stagesim() { "$STAGESIM" "$@"; }; ${command}`], { cwd: scratch, stdio: "pipe" });
  // The harness would take the second page for a request of the first.
  page.removeAllListeners("request");
  await page.goto("about:blank");
  await page.goto(`${pathToFileURL(scratch).href}/${where}`);
  await settled(page);
  return command;
}

// Both blocks are on host1, so the second task declines host2 for three seconds.
const WAIT = scenario("wait.json", {
  cluster: { hosts: 2, cores: 1 },
  rdds: [{ name: "lines", partitions: 2, cost: "10s", locations: [["host1"], ["host1"]] }],
  jobs: [{ name: "count", rdd: "lines" }],
});

withPage("a task's story folds its declines, and ends in its launch", ["run", WAIT], async (page) => {
  await enter(page, "task", 1);
  assert.equal(await page.textContent("#offers .story h3"), "Task 1 waited 3 s");
  const [first, ...rest] = await steps(page);
  assert.match(first, /^0 ms to 2 s · 3 rounds✕Its stage declines free cores: holding out for NODE_LOCAL/);
  assert.deepEqual(rest, ["3 s✓The wait of 3 s for NODE_LOCAL ran out, so ANY is allowed. It launches on executor 2 (host2), ANY; it prefers host1."]);
  assert.match(await round(page), /stage 0 of job 0 \(count\) were submitted.*Launches task 0 on executor 1.*Declines executor 2/);

  await press(page, "Next round");
  assert.match(await round(page), /^At 1 s: nothing launched, 1 core left over.*revive timer.*NODE_LOCAL2 s left of 3 s/);
  await press(page, "To the launch");
  assert.equal(await page.textContent("#offers mark"), "task 1");
  await press(page, "Previous round");
  assert.match(await round(page), /1 s left of 3 s/);
  await press(page, "Previous change");
  assert.match(await heading(page), /^At 0 ms/);
  await press(page, "task 0");
  assert.equal(await page.textContent("#offers .story h3"), "Task 0 launched at once");
  await page.goBack();
  assert.equal(await page.textContent("#offers .story h3"), "Task 1 waited 3 s");
});

withPage("keys step, keep the focus, and leave the round in the address", ["run", WAIT], async (page) => {
  await page.locator("#offers .steps button").first().focus();
  const times = [];
  for (const key of ["ArrowRight", "Shift+ArrowRight", "ArrowRight", "ArrowLeft", "Home", "End", "ArrowLeft"]) {
    await page.keyboard.press(key);
    times.push((await heading(page)).match(/At (.*):/)[1]);
  }
  assert.deepEqual(times, ["1 s", "3 s", "3 s", "2 s", "0 ms", "3 s", "2 s"]);
  await page.waitForURL(/moment=2000/);
  await page.reload();
  await settled(page);
  assert.match(await heading(page), /^At 2 s/);
  assert.equal(await page.textContent("#offers .counter"), "Round 3 of 4");
}, { hash: "#task=1" });

withPage("a moment shows the last round before it, and what is not there is said", ["run", WAIT], async (page) => {
  await enter(page, "time", 1.5);
  assert.match(await round(page), /^No round falls at 1.5 s.*At 1 s/);
  await enter(page, "time", 10);
  assert.match(await round(page), /Task 0 succeeded on executor 1.*offered alone.*no task is pending/);
  await page.locator("#offers input[type=range]").fill("0");
  assert.match(await round(page), /^At 0 ms: 1 task launched/);
  await enter(page, "task", 7);
  assert.match(await page.textContent("#offers .message"), /no task 7: the run has 2 tasks/);
  await press(page, "Longest wait: 3 s");
  await press(page, "See all rounds");
  assert.equal(address(page).task, undefined);
});

withPage("a task that is picked in the timeline gets its story", ["run", WAIT], async (page) => {
  const { at } = await chart(page);
  await page.mouse.click(...at(0.9, 0.5));
  await page.waitForSelector("#offers .story h3:text-is('Task 1 waited 3 s')");
  assert.match(await heading(page), /^At 0 ms/);
}, { hash: "#moment=2000" });

const LATE = scenario("late.json", { cluster: { hosts: 1, cores: 1 }, rdds: [{ name: "a", partitions: 2, cost: 1000 }], jobs: [{ name: "a", rdd: "a", at: 5000 }] });

withPage("times count from the first job, as the timeline's do", ["run", LATE], async (page) => {
  await enter(page, "time", 1);
  assert.match(await heading(page), /^At 1 s: 1 task launched/);
  assert.equal(address(page).moment, "6000");
});

const MARKUP = "</script><img src=x onerror=alert(1)>";
const POOLS = scenario("it's $(pools).json", {
  conf: { "spark.scheduler.mode": "FAIR" },
  hosts: [{ name: `host${MARKUP}` }],
  executors: [{ id: "1", host: `host${MARKUP}`, cores: 4 }],
  pools: [{ name: "etl", weight: 3 }, { name: `bi${MARKUP}`, min_share: 1 }],
  rdds: [{ name: `rdd${MARKUP}`, partitions: 8, cost: [1000, 2000, 3000, 4000, 5000, 5000, 5000, 5000] }],
  jobs: [{ name: "load", rdd: `rdd${MARKUP}`, pool: "etl" }, { name: `job${MARKUP}`, rdd: `rdd${MARKUP}`, pool: `bi${MARKUP}`, at: 500 }],
});

withPage("pools stand in the order that FAIR gave them, and names stay text", ["run", POOLS], async (page) => {
  const pools = () => page.locator("#offers .pool > .head").allTextContents();
  assert.deepEqual(await pools(), [
    `Pool bi${MARKUP} · FIFO insidebelow its minShare: 0 running ÷ minShare 1 = 0 · then 1 running`,
    "Pool etl · FIFO inside3 running ÷ weight 3 = 1",
  ]);
  assert.match(await round(page), /Not asked: those ahead of it took every core/);
  await enter(page, "task", 5);
  assert.ok((await steps(page)).join().includes(`Task sets ahead of it take the cores, for 1 task of stage 1 (job${MARKUP})`));
  assert.equal(await page.locator("#offers img").count(), 0);
}, { hash: "#moment=1000" });

withPage("on a phone in the dark, it fits and a tap steps", ["run", POOLS], async (page) => {
  await page.locator("#offers").getByRole("button", { name: "To the launch" }).tap();
  assert.equal(await page.textContent("#offers mark"), "task 6");
  assert.ok(await page.locator("#offers .stepper").evaluate((it) => it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= 390));
}, { ...PHONE, colorScheme: "dark", hash: "#task=6" });

const job = (name, more = {}) => ({ name, rdd: name, ...more });
const ONE_HOST = { hosts: [{ name: "h" }], executors: [{ id: "1", host: "h", cores: 3 }] };
const REASONS = {
  "too few cores are free there for one task, which takes 2 cores": { ...ONE_HOST, profiles: [{ name: "p", task_cpus: 2 }], rdds: [{ name: "a", partitions: 2, cost: 900, profile: "p" }] },
  "too few GPUs": { ...ONE_HOST, conf: { "spark.executor.resource.gpu.amount": 1, "spark.task.resource.gpu.amount": 1 }, rdds: [{ name: "a", partitions: 2, cost: 900 }] },
  "another resource profile": {
    hosts: ONE_HOST.hosts,
    executors: [...ONE_HOST.executors, { id: "2", host: "h", cores: 1, profile: "p" }],
    profiles: [{ name: "p", executor_cores: 1 }],
    rdds: [{ name: "a", partitions: 2, cost: 900, profile: "p" }],
  },
  "pool small is at its cap (max_capacity 0.4)": {
    ...ONE_HOST,
    conf: { "spark.scheduler.mode": "CAPACITY" },
    pools: [{ name: "small", max_capacity: 0.4 }],
    rdds: [{ name: "a", partitions: 2, cost: 900 }],
    jobs: [job("a", { pool: "small" })],
  },
  "a barrier stage starts all 3 tasks at once, and the offer has 2 slots": {
    ...ONE_HOST,
    rdds: [{ name: "a", partitions: 1, cost: 900 }, { name: "b", partitions: 3, cost: 900, barrier: true }],
    jobs: [job("a"), job("b")],
  },
  "a speculative copy may not run on a host": { ...ONE_HOST, conf: { "spark.speculation": true }, rdds: [{ name: "a", partitions: 2, cost: [100, 5000] }] },
  "each waiting task has failed there too often": {
    hosts: [{ name: "h" }, { name: "g" }],
    executors: [{ id: "1", host: "h", cores: 1 }, { id: "2", host: "g", cores: 1 }],
    conf: { "spark.excludeOnFailure.enabled": true },
    rdds: [{ name: "a", partitions: 2, cost: [100, 900], failures: [1, 0] }],
  },
};
Object.entries(REASONS).forEach(([reason, parts], nth) => {
  withPage(`the page opens on the first decline: ${reason}`, ["run", scenario(`reason-${nth}.json`, { jobs: [job("a")], ...parts })], async (page) => {
    assert.ok((await page.textContent("#offers .round .answer.declined")).includes(reason), await round(page));
  });
});

const LARGE = scenario("it's large.json", {
  cluster: { executors: 10, cores: 4 },
  jobs: [{ name: "scan", stages: [{ partitions: 90_000, cost: { dist: "lognormal", median: "1s", sigma: 0.5 } }] }],
});

withPage("a large run prints the command for a task, and that gives its launch", ["run", LARGE, "--cores", "2", "--seed", "3"], async (page, out) => {
  assert.match(await page.textContent("#offers > .note"), /all that it has room for/);
  assert.ok(statSync(join(out, "report.html")).size < 2e6);
  assert.match(await obey(page), /^stagesim run 'it'\\''s large.json' --seed 3 --cores 2 --offers task=89000 --out/);
  assert.match(await page.textContent("#offers .story"), /rounds before .* are not on this page/);
  await press(page, "To the launch");
  const task = readCsv(out, "tasks.csv")[89_000];
  await page.waitForURL(new RegExp(`moment=${task.launch_ms}&`));
  assert.match(await round(page), new RegExp(`Launches task 89000 on executor ${task.executor} `));
}, { hash: "#task=89000" });

withPage("a moment outside the window gets its command too", ["run", POOLS, "--offers", "0..1s"], async (page) => {
  assert.ok(await page.isHidden("#offers .stepper"));
  assert.match(await obey(page), /--offers 3000ms/);
  assert.match(await heading(page), /^At 3 s/);
}, { hash: "#moment=3000" });

withPage("each variant of a comparison has its own rounds, and its own command", ["compare", WAIT, "--vary", "spark.locality.wait=0,2s,3s", "--offers", "0..1s"], async (page) => {
  assert.equal(await page.textContent("#offers .story h3"), "Task 1 waited 2 s");
  await page.evaluate(() => (location.hash = "variant=2&task=1"));
  await page.waitForSelector("#offers .message pre");
  assert.match(await obey(page), /--show 2 --offers task=1 /);
  assert.equal(await page.textContent("#offers .story h3"), "Task 1 waited 3 s");
}, { hash: "#variant=1&task=1" });

withPage("a recorded task's id is not taken for a simulated one", ["run", "../../scenarios/mixed-base.zstd"], async (page) => {
  assert.match(await page.textContent("#offers .message"), /An event log records no offers/);
  assert.equal(await page.textContent("#offers .story h3"), "Rounds around this one");
  await enter(page, "task", 40);
  assert.deepEqual(address(page), { task: "40" });
}, { hash: "#variant=recorded&task=5" });

withPage("explain opens on its task, and says that a log's offers are the replay's", ["explain", "../../scenarios/mixed-base.zstd", "--task", "40"], async (page) => {
  assert.match(await page.textContent("h1"), /^Task 40 /);
  assert.match(await page.textContent("#offers .story h3"), /^Task 40 /);
  assert.match(await page.textContent("#offers"), /offers of the simulated replay/);
});

withPage("a plan's page follows the theme, scrolls on a phone, and keeps names as text", ["plan", POOLS], async (page) => {
  const graph = page.locator(".diagram svg").nth(1);
  assert.equal(await graph.locator("rect").first().evaluate((it) => getComputedStyle(it).fill), await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  assert.ok((await graph.locator("title").allTextContents()).includes(`rdd${MARKUP}`));
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
}, { ...PHONE, colorScheme: "dark" });
