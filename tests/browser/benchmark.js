// Prints the size of pages of a million tasks, and how soon they can be used. Needs `npm ci` here, and chromium on the PATH.
// Usage: node tests/browser/benchmark.js PATH_TO_STAGESIM

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const OPENINGS = 3;
const scenario = (jobs, every, partitions) => `version = 1
conf = { "spark.scheduler.mode" = "FAIR" }
cluster = { executors = 200, cores = 8 }
[[jobs]]
name = "batch"
arrivals = { kind = "poisson", every = "${every}", count = ${jobs} }
stages = [${partitions.map((count) => `{ partitions = ${count}, cost = { dist = "lognormal", median = "2s", sigma = 0.5 } }`)}]
`;
const SHAPES = {
  "250 jobs of 4,000 tasks": scenario(250, "6s", [3000, 1000]),
  "10,000 jobs of 100 tasks": scenario(10_000, "150ms", [80, 20]),
  "100,000 jobs of 10 tasks": scenario(100_000, "15ms", [8, 2]),
};

// Each ends when the frame after its work has begun.
const drawn = () => new Promise((done) => {
  const look = () => (document.querySelector("[aria-busy=true]") ? requestAnimationFrame(look) : setTimeout(() => done(performance.now())));
  requestAnimationFrame(look);
});
const afterClick = (selector) => new Promise((done) => {
  const start = performance.now();
  document.querySelector(selector).click();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
});

const scratch = mkdtempSync(join(tmpdir(), "stagesim-page-"));
const browser = await chromium.launch({ executablePath: execFileSync("sh", ["-c", "command -v chromium"]).toString().trim() });
console.log("| A million tasks as | Page | Usable after | CPU until then | A zoom | Opening a job | Carried |\n|---|---|---|---|---|---|---|");
for (const [name, text] of Object.entries(SHAPES)) {
  const [input, file] = [join(scratch, "input.toml"), join(scratch, "out", "report.html")];
  writeFileSync(input, text);
  execFileSync(process.argv[2], ["run", input, "--out", join(scratch, "out")], { stdio: "pipe" });
  const [times, carried] = [[], new Set()];
  for (let opening = 0; opening < OPENINGS; opening++) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable");
    await page.goto(pathToFileURL(file).href, { timeout: 0 });
    const usable = await page.evaluate(drawn);
    const cpu = (await session.send("Performance.getMetrics")).metrics.find((metric) => metric.name === "ProcessTime").value * 1e3;
    carried.add((await page.textContent("main")).includes("has room for the first") ? "a part" : "all");
    times.push([usable, cpu, await page.evaluate(afterClick, "#zoom-in"), await page.evaluate(afterClick, "#jobs td a")]);
    await page.close();
  }
  const best = times[0].map((_, at) => Math.min(...times.map((all) => all[at])));
  console.log(`| ${name} | ${(statSync(file).size / 1e6).toFixed(1)} MB | ${best.map((ms) => `${(ms / 1e3).toFixed(2)} s`).join(" | ")} | ${[...carried]} |`);
}
await browser.close();
rmSync(scratch, { recursive: true });
