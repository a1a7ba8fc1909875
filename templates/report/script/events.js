// The list of events, its filters, and which event is chosen.
import { fromAddress, keepInAddress, leaveAWayBack } from "./address.js";
import { button, byId, counted, el, fieldById, fill, number, timeElement } from "./dom.js";
import { earlierEvents } from "./heading.js";
import { events, ledger, placeOfEvent, textOf } from "./ledger.js";
import { Panel } from "./panel.js";
import { Search } from "./search.js";
import { localDay } from "./time.js";

/** Rows are made this many at a time, so that a keystroke never waits for thousands. */
const ROWS_AT_A_TIME = 50;
const CHANGES_IN_A_ROW = 3;
const ROW_CHARACTERS = 200;
const FILTERS = ["search", "feature", "from", "to"];

/** @param {string} text */
function forARow(text) {
  return text.length > ROW_CHARACTERS ? `${text.slice(0, ROW_CHARACTERS)}…` : text;
}

/**
 * A line for each thing that a handoff added or took out.
 * @param {LedgerEvent} event
 */
function changeLines(event) {
  const added = [];
  const removed = [];

  for (const change of event.changes) {
    const title = textOf(change.title);
    const isReplaced = title === "Task" || title === "Status";
    // Remarks follow from the rest, and a first handoff's status is mostly the usual one.
    const isUsual = title === "Status" && change.removed.length === 0 && textOf(change.added[0]) === "in_progress";
    if (title === "Remarks" || isUsual) {
      continue;
    }

    added.push(...change.added.map((id) => ({ sign: isReplaced ? "" : "+ ", title, id })));
    if (!isReplaced) {
      removed.push(...change.removed.map((id) => ({ sign: "− ", title, id })));
    }
  }
  return [...added, ...removed];
}

/**
 * What happened, in the words of what changed where the event is a handoff.
 * @param {LedgerEvent} event
 */
function whatHappened(event) {
  const actor = el("strong", event.actor);
  const lines = event.type === "handoff.written" ? changeLines(event) : [];
  if (lines.length === 0) {
    const isRepeat = event.type === "handoff.written" && event.details.length === 0 && event.brief !== null;
    return el("span.line", actor, isRepeat ? " wrote a handoff that changes nothing" : ` ${forARow(textOf(event.summary))}`);
  }

  const shown = lines.slice(0, CHANGES_IN_A_ROW);
  const rest = lines.length - shown.length;
  return [
    el("span.line", actor, " wrote a handoff"),
    shown.map(({ sign, title, id }) => el("span.line.change", el("span.muted", `${sign}${title}: `), forARow(textOf(id)))),
    rest > 0 && el("span.line.muted", `and ${counted(rest, "more change")}`),
  ];
}

/**
 * The event's text that holds most of the words. One that no earlier event has comes first.
 * @param {number} place
 * @param {Search} search
 */
function matchLine(place, search) {
  const event = events[place];
  const earlier = events.findLast((other, at) => at < place && other.feature === event.feature && other.type === event.type);
  const carried = new Set(event.type === "handoff.written" ? earlier?.words : []);

  /** @param {TextId} id */
  const merit = (id) => 2 * search.countIn(id) + Number(!carried.has(id));
  const details = event.details.flatMap((detail) => detail.items);
  const candidates = [...event.words, ...details, ...event.changes.flatMap((change) => change.added), event.summary];
  const [best] = candidates.filter((id) => search.countIn(id) > 0).sort((one, other) => merit(other) - merit(one));

  if (best === undefined) {
    const header = [event.feature, event.type, event.actor, event.host, event.session, event.branch, event.hash];
    return el("span.line.match", search.marked(header.filter(Boolean).join(" · ")));
  }
  const excerpt = search.markedExcerpt(textOf(best), ROW_CHARACTERS);
  return el("span.line.match", carried.has(best) && el("span.muted", "Carried over: "), excerpt);
}

export class EventList {
  panel = new Panel();
  /** The places of the events that pass the filters, newest first. @type {number[]} */
  shown = [];
  /** The rows that have been made so far, for the first of those. @type {HTMLElement[]} */
  rows = [];
  chosen = -1;
  days = events.map((event) => localDay(event.time));
  moreButton = button(".link.unfold", "", () => this.addRows(this.rows.length + ROWS_AT_A_TIME));
  moreRow = el("li.more", this.moreButton);

  /** @param {(place: number) => void} onChoice */
  constructor(onChoice) {
    this.onChoice = onChoice;
  }

