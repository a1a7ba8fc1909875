// Opens the report in headless Chromium. `handoff` must be on the PATH; SCREENSHOTS names a folder to save some in.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const scratch = mkdtempSync(join(tmpdir(), "handoff-report-"));
const project = join(scratch, "billing");
const env = { PATH: process.env.PATH, HOME: scratch };
execFileSync(fileURLToPath(new URL("../../examples/night-shift.sh", import.meta.url)), [project], { env, stdio: "pipe" });
const handoff = (...words) => execFileSync("handoff", words, { cwd: project, env, stdio: "pipe" });
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
after(() => browser.close().then(() => rmSync(scratch, { recursive: true })));

/** The page, and all that it does which it must not. */
async function open(file, options = {}) {
  const [page, faults, url] = [await browser.newPage(options), [], pathToFileURL(join(project, file)).href];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  await page.goto(url);
  return [page, faults];
}

test("an event is found and chosen, by mouse and by keyboard", async () => {
  const [page, faults] = await open("report.html");
  assert.match(await page.innerText("#verification"), /Verified/);
  assert.match(await page.innerText("#attention"), /410 response/);
  await page.fill("#search", "handoff.written F-1");
  assert.equal(await page.locator("#list button").count(), 2);
  await page.click("#list button");
  assert.match(await page.innerText("#detail"), /Pass the gates.*Joining with commas/s);
  await page.keyboard.press("ArrowDown");
  assert.doesNotMatch(await page.innerText("#detail"), /Joining with commas/);
  await page.click("#provenance button");
  assert.match(await page.innerText("#detail"), /finished stage design/);
  assert.deepEqual(faults, []);
});

test("it fits a desk and a phone, in light and dark", async () => {
  const backgrounds = new Set();
  for (const [width, colorScheme] of [[1240, "light"], [1240, "dark"], [390, "light"], [390, "dark"]]) {
    const [page, faults] = await open("report.html", { viewport: { width, height: 1060 }, colorScheme });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    for (const fullPage of process.env.SCREENSHOTS ? [true, false] : []) {
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${width}-${colorScheme}${fullPage ? "" : "-top"}.png`), fullPage });
    }
    assert.deepEqual(faults, []);
  }
  assert.equal(backgrounds.size, 2);
});

test("hostile text stays text", async () => {
  const hostile = `</script><script>alert(1)</script><img src=http://127.0.0.1:9/x onerror=alert(2)>[a](javascript:alert(3))<!--{data}{nonce}`;
  handoff("write", "--feature", hostile, "--actor", hostile, "--task", hostile, "--notes", hostile, "--open-questions", hostile);
  handoff("index", "create", hostile);
  handoff("index", "add-output", hostile, hostile, hostile);
  handoff("report", "-o", "hostile.html");
  const [page, faults] = await open("hostile.html");
  for (const part of ["#detail", "#attention", "#board", "#provenance", "#tokens"]) assert.ok((await page.innerText(part)).includes(hostile), part);
  assert.equal(await page.locator("img, main a, main script").count(), 0);
  assert.deepEqual(faults, []);
});
