// Building the page. Recorded text reaches it only through append(), as text nodes.
import { localTime } from "./time.js";

/** A text that is longer than either of these is folded. */
const FOLDED_CHARACTERS = 420;
const FOLDED_LINES = 6;

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function fieldById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {ParentNode} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  for (const child of children) {
    if (Array.isArray(child)) {
      for (const inner of child) {
        fill(parent, inner);
      }
    } else if (child) {
      parent.append(child);
    }
  }
}

/**
 * An element from "tag.class.class", with text or other elements inside.
 * @param {string} name
 * @param {Child[]} children
 */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);

  element.className = classes.join(" ");
  fill(element, children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }

  fill(element, children);
  return element;
}

/**
 * @param {string} classes such as ".link"
 * @param {Child} label
 * @param {() => void} action
 */
export function button(classes, label, action) {
  const element = el(`button${classes}`, label);
  element.setAttribute("type", "button");
  element.onclick = action;
  return element;
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function nothing(text) {
  return el("p.card.muted", text);
}

/** @param {string} time */
export function timeElement(time) {
  const element = el("time", localTime(time));
  element.setAttribute("datetime", time);
  return element;
}

/**
 * The colour that goes with a state or a type of event.
 * @param {string} word
 */
export function toneOf(word) {
  if (/rejected|failed|denied|violated|timed_out/.test(word)) {
    return "bad";
  }
  if (/blocked|stale|changes\.noted/.test(word)) {
    return "warn";
  }
  if (/approved|finished|completed|verified|\bdone|closed|ready/.test(word)) {
    return "good";
  }
  return /running|claimed|in_progress|handoff\./.test(word) ? "busy" : "plain";
}

/**
 * @param {string} text
 * @param {string} state what gives it its colour
 */
export function chip(text, state = text) {
  return el(`span.chip.${toneOf(state)}`, text.replace("in_progress", "in progress"));
}

/**
 * A command, with a button that copies it.
 * @param {string} text
 */
export function command(text) {
  const code = el("code", text);

  const copy = button(".copy", "Copy", async () => {
    // If the browser refuses, the reader can still copy what is selected.
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
    setTimeout(() => copy.replaceChildren("Copy"), 1500);
  });
  copy.setAttribute("aria-label", `Copy ${text}`);
  return el("span.command", code, copy);
}

/**
 * All of a text. A long one shows its first lines until it is opened.
 * @param {string} text
 * @param {Child} content the text, perhaps with marks in it
 */
export function foldedText(text, content = text) {
  const body = el("span.text", content);
  if (text.length <= FOLDED_CHARACTERS && text.split("\n").length <= FOLDED_LINES) {
    return body;
  }

  /** @param {boolean} isOpen */
  function show(isOpen) {
    body.classList.toggle("folded", !isOpen);
    toggle.textContent = isOpen ? "Fold" : `Show all ${counted(text.length, "character")}`;
    toggle.setAttribute("aria-expanded", String(isOpen));
  }

  const toggle = button(".link.unfold", "", () => show(body.classList.contains("folded")));
  show(false);
  return el("span.foldable", body, toggle);
}

/**
 * A row that stands for some things, and puts them in its own place when it is pressed.
 * @template T
 * @param {string} tag the row's element
 * @param {T[]} things
 * @param {(thing: T) => Node} draw
 */
export function foldedRow(tag, things, draw) {
  const open = button(".link.unfold", `Show ${number(things.length)} more`, () => {
    const rows = document.createDocumentFragment();
    fill(rows, things.map(draw));
    row.replaceWith(rows);
  });

  const row = el(`${tag}.more`, open);
  return row;
}

/**
 * The first few things, and a row that opens the rest.
 * @template T
 * @param {string} tag that row's element
 * @param {T[]} things
 * @param {number} count
 * @param {(thing: T) => Node} draw
 */
export function firstFew(tag, things, count, draw) {
  if (things.length <= count + 1) {
    return things.map(draw);
  }
  return [...things.slice(0, count).map(draw), foldedRow(tag, things.slice(count), draw)];
}
