// The panel: all that one event recorded, and the brief as it stood just after it.
import { byId, chip, command, el, fill, firstFew, foldedRow, foldedText, timeElement } from "./dom.js";
import { itemsOfPart, ledger, textOf } from "./ledger.js";
/** @import { Search } from "./search.js" */

/** A longer list folds its middle. */
const WHOLE_LIST_ITEMS = 60;
const ITEMS_AT_EACH_END = 10;

/** What changes in a brief that is in none of its parts. */
const TASK_TITLE = "Task";
const STATUS_TITLE = "Status";
const REMARKS_TITLE = "Remarks";

export class Panel {
  /** @type {Search | null} */
  search = null;
  /** What the event on show changed, by the title of the part. @type {Map<string, Change>} */
  changes = new Map();

  /** @param {string} text */
  showNote(text) {
    this.replace(el("p.muted", text));
  }

  /** @param {LedgerEvent} event */
  showEvent(event) {
    this.changes = new Map(event.changes.map((change) => [textOf(change.title), change]));

    const facts = [event.type, event.feature, event.branch && `on ${event.branch}`, event.session && `session ${event.session}`];
    const heading = [
      el("h3", `${event.actor} ${textOf(event.summary)}`),
      el("p.muted", timeElement(event.time), ` · ${facts.filter(Boolean).join(" · ")}`),
      el("p", command(`handoff show ${event.hash}`)),
    ];
    const details = event.details.map(({ title, items }) => [
      el("h4", textOf(title)),
      el("ul", firstFew("li", items, WHOLE_LIST_ITEMS, (id) => el("li", this.text(id)))),
    ]);

    this.replace(heading, el("div.details", details), el("hr"), this.briefAfter(event));
  }

  /**
   * For a feature that has no event on the page.
   * @param {Card} card
   */
  showCard(card) {
    this.changes = new Map();

    const heading = [
      el("h3", card.feature),
      el("p.muted", "None of its events is on this page. It was last active at ", timeElement(card.updated), "."),
      el("p", command(card.command)),
    ];
    if (card.brief === null) {
      this.replace(heading);
    } else {
      this.replace(heading, el("hr"), el("p.eyebrow", "Its brief"), this.brief(ledger.briefs[card.brief]));
    }
  }

  /** @param {Child[]} children */
  replace(...children) {
    const panel = byId("detail");
    panel.replaceChildren();
    fill(panel, children);
    panel.scrollTop = 0;
  }

  /** @param {LedgerEvent} event */
  briefAfter(event) {
    if (event.brief === null) {
      return el("p.muted", event.feature ? "Its feature had no handoff then." : "There was no handoff then.");
    }

    const feature = event.feature === null ? "" : ` ${featureFlag(event.feature)}`;
    const legend = event.changes.length > 0 && [el("ins", "Added"), " and ", el("del", "removed"), " by this event. "];
    return [
      el("p.eyebrow", "The brief as it stood then"),
      event.feature === null &&
        el("p.muted", `This event is of no feature. On the report's branch, resume chose ${ledger.briefs[event.brief].feature}.`),
      this.brief(ledger.briefs[event.brief]),
      el("p.muted.legend", legend),
      el("p", command(`handoff resume${feature} --at ${event.hash} --full --no-check`)),
    ];
  }

  /** @param {Brief} brief */
  brief({ task, written, remarks, parts }) {
    const title = el("h3.task", this.markedIfAdded(TASK_TITLE, task));
    const body = el("div.brief", title, this.removed(TASK_TITLE));

    if (written) {
      const status = chip(textOf(written.status));
      const isNew = this.changes.has(STATUS_TITLE);
      const by = [written.who && ` by ${written.who}`, written.branch && ` on ${written.branch}`, ` (event ${written.hash}).`];
      fill(body, el("p.muted.byline", isNew ? el("ins", status) : status, " Written ", timeElement(written.time), by));
    } else {
      fill(body, el("p.muted.byline", "This is what the backlog says. Nobody had written a handoff yet."));
    }
    fill(body, remarks.map((id) => el("p.remark", this.markedIfAdded(REMARKS_TITLE, id))));

    const titles = new Set([TASK_TITLE, STATUS_TITLE, REMARKS_TITLE]);
    for (const place of parts) {
      fill(body, this.part(ledger.parts[place]));
      titles.add(textOf(ledger.parts[place].title));
    }

    // The event may have taken out the last item of a part.
    for (const emptied of [...this.changes.keys()].filter((changed) => !titles.has(changed))) {
      fill(body, el("div.emptied", el("h4", emptied), this.removed(emptied)));
    }
    return body;
  }

  /** @param {Part} part */
  part(part) {
    const title = textOf(part.title);
    const added = new Set(this.changes.get(title)?.added);
    const items = [...itemsOfPart(part).entries()];

    /** @param {[number, TextId]} item */
    const draw = ([position, id]) => {
      const row = el("li", added.has(id) ? el("ins", this.text(id)) : this.text(id));
      row.setAttribute("value", String(position + 1));
      return row;
    };
    /** @param {[number, TextId]} item */
    const mayFold = ([position, id]) =>
      items.length > WHOLE_LIST_ITEMS &&
      position >= ITEMS_AT_EACH_END &&
      position < items.length - ITEMS_AT_EACH_END &&
      !added.has(id);

    const list = el(part.style === "steps" ? "ol" : `ul.${part.style}`);
    for (const run of runsBy(items, mayFold)) {
      fill(list, mayFold(run[0]) ? foldedRow("li", run, draw) : run.map(draw));
    }
    return el("div.part", el("h4", title), list, this.removed(title));
  }

  /** @param {string} title a part's */
  removed(title) {
    const ids = this.changes.get(title)?.removed ?? [];
    const rows = firstFew("li", ids, WHOLE_LIST_ITEMS, (id) => el("li", el("del", this.text(id))));
    return ids.length > 0 && el("ul.removed", rows);
  }

  /**
   * @param {string} title
   * @param {TextId} id
   */
  markedIfAdded(title, id) {
    return this.changes.get(title)?.added.includes(id) ? el("ins", this.text(id)) : this.text(id);
  }

  /** @param {TextId} id */
  text(id) {
    return foldedText(textOf(id), this.search?.marked(textOf(id)));
  }
}

/**
 * The things in runs of neighbours that the test says the same of.
 * @template T
 * @param {T[]} things
 * @param {(thing: T) => boolean} test
 */
function runsBy(things, test) {
  /** @type {T[][]} */
  const runs = [];

  for (const thing of things) {
    const run = runs.at(-1);
    if (run && test(run[0]) === test(thing)) {
      run.push(thing);
    } else {
      runs.push([thing]);
    }
  }
  return runs;
}

/**
 * The flag that names a feature, quoted for a shell.
 * @param {string} feature
 */
function featureFlag(feature) {
  const word = /^[\w./@:+-]+$/.test(feature) ? feature : `'${feature.replaceAll("'", "'\\''")}'`;
  return `--feature${feature.startsWith("-") ? "=" : " "}${word}`;
}
