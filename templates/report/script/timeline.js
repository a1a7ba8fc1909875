// The events on an axis of time, in a lane for each who made them.
import { byId, el, fieldById, fill, nothing, number, shape, toneOf } from "./dom.js";
import { events, textOf } from "./ledger.js";
import { DAY, HOUR, MINUTE, localClock, localClockWithSeconds, localDay, localTime, zoneAt } from "./time.js";

const MOST_LANES = 12;
const LANE_HEIGHT = 28;
const AXIS_HEIGHT = 22;
const MARGIN = 12;
const PIXELS_PER_TICK = 100;
/** The axis has no finer tick than a second. */
const SHORTEST_SPAN = 2000;
const TICK_STEPS = [
  ...[1, 2, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 7, 14, 30, 90, 365].map((days) => days * DAY),
];

/** @param {LedgerEvent} event */
function sessionName({ host, session }) {
  if (!session) {
    return null;
  }
  const shortened = /^[0-9a-f]{8}-[0-9a-f-]+$/.test(session) ? `${session.slice(0, 4)}…${session.slice(-4)}` : session;
  return host ? `${host} ${shortened}` : shortened;
}

/** @type {Record<string, (event: LedgerEvent) => string>} */
const LANE_OF = {
  actor: (event) => event.worker ?? event.actor,
  session: (event) => event.worker ?? sessionName(event) ?? event.host ?? event.actor,
  host: (event) => event.worker ?? event.host ?? event.actor,
  feature: (event) => event.feature ?? "no feature",
};

/** The finest kind of lane that fits. With no actors that is sessions, or if they are too many, hosts. */
function bestKindOfLane() {
  /** @param {string} kind */
  const count = (kind) => new Set(events.map(LANE_OF[kind])).size;

  if (events.every((event) => event.worker)) {
    return "actor";
  }
  if (count("session") > MOST_LANES && count("host") > 1) {
    return "host";
  }
  return count("session") > 1 ? "session" : "feature";
}

/**
 * The busiest get a lane each, in the order in which they began, and the rest share one.
 * @param {string[]} names each event's
 */
function lanesFor(names) {
  const all = [...new Set(names)];
  if (all.length <= MOST_LANES) {
    return all;
  }

  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of names) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }

  // Of those that are as busy as each other, the later ones come first.
  const byCount = [...counts].reverse().sort(([, one], [, other]) => other - one);
  const busiest = byCount.slice(0, MOST_LANES - 1).map(([name]) => name);
  const own = all.filter((name) => busiest.includes(name));
  return [...own, `${number(all.length - own.length)} others`];
}

/**
 * Round local times between two others, about `count` of them.
 * @param {number} start
 * @param {number} end
 * @param {number} count
 */
function ticksBetween(start, end, count) {
  const wanted = (end - start) / count;
  const step = TICK_STEPS.find((known) => known >= wanted) ?? Math.ceil(wanted / DAY) * DAY;

  const ticks = [];
  const offset = new Date(start).getTimezoneOffset() * MINUTE;
  for (let round = Math.floor((start - offset) / step); round * step + offset <= end + HOUR; round += 1) {
    // Summer time may begin or end on the way.
    const offsetThen = new Date(round * step + offset).getTimezoneOffset() * MINUTE;
    const time = round * step + (step > HOUR ? offsetThen : offset);
    if (time >= start && time <= end) {
      ticks.push({ time, label: tickLabel(time, step) });
    }
  }
  return ticks;
}

/**
 * @param {number} time
 * @param {number} step
 */
function tickLabel(time, step) {
  if (step < MINUTE) {
    return localClockWithSeconds(time);
  }
  return step >= DAY || localClock(time) === "00:00" ? localDay(time) : localClock(time);
}

export class Timeline {
  /** The plot's width, and each event's height in it, as they were last drawn. */
  width = 0;
  /** @type {number[]} */
  heights = [];
  ring = shape("circle", { class: "ring", r: 8 });

  /** @param {(place: number) => void} openEvent */
  constructor(openEvent) {
    this.openEvent = openEvent;
    this.times = events.map((event) => Date.parse(event.time));
    this.chosen = -1;

    const first = Math.min(...this.times);
    const last = Math.max(...this.times);
    const padding = Math.max(0, SHORTEST_SPAN - (last - first)) / 2;
    this.whole = { start: first - padding, end: last + padding };
    this.span = this.whole;

    this.names = el("ol");
    this.plot = el("div.plot");
  }

