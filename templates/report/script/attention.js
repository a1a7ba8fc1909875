// What waits for the reader. Nothing here is left out, however old.
import { button, byId, command, el, fill, foldedText, nothing, number, timeElement } from "./dom.js";
import { ledger } from "./ledger.js";

/**
 * @param {Finding} finding
 * @param {(feature: string) => void} openFeature
 */
function findingRow({ message, fix, time, feature }, openFeature) {
  const facts = el("span.facts", time && timeElement(time));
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
