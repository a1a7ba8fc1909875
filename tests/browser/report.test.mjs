// The report in a browser. SCREENSHOTS names a folder to save some in.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Project, SECRET_PROMPT, daysBeforeTheEnd, ordinary, sample } from "./ledgers.mjs";
import { briefInPanel, browser, listedHashes, open } from "./pages.mjs";

const scratch = mkdtempSync(join(tmpdir(), "handoff-report-"));
after(() => browser.close().then(() => rmSync(scratch, { recursive: true })));

const night = sample(scratch);
const shop = ordinary(scratch);
for (const project of [night, shop]) {
  project.handoff("report", "-o", "report.html");
}

/** Runs a test on a page, which must then have done nothing that it must not. */
function pageTest(name, project, check, options) {
  test(name, async (context) => {
    const page = await open(project, options);
    await check(page, context);
    assert.deepEqual(page.faults, []);
    await page.close();
  });
}

const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu)?.join(" ") ?? "";

/** A printed brief as its words, without what only Markdown or an agent needs. */
function wordsOfPrinted(brief) {
  const [heading, _advice, ...rest] = brief.split("\nEnd a step with --done")[0].split("\n");
  const byline = heading.startsWith("# Handoff") ? rest.shift() : "";
  const body = rest.map((line) => line.replace(/^\d+\. /, "")).join("\n");
  return { task: wordsOf(heading.replace(/^# \w+: /, "")), byline, body: wordsOf(body) };
}

async function compareWithResume(project, shown, hash) {
  const printed = wordsOfPrinted(await project.read(...shown.command.split(" ").slice(1)));

  assert.match(shown.command, new RegExp(`^handoff resume .*--at ${hash}`));
  assert.equal(wordsOf(shown.task), printed.task, hash);
  assert.equal(wordsOf([shown.remarks, shown.parts].flat(3).join("\n")), printed.body, hash);
  assert.equal(shown.byline.match(/\(event \w+\)/)?.[0], printed.byline.match(/\(event \w+\)/)?.[0], hash);
}

for (const [name, project, leastCompared] of [
  ["the sample", night, 50],
  ["an ordinary ledger", shop, 250],
]) {
  pageTest(`every open item of ${name} is on the page, as in status and newest first`, project, async (page) => {
    const text = await page.innerText("#attention");
    for (const item of project.waiting) {
      assert.ok(text.includes(item), item);
    }

    const { attention } = JSON.parse(project.handoff("status", "--json"));
    assert.deepEqual(await page.locator("#attention code").allTextContents(), attention.map(({ fix }) => fix));
    const times = await page.locator("#attention time").evaluateAll((all) => all.map((time) => Date.parse(time.dateTime)));
    assert.deepEqual(times, times.toSorted((one, other) => other - one));

    const cards = await page.locator(".feature-card h3").allTextContents();
    for (const { feature } of JSON.parse(project.handoff("feature", "list", "--json"))) {
      assert.ok(cards.includes(feature), feature);
    }
  });

  pageTest(`the panel of ${name} is the brief that resume --at gives`, project, async (page, context) => {
    const hashes = await listedHashes(page);
    const stride = Math.ceil(hashes.length / 300);
    const waiting = hashes.filter((_, place) => place % stride === 0 || place < 5);
    let compared = 0;

    async function compareTheRest() {
      for (let hash = waiting.pop(); hash; hash = waiting.pop()) {
        const shown = await briefInPanel(page, hash);
        if (shown) {
          await compareWithResume(project, shown, hash);
          compared += 1;
        }
      }
    }
    await Promise.all([compareTheRest(), compareTheRest()]);

    context.diagnostic(`${compared} briefs compared`);
    assert.ok(compared >= leastCompared);
  });

  pageTest(`a search of ${name} finds what log --grep finds, and shows the match`, project, async (page) => {
    const onThePage = new Set(await listedHashes(page));
    const queries = `410|31 tests|retry|retries|normalization|validate batch|generalizing|stops|control|agree|relate|hope|cached|try|policy
      |connected|CAFE|загрузк|東京|住|user_id|commas name|streaming|approve|export.py|—|round 2999|uploads|nowhere-at-all`;
    let found = 0;

    for (const query of queries.split(/\s*\|/)) {
      const logged = (await project.read("log", "--json", `--grep=${query}`)).split("\n").filter(Boolean);
      const expected = logged.map((line) => JSON.parse(line).hash.slice(0, 12)).filter((hash) => onThePage.has(hash));

      await page.fill("#search", `${query} `);
      const rows = await page.locator("#list .event").count();
      assert.equal(await page.locator("#list .event:has(.match mark)").count(), rows, query);

      const listed = new Set(await listedHashes(page));
      assert.deepEqual(expected.filter((hash) => !listed.has(hash)), [], query);
      assert.ok(listed.size <= expected.length + 12, `${query} finds ${listed.size}, not ${expected.length}`);
      found += expected.length;
    }
    assert.ok(found > 20);
  });

  test(`${name} fits a desk and a phone, in light and dark`, async () => {
    const backgrounds = new Set();

    for (const width of [1240, 390]) {
      for (const colorScheme of ["light", "dark"]) {
        const page = await open(project, { viewport: { width, height: 1000 }, colorScheme });
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
        assert.ok(await page.locator(".plot").evaluate((plot) => plot.scrollWidth <= plot.clientWidth));
        assert.ok(width > 400 || (await page.locator("nav a").first().boundingBox()).height >= 44);
        backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));

        for (const fullPage of process.env.SCREENSHOTS ? [true, false] : []) {
          const file = `${name.split(" ").at(-1)}-${width}-${colorScheme}${fullPage ? "" : "-top"}.png`;
          await page.screenshot({ path: join(process.env.SCREENSHOTS, file), fullPage });
        }
        assert.deepEqual(page.faults, []);
        await page.close();
      }
    }
    assert.equal(backgrounds.size, 2);
  });
}

pageTest("a close names its approvals, their actors, its checks and its files", night, async (page) => {
  await page.fill("#search", "feature.completed");
  const panel = await page.innerText("#detail");

  assert.match(panel, /review_gate: approved by example as reviewer.*qa_gate: approved by example as qa.*`sh test.sh` passed/s);
  const [closed] = JSON.parse(`[${night.handoff("log", "--json", "--type", "feature.completed")}]`);
  for (const path of Object.keys(closed.body.files)) {
    assert.ok(panel.includes(path), path);
  }
  assert.doesNotMatch(await page.locator("#detail .part h4").allTextContents().then(String), /Next steps/);
  assert.match(await page.innerText("#detail .emptied"), /Next steps.*Pass the gates/is);
});

pageTest("an event is chosen by mouse and by keyboard, and what it changed is marked", night, async (page) => {
  await page.fill("#search", "handoff.written");
  await page.selectOption("#feature", "F-1");
  assert.match(await page.innerText("#list .event"), /\+ Next steps: Pass the gates/i);

  await page.click("#list .event");
  assert.match(await page.locator("#detail .brief ins").allTextContents().then(String), /^Pass the gates,Quoted commas in names,Joining with commas[^,]*, Inc[^,]*$/);
  assert.deepEqual(await page.locator("#detail .brief del").allTextContents(), ["Write src/export.py"]);

  await page.locator("#detail").evaluate((panel) => panel.scrollTo(0, 1000));
  await page.keyboard.press("ArrowDown");
  assert.doesNotMatch(await page.innerText("#detail"), /Joining with commas/);
  assert.equal(await page.locator("#detail").evaluate((panel) => panel.scrollTop), 0);

  await page.click("#provenance .opens-step");
  assert.match(await page.innerText("#detail h3"), /finished|returned/);
  assert.doesNotMatch(await page.innerText("#list"), /reviewer approved review_gate as reviewer/);
});

pageTest("what is left out is counted, and its command shows it", shop, async (page) => {
  const total = JSON.parse(shop.handoff("status", "--json")).events;
  assert.ok(total >= 3000);
  assert.match(await page.innerText("#window"), new RegExp(`${(total - 2000).toLocaleString("en")} earlier events are not on this page`));
  const latest = await listedHashes(page);

  const words = (await page.innerText("#window code")).split(" ").slice(1);
  shop.handoff(...words.filter((word) => word !== "--open"), "-o", "earlier.html");
  const earlier = await listedHashes(await open(shop, {}, "earlier.html"));
  assert.equal(new Set([...latest, ...earlier]).size, total);
});

pageTest("a card shows its last activity and what it waits for, and opens its feature", shop, async (page) => {
  const card = (feature) => page.locator(`.feature-card:has(h3 :text-is("${feature}"))`);
  assert.match(await card("cleanup").innerText(), /Waits for\s+schema/);
  assert.match(await card("schema").innerText(), /ready.*Holds up\s+cleanup/s);
  assert.match(await card("uploads").innerText(), new RegExp(`blocked.*Last active ${daysBeforeTheEnd(5)} 12:00 UTC`, "s"));

  await card("uploads").click();
  assert.match(await page.innerText("#detail"), /None of its events is on this page.*The bucket's key has expired/s);
  await card("tags").click();
  assert.match(await page.innerText("#detail .task"), /Rework the tags/);
  assert.equal(await page.inputValue("#feature"), "tags");
});

pageTest("long text folds, and opens", shop, async (page) => {
  const question = page.locator("#attention .foldable");
  const isCut = () => question.locator(".text").evaluate((text) => text.scrollHeight > text.clientHeight);

  assert.ok(await isCut());
  await question.locator("button").click();
  assert.ok(!(await isCut()));
});

pageTest("with no actors the lanes are hosts or sessions, on an axis of time that can be zoomed", shop, async (page) => {
  const lanes = () => page.locator(".lanes li").allTextContents();
  const ticks = () => page.locator(".plot text").allTextContents();
  assert.deepEqual((await lanes()).filter((lane) => lane !== "example").sort(), ["claude", "codex", "gemini"]);
  await page.selectOption("#lanes", "session");
  assert.match(String(await lanes()), /claude session-99.*others/);

  assert.ok((await ticks()).includes(daysBeforeTheEnd(1)));
  await page.click("#zoom-in");
  await page.click("#zoom-in");
  assert.ok(!(await ticks()).includes(daysBeforeTheEnd(1)));
  assert.match(String(await ticks()), /\d\d:00,\d\d:00/);

  await page.click("#zoom-fit");
  const whole = await page.innerText("#span");
  const { x, y, width } = await page.locator(".plot").boundingBox();
  await page.mouse.move(x + width * 0.2, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.4, y + 5, { steps: 3 });
  await page.mouse.up();
  assert.notEqual(await page.innerText("#span"), whole);

  await page.locator(".plot circle:not(.ring)").last().click();
  const [from, to] = (await page.innerText("#span")).split(" to ");
  const chosen = await page.innerText("#detail time");
  assert.ok(from <= chosen && chosen <= to, `${chosen} is not between ${from} and ${to}`);
});

pageTest(
  "days and times are the reader's own, with their zone",
  shop,
  async (page) => {
    const day = daysBeforeTheEnd(1);
    await page.fill("#from", day);
    await page.fill("#to", day);

    const period = ["--since", `${day}T00:00:00-10:00`, "--until", `${day}T23:59:59-10:00`];
    const logged = shop.handoff("log", "--json", ...period).trim().split("\n");
    assert.deepEqual(await listedHashes(page), logged.map((line) => JSON.parse(line).hash.slice(0, 12)));
    assert.match(await page.innerText("#list time"), new RegExp(`^${day} \\d\\d:\\d\\d HST$`));
  },
  { timezoneId: "Pacific/Honolulu" },
);

pageTest("a reload keeps the search, the chosen event and the theme", shop, async (page) => {
  await page.click("#theme");
  await page.fill("#search", "410 response");
  await page.locator("#list .event").nth(3).click();
  await page.click('nav a[href="#board"]');
  const panel = await page.innerText("#detail");

  await page.waitForURL(/event=/);
  await page.reload();
  assert.equal(await page.inputValue("#search"), "410 response");
  assert.equal(await page.innerText("#detail"), panel);
  assert.equal(await page.evaluate(() => document.documentElement.style.colorScheme), "dark");
});

pageTest(
  "a command is reached with Tab and copied",
  night,
  async (page) => {
    await page.locator("#attention .feature").first().focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");

    await page.waitForSelector(':text-is("Copied")');
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await page.innerText("#attention code"));
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

test("no trail's text is in the file", () => {
  assert.ok(shop.handoff("status").includes(SECRET_PROMPT));
  assert.ok(!readFileSync(join(shop.root, "report.html"), "utf8").includes("zeppelin"));
});

// These figures depend on the machine, so they are only printed.
pageTest("the time to load, and to answer a keystroke", shop, async (page, context) => {
  const loaded = await page.evaluate(() => performance.getEntriesByType("navigation")[0].duration);
  await page.waitForTimeout(500);

  const keystrokes = await page.evaluate(() => {
    const field = document.getElementById("search");
    return [..."retried the policies in tags"].map((letter) => {
      const started = performance.now();
      field.value += letter;
      field.dispatchEvent(new Event("input"));
      document.body.getBoundingClientRect();
      return performance.now() - started;
    });
  });
  assert.match(await page.innerText("#list .match"), /Retried .* in tags/);

  keystrokes.sort((one, other) => one - other);
  const [median, worst] = [keystrokes[keystrokes.length >> 1], keystrokes.at(-1)].map(Math.round);
  const megabytes = (readFileSync(join(shop.root, "report.html")).length / 1e6).toFixed(1);
  context.diagnostic(`${megabytes} MB loaded in ${Math.round(loaded)} ms; a keystroke took ${median} ms, and at worst ${worst} ms`);
});

test("a long list folds its middle, and never the item that the event added", async () => {
  const project = new Project(scratch, "decisions").init();
  const decisions = Array.from({ length: 80 }, (_, number) => `Decision ${number}`);
  project.session("codex", "s1", decisions.map((decision) => ({ task: "Decide", feature: "plan", decisions: [decision] })));
  project.handoff("report", "-o", "report.html");

  const page = await open(project);
  assert.match(await page.innerText("#detail .brief ins"), /^Decision 79/);
  assert.match(await page.innerText("#detail .brief"), /Show 60 more/);

  const { parts } = await briefInPanel(page, (await listedHashes(page))[0]);
  assert.deepEqual(parts[0][1].map((item) => item.split(" [")[0]), decisions);
});

test("hostile text stays text", async () => {
  const hostile = `</script><script>alert(1)</script><img src=http://127.0.0.1:9/x onerror=alert(2)>[a](javascript:alert(3))<!--{data}{nonce}`;
  const project = new Project(scratch, "hostile").init();
  project.handoff("write", "--feature", hostile, "--actor", hostile, "--task", hostile, "--notes", hostile, "--open-questions", hostile);
  project.handoff("index", "create", hostile);
  project.handoff("index", "add-output", hostile, hostile, hostile);
  project.handoff("report", "-o", "report.html");

  const page = await open(project);
  await page.fill("#search", "onerror");
  for (const part of ["#detail", "#list", "#attention", "#board", "#provenance", "#tokens"]) {
    assert.ok((await page.innerText(part)).includes(hostile), part);
  }
  assert.equal(await page.locator("img, main a, main script").count(), 0);
  assert.deepEqual(page.faults, []);
});
