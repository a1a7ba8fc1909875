// Recorded text reaches the page only through append(), as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { events } = data;

/** An element from "tag.class.class", with text or other elements inside. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children.flat().filter(Boolean));
  return element;
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const when = (time) => time.slice(0, 16).replace("T", " ");
const nothing = (text) => el("p.card.muted", text);

function toneOf(word) {
  if (/rejected|failed|denied|violated/.test(word)) return "bad";
  if (/blocked|stale|changes\.noted/.test(word)) return "warn";
  if (/approved|finished|completed|verified|done|closed/.test(word)) return "good";
  return /running|claimed|in_progress|handoff\./.test(word) ? "busy" : "";
}
const chip = (text, word = text) => el(`span.chip.${toneOf(word)}`, text.replace("in_progress", "in progress"));

function drawHeading() {
  const { feature, since, truncated, total } = data.window;
  const span = events.length > 0 ? `, from ${when(events[0].time)} to ${when(events.at(-1).time)} UTC` : "";
  const scope = `${feature ? ` of feature ${feature}` : ""}${since ? ` since ${when(since)}` : ""}`;
  document.title = `${data.project}: handoff report`;
  byId("project").append(data.project ?? "Project");
  byId("window").append(`${truncated ? "The latest " : ""}${counted(events.length, "event")}${scope}${span}. `, `The ledger held ${number(total)} at ${when(data.made)}.`);
  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
}

function drawAttention() {
  const { ok, events: intact, chains, problems, notes } = data.verification;
  const details = [...problems.map(({ file, line, message }) => `${file}:${line}: ${message}`), ...notes];
  const verdict = ok ? `Every hash and link holds: ${counted(intact, "event")} in ${counted(chains, "chain")}.` : "Run handoff repair.";
  byId("verification").append(el(`div.card.banner.${ok ? "good" : "bad"}`, el("strong", ok ? "Verified. " : "The ledger is damaged. "), verdict, details.map((text) => el("div.muted", text))));
  const rows = data.attention.map(({ message, fix }) => el("li", el("span", message), el("code", fix)));
  byId("attention").append(rows.length > 0 ? el("ul.card.rows", rows) : nothing("Nothing is waiting for you."));
}

const dots = [];
function drawTimeline() {
  if (events.length === 0) return byId("timeline").append(nothing("No events."));
  const actors = [...new Set(events.map(({ actor }) => actor))];
  const lanes = actors.length > 16 ? [...actors.slice(0, 15), "others"] : actors;
  const scroller = el("div");
  byId("timeline").append(el("div.card.lanes", el("ol", lanes.map((lane) => el("li", lane))), scroller));
  const step = Math.max(13, Math.min(60, (scroller.clientWidth - 24) / events.length));
  const x = (index) => 12 + index * step;
  const y = ({ actor }) => 15 + 30 * Math.min(actors.indexOf(actor), lanes.length - 1);
  const [width, height] = [x(events.length), lanes.length * 30 + 20];
  const picture = shape("svg", { width, height, role: "img", "aria-label": "Events by actor; the list below has each of them" });
  picture.append(...lanes.map((_, lane) => shape("line", { x1: 0, x2: width, y1: 15 + lane * 30, y2: 15 + lane * 30 })));
  const lastOfFeature = new Map();
  events.forEach((event, index) => {
    const last = event.feature ? lastOfFeature.get(event.feature) : undefined;
    if (last !== undefined && y(events[last]) !== y(event)) {
      const middle = (x(last) + x(index)) / 2;
      picture.append(shape("path", { d: `M${x(last)} ${y(events[last])}C${middle} ${y(events[last])} ${middle} ${y(event)} ${x(index)} ${y(event)}` }));
    }
    lastOfFeature.set(event.feature, index);
    if (index % Math.ceil(190 / step) === 0 && x(index) + 70 < width) picture.append(shape("text", { x: x(index) - 6, y: height - 4 }, when(event.time).slice(5)));
    const tone = toneOf(event.type);
    dots[index] = shape("circle", { cx: x(index), cy: y(event), r: tone ? 7 : 5, class: tone }, shape("title", {}, `${event.actor} ${event.summary}`));
    dots[index].onclick = () => reveal(index);
  });
  picture.append(...dots);
  scroller.append(picture);
  scroller.scrollLeft = width;
}

function drawBoard() {
  const columnOf = ({ state, backlog_status }) => (state !== "open" ? "Closed" : backlog_status === "pending" ? "Backlog" : "In progress");
  const card = ({ summary, stages }) => {
    const out = data.dispatches.filter(({ feature }) => feature === summary.feature);
    const chips = stages?.map(({ stage, state }) => chip(`${stage}: ${state}`, state)) ?? [chip(summary.state === "open" ? (summary.status ?? summary.backlog_status ?? "open") : summary.state)];
    return el("div.card", el("h3", summary.feature), el("p.muted", summary.task), chips, out.map(({ agent, state }) => chip(`${agent}: ${state}`, state)));
  };
  const columns = ["Backlog", "In progress", "Closed"]
    .map((title) => [title, data.board.filter(({ summary }) => columnOf(summary) === title)])
    .filter(([, cards]) => cards.length > 0)
    .map(([title, cards]) => el("div", el("h4", `${title} · ${cards.length}`), cards.map(card)));
  byId("board").append(columns.length > 0 ? el("div.columns", columns) : nothing("No features."));
}

function drawGraph(feature, steps) {
  const nodes = steps.map(({ role, label, outputs, more, event }) => {
    const files = outputs.map(({ path, changed }) => el("code", path, changed && " ", changed && chip("changed since", "stale")));
    const node = el("button", el("strong", role), el("span.muted", ` · ${label}`), files, more > 0 && el("code", `and ${more} more`));
    node.onclick = () => reveal(events.findIndex(({ hash }) => hash === event));
    return node;
  });
  const picture = shape("svg", { width: 72, "aria-hidden": true });
  const graph = el("div.card.graph", el("h3", feature), nodes, picture);
  const drawArcs = () => {
    const y = (index) => nodes[index].offsetTop + 15;
    const arcs = steps.flatMap(({ inputs }, to) => {
      const sources = inputs.map((input) => steps.slice(0, to).findLastIndex(({ outputs }) => outputs.some(({ path }) => path === input)));
      return [...new Set(sources)].filter((from) => from >= 0).map((from) => {
        const bow = Math.max(-4, 52 - (to - from) * 14);
        return shape("path", { d: `M64 ${y(from)}C${bow} ${y(from)} ${bow} ${y(to)} 64 ${y(to)}` });
      });
    });
    picture.setAttribute("height", graph.clientHeight);
    picture.replaceChildren(...arcs, ...steps.map(({ label }, index) => shape("circle", { cx: 64, cy: y(index), r: 6, class: label.endsWith("(rejected)") ? "bad" : "busy" })));
  };
  new ResizeObserver(drawArcs).observe(graph);
  return graph;
}

function drawProvenance() {
  const features = [...new Set(data.steps.map(({ feature }) => feature))];
  const graphs = features.map((name) => drawGraph(name, data.steps.filter(({ feature }) => feature === name)));
  byId("provenance").append(...(graphs.length > 0 ? graphs : [nothing("No stage, dispatch or index has recorded an output.")]));
}

function drawTokens() {
  const rows = data.tokens.map(({ role, feature, label, tokens, budget }) => {
    const [bar, share] = [el("div"), tokens / Math.max(budget, 1)];
    bar.style.width = `${Math.min(100, share * 100)}%`;
    const figures = el("code", `${number(tokens)} of ${number(budget)}`);
    return el("li", el("span", el("strong", role), el("span.muted", ` · ${feature} · ${label}`)), figures, el(`div.bar.${share > 1 ? "bad" : share > 0.8 ? "warn" : "busy"}`, bar));
  });
  byId("tokens").append(rows.length > 0 ? el("ul.card.rows", rows) : nothing("No role has been given files."));
}

const buttons = [];
let chosen = -1;
function choose(index) {
  for (const [at, isChosen] of [[chosen, false], [index, true]]) {
    buttons[at]?.setAttribute("aria-current", isChosen);
    buttons[at]?.setAttribute("tabindex", isChosen ? 0 : -1);
    dots[at]?.classList.toggle("chosen", isChosen);
  }
  chosen = index;
  const event = events[index];
  if (!event) return byId("detail").replaceChildren(el("p.muted", "No event matches."));
  const handoff = data.handoffs[event.handoff];
  const facts = [when(event.time), event.type, event.feature, event.branch].filter(Boolean).join(" · ");
  const stood = handoff
    ? [
        el("p.eyebrow", "The handoff as it stood then"),
        el("h3", handoff.task, " ", chip(handoff.status)),
        el("p.muted", `By ${handoff.actor}, ${when(handoff.time)}. All of it: handoff show ${handoff.hash}`),
        ...handoff.parts.flatMap(([title, items]) => [el("h4", title), el("ul", items.map((item) => el("li", item)))]),
      ]
    : [el("p.muted", "Its feature had no handoff then.")];
  byId("detail").replaceChildren(el("h3", `${event.actor} ${event.summary}`), el("p.muted", facts), el("code", [`handoff show ${event.hash}`, ...event.paths].join(" · ")), el("hr"), ...stood);
}

const texts = data.handoffs.map(({ task, parts }) => [task, parts.map(([, items]) => items)].flat(2).join(" "));
const haystacks = events.map(({ handoff, ...event }) => [Object.values(event).flat(), event.type === "handoff.written" ? texts[handoff] : ""].flat().join(" ").toLowerCase());
let shown = [];
function filter() {
  const [words, feature] = [byId("search").value.toLowerCase().split(/\s+/), byId("feature").value];
  const matches = (index) => (!feature || events[index].feature === feature) && words.every((word) => haystacks[index].includes(word));
  shown = [...events.keys()].filter(matches).reverse();
  byId("list").replaceChildren(...shown.map((index) => buttons[index].parentNode));
  byId("count").textContent = `${number(shown.length)} of ${counted(events.length, "event")}`;
  if (!shown.includes(chosen)) choose(shown[0] ?? -1);
}

function reveal(index) {
  if (!shown.includes(index)) {
    byId("search").value = "";
    byId("feature").value = "";
    filter();
  }
  choose(index);
  byId("events").scrollIntoView();
  buttons[index]?.focus();
}

function drawEvents() {
  events.forEach(({ time, actor, feature, summary }, index) => {
    buttons[index] = el("button", el("time", [when(time), feature].filter(Boolean).join(" · ")), el("span", el("strong", actor), ` ${summary}`));
    buttons[index].tabIndex = -1;
    buttons[index].onclick = () => choose(index);
    el("li", buttons[index]);
  });
  byId("feature").append(...[...new Set(events.map(({ feature }) => feature).filter(Boolean))].sort().map((name) => new Option(name, name)));
  byId("search").oninput = filter;
  byId("feature").onchange = filter;
  byId("list").onkeydown = (pressed) => {
    const place = shown.indexOf(chosen);
    const next = shown[{ ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: shown.length - 1 }[pressed.key]];
    if (next === undefined) return;
    pressed.preventDefault();
    choose(next);
    buttons[next].focus();
  };
  filter();
}

for (const draw of [drawHeading, drawAttention, drawTimeline, drawBoard, drawProvenance, drawTokens, drawEvents]) draw();
