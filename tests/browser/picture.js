// Makes docs/page.png again. Needs `npm ci` here, and chromium on the PATH.
// Usage: node tests/browser/picture.js PATH_TO_STAGESIM

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const out = mkdtempSync(join(tmpdir(), "stagesim-picture-"));
execFileSync(process.argv[2], ["compare", inProject("scenarios/fifo-vs-fair.toml"), "--out", out], { stdio: "pipe" });

const browser = await chromium.launch({ executablePath: execFileSync("sh", ["-c", "command -v chromium"]).toString().trim() });
const page = await browser.newPage({ viewport: { width: 1180, height: 900 } });
await page.goto(`${pathToFileURL(join(out, "report.html"))}#from=0&to=95000`);
await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
await page.evaluate(() => new Promise(requestAnimationFrame));
await page.waitForSelector("nav [aria-current]");
const { y, height } = await page.locator("#charts").boundingBox();
await page.screenshot({ path: inProject("docs/page.png"), clip: { x: 0, y: 0, width: 1180, height: y + height + 4 } });
await browser.close();
rmSync(out, { recursive: true });
