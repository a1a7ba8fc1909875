// The top of the page: what it covers, whether the ledger verified, and the theme.
import { fromAddress, keepInAddress } from "./address.js";
import { byId, command, counted, el, fill, firstFew, number } from "./dom.js";
import { events, ledger } from "./ledger.js";
import { localTime } from "./time.js";

/** How many events the page holds, of what, and from when. */
function coverage() {
  let words = `${ledger.earlier ? "The latest " : ""}${counted(events.length, "event")}`;
  if (ledger.feature) {
    words += ` of the feature ${ledger.feature}`;
  }
  if (ledger.since) {
    words += ` since ${localTime(ledger.since)}`;
  }
  if (events.length > 0) {
    words += `, from ${localTime(events[0].time)} to ${localTime(events[events.length - 1].time)}`;
  }
  if (ledger.at) {
    return `${words}. This page shows the ledger as it stood at ${ledger.at}, and not what waits now.`;
  }
  return `${words}. The ledger held ${number(ledger.total)} at ${localTime(ledger.made)}, to which all ages here count.`;
}

/** Says how many earlier events there are, and how to see them. */
export function earlierEvents() {
  if (!ledger.earlier) {
    return null;
  }

  const { count, command: toSeeThem } = ledger.earlier;
  const verb = count === 1 ? "is" : "are";
  return el("p.muted.left-out", `${counted(count, "earlier event")} ${verb} not on this page: `, command(toSeeThem));
}

function drawVerification() {
  const { ok, events: intact, chains, problems, notes } = ledger.verification;
  const lines = [...problems.map(({ file, line, message }) => `${file}:${line}: ${message}`), ...notes];

  const banner = el(`div.card.banner.${ok ? "good" : "bad"}`);
  if (ok) {
    const counts = `${counted(intact, "event")} in ${counted(chains, "chain")}`;
    fill(banner, el("strong", "Verified. "), `Every hash and link holds: ${counts}.`);
  } else {
    fill(banner, el("strong", "The ledger is damaged. "), "To see what can be repaired: ", command("handoff verify"));
  }

  fill(banner, firstFew("div", lines, 5, (line) => el("div.muted", line)));
  if (ledger.more_problems > 0) {
    fill(banner, el("div.muted", `${number(ledger.more_problems)} more are not on this page: `, command("handoff verify")));
  }
  fill(byId("verification"), banner);
}

function setUpTheme() {
  const { style } = document.documentElement;
  style.colorScheme = ["light", "dark"].find((theme) => theme === fromAddress("theme")) ?? "";

  byId("theme").onclick = () => {
    const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    style.colorScheme = (style.colorScheme || systemTheme) === "dark" ? "light" : "dark";
    keepInAddress("theme", style.colorScheme);
  };
}

/** A link to a section would otherwise replace what the address keeps. */
function setUpNavigation() {
  for (const link of document.querySelectorAll("nav a")) {
    link.addEventListener("click", (click) => {
      click.preventDefault();

      const section = byId(link.getAttribute("href")?.slice(1) ?? "");
      section.tabIndex = -1;
      section.focus({ preventScroll: true });
      section.scrollIntoView();
    });
  }
}

export function drawHeading() {
  const project = ledger.project ?? "Project";
  document.title = `${project}: handoff report`;

  fill(byId("project"), project);
  fill(byId("window"), el("p.muted", coverage()), earlierEvents());
  drawVerification();
  setUpTheme();
  setUpNavigation();
}
