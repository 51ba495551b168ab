// Makes pages and opens them. Every test also fails on a console error, a dialog, or a request for anything but the page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const scratch = mkdtempSync(join(tmpdir(), "stagesim-browser-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export const FIRST = "../../scenarios/fifo-vs-fair.toml";
export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

const folders = new Map();

// The folder that a command writes. Each command runs once.
export function report(command) {
  const key = command.join(" ");
  if (!folders.has(key)) {
    folders.set(key, mkdtempSync(join(scratch, "out-")));
    execFileSync(process.env.STAGESIM, [...command, "--out", folders.get(key)], { stdio: "pipe" });
  }
  return folders.get(key);
}

// `check` gets the page and its folder. `hash` ends the address, and the other options are Playwright's.
export function withPage(name, command, check, { hash = "", ...options } = {}) {
  test(name, async () => {
    const out = report(command);
    const url = pathToFileURL(join(out, "report.html")).href;
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url().split("#")[0] !== url && faults.push(request.url()));
    try {
      await page.goto(url + hash);
      await settled(page);
      await check(page, out);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}

// Waits until nothing is being unpacked, and all is drawn.
export async function settled(page) {
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
  await page.evaluate(() => new Promise(requestAnimationFrame));
}

export function readCsv(out, name) {
  const cells = (line) => [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map((cell) => cell[2] ?? cell[1].replaceAll('""', '"'));
  const [header, ...rows] = readFileSync(join(out, name), "utf8").trim().split("\n").map(cells);
  return rows.map((row) => Object.fromEntries(header.map((column, index) => [column, row[index]])));
}
