// A card for each open feature, and for each other that the page's events touch.
import { button, byId, chip, el, fill, firstFew, foldedText, nothing, number, timeElement } from "./dom.js";
import { ledger } from "./ledger.js";

/** More cards than these in a column wait behind a button. */
const SHOWN_CARDS = 60;
const CARD_WIDTH = 272;

const featuresWithCards = new Set(ledger.board.map((card) => card.feature));

/** @type {Map<string | undefined, number>} */
const findingsByFeature = new Map();
for (const { feature } of ledger.attention) {
  findingsByFeature.set(feature, (findingsByFeature.get(feature) ?? 0) + 1);
}

/** @param {Card} card */
function columnOf({ state, backlog_status }) {
  if (state !== "open") {
    return "Closed";
  }
  return backlog_status === "pending" ? "Backlog" : "In progress";
}

/** For each feature, those that wait for it. */
function waitersByFeature() {
  /** @type {Map<string, string[]>} */
  const waiters = new Map();

  for (const { feature, ticket } of ledger.board) {
    for (const awaited of ticket?.waits_for ?? []) {
      waiters.set(awaited, waiters.get(awaited) ?? []);
      waiters.get(awaited)?.push(feature);
    }
  }
  return waiters;
}

/** @param {Card} card */
function chipsOf(card) {
  const chips = [];
  if (card.ticket) {
    chips.push(chip(`P${card.ticket.priority}`));
  }

  if (card.state !== "open") {
    chips.push(chip(card.state));
  } else if (card.parked) {
    chips.push(chip(`parked: ${card.parked.replace("_", " ")}`, card.parked));
  } else if (card.backlog_status === "pending") {
    chips.push(card.is_waiting ? chip("waiting", "blocked") : chip("ready"));
  } else if (card.stages.length === 0 || card.status === "blocked") {
    chips.push(chip(card.status ?? card.backlog_status ?? "open"));
  }

  const findings = findingsByFeature.get(card.feature);
  if (findings) {
    chips.push(chip(`${number(findings)} for your attention`, "blocked"));
  }

  chips.push(...card.stages.map(({ stage, state }) => chip(`${stage}: ${state}`, state)));
  chips.push(...card.dispatches.map(({ agent, state }) => chip(`${agent}: ${state}`, state)));
  return chips;
}

export class Board {
  /** @param {(feature: string) => void} openFeature */
  constructor(openFeature) {
    this.openFeature = openFeature;
    this.waiters = waitersByFeature();
  }

  show() {
    const columns = [];
    for (const title of ["Backlog", "In progress", "Closed"]) {
      const cards = ledger.board.filter((card) => columnOf(card) === title);
      if (title === "Backlog") {
        cards.sort((one, other) => (one.ticket?.priority ?? 0) - (other.ticket?.priority ?? 0));
      }

      if (cards.length > 0) {
        const drawn = firstFew("div", cards, SHOWN_CARDS, (card) => this.card(card));
        const column = el("div", el("h4", `${title} · ${number(cards.length)}`), el("div.cards", drawn));

        // Columns of few cards stand side by side.
        column.style.flex = `${cards.length} 1 ${cards.length * CARD_WIDTH}px`;
        columns.push(column);
      }
    }
    fill(byId("board"), columns.length > 0 ? el("div.columns", columns) : nothing("No features."));
  }

  /** @param {Card} card */
  card(card) {
    const { feature, ticket } = card;

    return el(
      "div.card.feature-card",
      el("h3", button(".link.opener", feature, () => this.openFeature(feature))),
      el("p", card.task),
      el("p", chipsOf(card)),
      this.links("Waits for", ticket?.waits_for ?? []),
      this.links("Holds up", this.waiters.get(feature) ?? []),
      this.links("Part of", ticket?.parent ? [ticket.parent] : []),
      ticket?.reason && el("p.muted", foldedText(ticket.reason)),
      el("p.muted", "Last active ", timeElement(card.updated)),
    );
  }

  /**
   * @param {string} label
   * @param {string[]} names those of features, or the ids of questions
   */
  links(label, names) {
    /** @param {string} name */
    const link = (name) =>
      featuresWithCards.has(name) ? button(".link", name, () => this.openFeature(name)) : el("span", name.replace(/^\w+-q\d+$/, "an answer to $&"));

    return names.length > 0 && el("p.muted.links", label, firstFew("span", names, 6, link));
  }
}
