// What waits for the reader. Nothing here is left out, however old.
import { button, byId, command, el, fill, foldedText, nothing, number, timeElement } from "./dom.js";
import { ledger } from "./ledger.js";

const FAULTS = ["damage", "parked", "stage", "dispatch", "role", "clash"];
const HOLDUPS = ["blocked", "check", "session", "cycle"];

/** @param {string} kind a finding's */
function toneOfKind(kind) {
  if (FAULTS.includes(kind)) {
    return "bad";
  }
  if (HOLDUPS.includes(kind)) {
    return "warn";
  }
  return kind === "question" ? "busy" : "plain";
}

/**
 * @param {Finding} finding
 * @param {(feature: string) => void} openFeature
 */
function findingRow({ message, fix, kind, time, feature }, openFeature) {
  const facts = el("span.facts", el(`span.chip.${toneOfKind(kind)}`, kind), time && timeElement(time));
  let text = message;

  if (feature) {
    facts.prepend(button(".link.feature", feature, () => openFeature(feature)));
    if (message.startsWith(`${feature}: `)) {
      text = message.slice(feature.length + 2);
    }
  }
  return el("li", el("div.finding", facts, foldedText(text)), command(fix));
}

/** @param {(feature: string) => void} openFeature */
export function drawAttention(openFeature) {
  const findings = ledger.attention;
  if (findings.length === 0) {
    const scope = ledger.feature ? " in this feature" : "";
    const words = ledger.at ? `Nothing was waiting then${scope}.` : `Nothing is waiting for you${scope}.`;
    fill(byId("attention"), nothing(words));
    return;
  }

  const rows = findings.map((finding) => findingRow(finding, openFeature));
  fill(byId("attention-count"), ` · ${number(findings.length)}`);
  fill(byId("attention"), el("ul.card.rows", rows));
}
