// Opens reports in headless Chromium, and reads what they show.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
export const browser = await chromium.launch({
  executablePath,
  args: ["--disable-background-networking", "--disable-component-update"],
});

/** The page. Its `faults` are all that it does which it must not. */
export async function open(project, options = {}, file = "report.html") {
  const page = await browser.newPage({ viewport: { width: 1240, height: 1000 }, timezoneId: "UTC", ...options });
  const url = pathToFileURL(join(project.root, file)).href;

  page.setDefaultTimeout(10_000);
  page.faults = [];
  page.on("console", (message) => page.faults.push(message.text()));
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("dialog", (dialog) => page.faults.push(dialog.message()));
  page.on("request", (request) => request.url().split("#")[0] !== url && page.faults.push(request.url()));
  await page.goto(url);
  return page;
}

/** The hashes of all the events that the list has, once every row is made. */
export function listedHashes(page) {
  return page.evaluate(() => {
    const more = document.querySelector("#list .more");
    while (!more.hidden) {
      more.firstChild.click();
    }
    return [...document.querySelectorAll("#list .event")].map((row) => row.dataset.hash);
  });
}

/** Chooses the event, opens all that is folded, and gives the panel's brief with the command below it. */
export function briefInPanel(page, hash) {
  return page.evaluate((wanted) => {
    document.querySelector(`#list [data-hash="${wanted}"]`).click();
    for (const unfold of document.querySelectorAll("#detail .unfold")) {
      unfold.click();
    }

    const brief = document.querySelector("#detail .brief");
    const texts = (element, selector) => [...element.querySelectorAll(selector)].map((text) => text.textContent);
    return (
      brief && {
        task: texts(brief, ".task .text")[0],
        byline: texts(brief, ".byline")[0],
        remarks: texts(brief, ".remark .text"),
        parts: [...brief.querySelectorAll(".part")].map((part) => [texts(part, "h4")[0], texts(part, ":scope > :not(.removed) > li .text")]),
        command: texts(document, "#detail .command code").at(-1),
      }
    );
  }, hash);
}