  show() {
    if (events.length === 0) {
      byId("timeline-controls").hidden = true;
      fill(byId("timeline"), nothing("No events."));
      return;
    }

    fill(byId("timeline"), el("div.card.lanes", this.names, this.plot), legend());
    fieldById("lanes").value = bestKindOfLane();
    fieldById("lanes").onchange = () => this.draw();
    byId("zoom-in").onclick = () => this.zoom(1 / 3);
    byId("zoom-out").onclick = () => this.zoom(3);
    byId("zoom-fit").onclick = () => this.look(this.whole.start, this.whole.end);
    byId("earlier").onclick = () => this.move(-0.5);
    byId("later").onclick = () => this.move(0.5);

    this.watchDragging();
    this.draw();
    addEventListener("resize", () => this.draw());
  }

  /** @param {number} place the chosen event's, or -1 */
  choose(place) {
    this.chosen = place;
    this.placeRing();
  }

  /**
   * Keeps the chosen event in sight, else the end.
   * @param {number} factor
   */
  zoom(factor) {
    const { start, end } = this.span;
    const chosen = this.times[this.chosen];
    const anchor = chosen >= start && chosen <= end ? chosen : end;

    this.look(anchor - (anchor - start) * factor, anchor + (end - anchor) * factor);
  }

  /** @param {number} share of what is in sight */
  move(share) {
    const { start, end } = this.span;
    const distance = (end - start) * share;
    this.look(start + distance, end + distance);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  look(from, to) {
    const length = Math.min(Math.max(to - from, SHORTEST_SPAN), this.whole.end - this.whole.start);
    const start = Math.min(Math.max(from, this.whole.start), this.whole.end - length);

    this.span = { start, end: start + length };
    this.draw();
  }

  /** Dragging across a stretch zooms to it. */
  watchDragging() {
    const selection = el("div.selection");
    let from = 0;

    /** @param {PointerEvent} pointer */
    const xOf = (pointer) => pointer.clientX - this.plot.getBoundingClientRect().left;

    this.plot.onpointerdown = (pointer) => {
      from = xOf(pointer);
    };
    this.plot.onpointermove = (pointer) => {
      if (pointer.buttons === 1 && Math.abs(xOf(pointer) - from) > 6) {
        this.plot.setPointerCapture(pointer.pointerId);
        selection.style.left = `${Math.min(from, xOf(pointer))}px`;
        selection.style.width = `${Math.abs(xOf(pointer) - from)}px`;
        this.plot.append(selection);
      }
    };
    this.plot.onpointercancel = () => selection.remove();
    this.plot.onpointerup = (pointer) => {
      if (selection.isConnected) {
        const ends = [this.timeAt(from), this.timeAt(xOf(pointer))];
        this.look(Math.min(...ends), Math.max(...ends));
      }
    };
  }

  /** @param {number} time */
  xAt(time) {
    const { start, end } = this.span;
    return MARGIN + ((time - start) / (end - start)) * (this.width - 2 * MARGIN);
  }

  /** @param {number} x */
  timeAt(x) {
    const { start, end } = this.span;
    return start + ((x - MARGIN) / (this.width - 2 * MARGIN)) * (end - start);
  }

  draw() {
    const names = events.map(LANE_OF[fieldById("lanes").value]);
    const lanes = lanesFor(names);
    this.names.replaceChildren(...lanes.map(laneLabel));

    /** @param {number} lane */
    const middleOf = (lane) => (lane + 0.5) * LANE_HEIGHT;
    this.width = this.plot.clientWidth;
    this.heights = names.map((name) => middleOf(lanes.includes(name) ? lanes.indexOf(name) : lanes.length - 1));

    const height = lanes.length * LANE_HEIGHT;
    const label = "Events over time; the list below has each of them";
    const picture = shape("svg", { width: this.width, height: height + AXIS_HEIGHT, role: "img", "aria-label": label });
    const lines = lanes.map((_, lane) => shape("line", { x1: 0, x2: this.width, y1: middleOf(lane), y2: middleOf(lane) }));
    fill(picture, lines, this.axis(height), this.handovers(), this.dots(), this.ring);
    this.plot.replaceChildren(picture);
    this.placeRing();

    const { start, end } = this.span;
    byId("span").textContent = `${localDay(start)} ${localClock(start)} to ${localDay(end)} ${localClock(end)} ${zoneAt(end)}`;
  }

  /** @param {number} height that of the lanes */
  axis(height) {
    const ticks = ticksBetween(this.span.start, this.span.end, Math.max(2, this.width / PIXELS_PER_TICK));

    return ticks.map(({ time, label }) => {
      const x = this.xAt(time);
      const halfLabel = label.length * 3.4;
      const middle = Math.min(Math.max(x, halfLabel), this.width - halfLabel);
      return [shape("line", { x1: x, x2: x, y1: 0, y2: height }), shape("text", { x: middle, y: height + 15 }, label)];
    });
  }

  /** @param {number} place an event's */
  isInSight(place) {
    return this.times[place] >= this.span.start && this.times[place] <= this.span.end;
  }

  /** A curve wherever a feature passes from one lane to another. Too many would only blot the lanes out. */
  handovers() {
    const lastOfFeature = new Map();
    const curves = [];

    for (const [place, { feature }] of events.entries()) {
      const last = lastOfFeature.get(feature);
      lastOfFeature.set(feature, place);

      if (feature && last !== undefined && this.heights[last] !== this.heights[place] && this.isInSight(place)) {
        curves.push(this.curve(last, place));
      }
    }
    return curves.length <= this.width / 8 && shape("path", { d: curves.join("") });
  }

  /**
   * @param {number} from one event's place
   * @param {number} to another's
   */
  curve(from, to) {
    const startX = Math.max(this.xAt(this.times[from]), -this.width);
    const endX = this.xAt(this.times[to]);
    const middle = (startX + endX) / 2;
    const startY = this.heights[from];
    const endY = this.heights[to];

    return `M${startX} ${startY}C${middle} ${startY} ${middle} ${endY} ${endX} ${endY}`;
  }

  /** Events that would cover each other share a dot, which has the colour of the worst of them. */
  dots() {
    /** @type {Map<string, number[]>} */
    const groups = new Map();
    for (const place of events.keys()) {
      if (this.isInSight(place)) {
        const spot = `${Math.round(this.xAt(this.times[place]) / 7)} ${this.heights[place]}`;
        groups.set(spot, groups.get(spot) ?? []);
        groups.get(spot)?.push(place);
      }
    }
    return [...groups.values()].map((places) => this.dot(places));
  }

  /** @param {number[]} places */
  dot(places) {
    const isAlarming = (/** @type {number} */ place) => ["bad", "warn"].includes(toneOf(events[place].type));
    const shown = places.findLast(isAlarming) ?? places[places.length - 1];
    const event = events[shown];

    let title = `${localTime(event.time)}: ${event.actor} ${textOf(event.summary)}`;
    if (places.length > 1) {
      title += `\nand ${number(places.length - 1)} more near that time`;
    }

    const attributes = { cx: this.xAt(this.times[shown]), cy: this.heights[shown], r: 5.5, class: toneOf(event.type) };
    const dot = shape("circle", attributes, shape("title", {}, title));
    dot.addEventListener("click", () => this.openEvent(shown));
    return dot;
  }

  placeRing() {
    const isShown = this.chosen >= 0 && this.heights.length > 0 && this.isInSight(this.chosen);
    this.ring.setAttribute("visibility", isShown ? "visible" : "hidden");

    if (isShown) {
      this.ring.setAttribute("cx", String(this.xAt(this.times[this.chosen])));
      this.ring.setAttribute("cy", String(this.heights[this.chosen]));
    }
  }
}

function legend() {
  const meanings = { busy: "handoff", good: "passed", warn: "blocked or cut off", bad: "failed", plain: "other" };
  const keys = Object.entries(meanings).map(([tone, meaning]) => el(`span.key.${tone}`, meaning));
  return el("p.muted.keys", keys);
}

/** @param {string} name */
function laneLabel(name) {
  const label = el("li", name);
  label.title = name;
  return label;
}
