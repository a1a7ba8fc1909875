// Finds words as `log --grep` does: in any script and case, English by its stem, and others by their start.
// It also looks in what the page says of an event, and takes the word that is being typed for a start.
import { el } from "./dom.js";
import { events, ledger, textOf } from "./ledger.js";
import { stemOf } from "./stem.js";

/** The scripts that put no space between words. */
const UNSPACED =
  "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3040-\\u9fff\\uac00-\\ud7af\\uf900-\\ufaff\\u{20000}-\\u{10ffff}";
const LETTER = "[\\p{Alphabetic}\\p{N}\\p{M}]";
const RUN = new RegExp(`(?:(?=[${UNSPACED}])${LETTER})+|(?:(?![${UNSPACED}])${LETTER})+`, "gu");
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
/** Fewer digits than these are more likely a number than the start of a hash. */
const START_OF_A_HASH = /^[0-9a-f]{6,}$/;
/** How a brief ends an item that can be answered or forgotten. */
const ITEM_ID = /\[[0-9a-f]+-[a-z]\d+\]$/;
/** How much of a text is shown before its first match. */
const CHARACTERS_BEFORE_A_MATCH = 40;

/** @type {Map<string, { stem: string, texts: TextId[] }>} */
const vocabulary = new Map();
/** For each event, every text that it may be found by. @type {TextId[][]} */
const textsOfEvents = [];

/**
 * In lower case and without accents.
 * @param {string} text
 */
function folded(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return plain.normalize("NFC").toLowerCase().replaceAll("ς", "σ");
}

/** @param {string} text */
function runsOf(text) {
  return folded(text).match(RUN) ?? [];
}

/** @param {TextId} id */
function addToVocabulary(id) {
  for (const word of new Set(runsOf(textOf(id)))) {
    const known = vocabulary.get(word);
    if (known) {
      known.texts.push(id);
    } else {
      vocabulary.set(word, { stem: stemOf(word), texts: [id] });
    }
  }
}

/** Fills the index, unless that has been done. */
export function prepareSearch() {
  if (textsOfEvents.length === events.length) {
    return;
  }

  /** Many events have the same header. @type {Map<string, TextId>} */
  const headers = new Map();
  const wanted = new Set();

  for (const event of events) {
    const header = [event.feature, event.type, event.actor, event.host, event.session, event.branch].join(" ");
    const headerId = headers.get(header) ?? ledger.texts.push(header) - 1;
    headers.set(header, headerId);

    const details = event.details.flatMap((detail) => detail.items);
    const added = event.changes.flatMap((change) => change.added).filter((id) => ITEM_ID.test(textOf(id)));
    const ids = [...event.words, ...details, ...added, event.summary, headerId];
    textsOfEvents.push(ids);
    for (const id of ids) {
      wanted.add(id);
    }
  }

  for (const id of wanted) {
    addToVocabulary(id);
  }
}

/**
 * @param {string} query
 * @returns {Term[]}
 */
function termsOf(query) {
  const runs = runsOf(query);
  const isBeingTyped = /[\p{L}\p{M}]$/u.test(query);

  return runs.flatMap((run, position) => {
    if (STARTS_UNSPACED.test(run)) {
      return pairsIn(run).map((pair) => ({ word: pair, stem: pair, isPrefix: false }));
    }

    const isPrefix = /[^a-z0-9]/.test(run) || (isBeingTyped && position === runs.length - 1);
    return [{ word: run, stem: stemOf(run), isPrefix }];
  });
}

/**
 * Each pair of neighbours, or the only character.
 * @param {string} run
 */
function pairsIn(run) {
  const characters = [...run];
  if (characters.length === 1) {
    return characters;
  }
  return characters.slice(1).map((character, position) => characters[position] + character);
}

/**
 * @param {Term} term
 * @param {string} word
 * @param {string} stem the word's
 */
function isMatch(term, word, stem) {
  if (stem === term.stem) {
    return true;
  }
  if (STARTS_UNSPACED.test(term.word)) {
    return word.includes(term.word);
  }

  const isForeign = term.isPrefix && /[^a-z0-9]/.test(term.word);
  return term.isPrefix && (word.startsWith(term.word) || (isForeign && stem.startsWith(term.stem)));
}

/**
 * For each text, whether it holds the term.
 * @param {Term} term
 */
function textsHolding(term) {
  const holds = new Uint8Array(ledger.texts.length);

  for (const [word, { stem, texts }] of vocabulary) {
    // Every kind of match but that inside a run keeps the first letter.
    const mayMatch = word[0] === term.word[0] || word[0] > "\u0dff";
    if (mayMatch && isMatch(term, word, stem)) {
      for (const id of texts) {
        holds[id] = 1;
      }
    }
  }
  return holds;
}

export class Search {
  /** @param {string} query */
  constructor(query) {
    prepareSearch();

    this.query = query.trim();
    this.terms = termsOf(query);
    this.holders = this.terms.map(textsHolding);

    // Punctuation alone has no term, and is looked for as it is.
    if (this.terms.length === 0) {
      this.holders.push(Uint8Array.from(ledger.texts, (text) => Number(text.includes(this.query))));
    }
  }

  /** @param {number} place the event's */
  finds(place) {
    if (START_OF_A_HASH.test(this.query) && events[place].hash.startsWith(this.query.slice(0, 12))) {
      return true;
    }
    return this.holders.every((holds) => textsOfEvents[place].some((id) => holds[id]));
  }

  /**
   * How many of the terms the text holds.
   * @param {TextId} id
   */
  countIn(id) {
    return this.holders.filter((holds) => holds[id]).length;
  }

  /**
   * The spans of the text that match.
   * @param {string} text
   * @returns {[number, number][]}
   */
  spansIn(text) {
    if (this.terms.length === 0) {
      const start = text.indexOf(this.query);
      return start < 0 ? [] : [[start, start + this.query.length]];
    }

    /** @type {[number, number][]} */
    const spans = [];
    for (const found of text.matchAll(RUN)) {
      const word = folded(found[0]);
      const stem = vocabulary.get(word)?.stem ?? stemOf(word);
      if (this.terms.some((term) => isMatch(term, word, stem))) {
        spans.push([found.index, found.index + found[0].length]);
      }
    }
    return spans;
  }

  /**
   * The text with its matches marked.
   * @param {string} text
   */
  marked(text) {
    const pieces = [];
    let done = 0;

    for (const [start, end] of this.spansIn(text)) {
      pieces.push(text.slice(done, start), el("mark", text.slice(start, end)));
      done = end;
    }
    return [...pieces, text.slice(done)];
  }

  /**
   * The same for a row, which has room only for what is near the first match.
   * @param {string} text
   * @param {number} length
   */
  markedExcerpt(text, length) {
    const first = this.spansIn(text)[0]?.[0] ?? 0;
    const start = first > 2 * CHARACTERS_BEFORE_A_MATCH ? first - CHARACTERS_BEFORE_A_MATCH : 0;
    const end = start + length;

    return [start > 0 && "…", this.marked(text.slice(start, end)), end < text.length && "…"];
  }
}