  show() {
    const features = new Set([...ledger.board, ...events].flatMap(({ feature }) => feature ?? []));
    fill(byId("feature"), [...features].sort().map((name) => new Option(name, name)));
    fill(byId("events"), earlierEvents());

    for (const name of FILTERS) {
      fieldById(name).value = fromAddress(name);
      fieldById(name).oninput = () => this.filter();
    }
    byId("list").onkeydown = (key) => this.moveByKey(key);
    new IntersectionObserver(([end]) => end.isIntersecting && this.moreButton.click()).observe(this.moreRow);

    const inAddress = placeOfEvent(fromAddress("event"));
    const hasChoice = inAddress >= 0 || FILTERS.some(fromAddress);
    this.chosen = inAddress;
    this.filter();
    if (hasChoice) {
      history.scrollRestoration = "manual";
      this.scrollToChosen();
    }
  }

  filter() {
    const [query, feature, from, to] = FILTERS.map((name) => fieldById(name).value);
    const search = query.trim() ? new Search(query) : null;
    for (const name of FILTERS) {
      keepInAddress(name, fieldById(name).value);
    }

    /** @param {number} place */
    const passes = (place) =>
      (!feature || events[place].feature === feature) &&
      (!from || this.days[place] >= from) &&
      (!to || this.days[place] <= to) &&
      (!search || search.finds(place));

    this.panel.search = search;
    this.shown = [...events.keys()].filter(passes).reverse();
    byId("count").textContent = `${number(this.shown.length)} of ${counted(events.length, "event")}`;

    this.rows = [];
    byId("list").replaceChildren(this.moreRow);
    this.addRows(ROWS_AT_A_TIME);
    byId("list").scrollTop = 0;

    // A search starts at its newest match, unless the reader's own choice is still among them.
    const isOwnChoice = events[this.chosen]?.hash === fromAddress("event");
    if (isOwnChoice && this.shown.includes(this.chosen)) {
      this.choose(this.chosen);
    } else {
      keepInAddress("event", "");
      this.display(this.shown[0] ?? -1);
    }
  }

  /** @param {number} count how many there are to be in all */
  addRows(count) {
    for (const place of this.shown.slice(this.rows.length, count)) {
      const row = this.row(place);
      this.rows.push(row);
      this.moreRow.before(el("li", row));
    }

    const rest = this.shown.length - this.rows.length;
    this.moreButton.textContent = `${counted(rest, "more event")}`;
    this.moreRow.hidden = rest === 0;
  }

  /** @param {number} place */
  row(place) {
    const event = events[place];
    const { search } = this.panel;
    const facts = el("span.line.facts", timeElement(event.time), event.feature && el("span.muted", event.feature));

    const row = button(".event", [facts, whatHappened(event), search && matchLine(place, search)], () => this.choose(place));
    row.tabIndex = -1;
    row.dataset.hash = event.hash;
    return row;
  }

  /**
   * The reader's own choice, which the address keeps.
   * @param {number} place
   */
  choose(place) {
    keepInAddress("event", events[place].hash);
    this.display(place);
  }

  /** @param {number} place or -1 for none */
  display(place) {
    this.markRow(false);
    this.chosen = place;
    this.addRows(this.shown.indexOf(place) + 1);
    this.markRow(true);
    this.onChoice(place);

    const feature = fieldById("feature").value;
    const card = ledger.board.find((candidate) => candidate.feature === feature);
    if (place >= 0) {
      this.panel.showEvent(events[place]);
    } else if (card && !events.some((event) => event.feature === feature)) {
      this.panel.showCard(card);
    } else {
      this.panel.showNote("No event on this page matches.");
    }
  }

  chosenRow() {
    return this.rows[this.shown.indexOf(this.chosen)];
  }

  /** @param {boolean} isChosen */
  markRow(isChosen) {
    this.chosenRow()?.setAttribute("aria-current", String(isChosen));
    this.chosenRow()?.setAttribute("tabindex", isChosen ? "0" : "-1");
  }

  /** @param {KeyboardEvent} key */
  moveByKey(key) {
    const position = this.shown.indexOf(this.chosen);
    /** @type {Record<string, number>} */
    const targets = { ArrowDown: position + 1, ArrowUp: position - 1, Home: 0, End: this.shown.length - 1 };

    const place = this.shown[targets[key.key]];
    if (place !== undefined) {
      key.preventDefault();
      this.choose(place);
      this.chosenRow().focus();
    }
  }

  /** @param {number} place */
  openEvent(place) {
    leaveAWayBack();
    if (!this.shown.includes(place)) {
      this.filterBy("");
    }
    this.choose(place);
    this.scrollToChosen();
  }

  /** @param {string} feature */
  openFeature(feature) {
    leaveAWayBack();
    keepInAddress("event", "");
    this.filterBy(feature);
    this.scrollToChosen();
  }

  /** @param {string} feature or none, to clear every filter */
  filterBy(feature) {
    for (const name of FILTERS) {
      fieldById(name).value = name === "feature" ? feature : "";
    }
    this.filter();
  }

  scrollToChosen() {
    (this.chosenRow() ?? byId("detail")).focus();
    byId("events").scrollIntoView();
  }
}
