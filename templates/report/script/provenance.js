// The steps that turned files into files, and how much each was given to read.
import { button, byId, chip, el, fill, firstFew, nothing, number, shape } from "./dom.js";
import { ledger, placeOfEvent } from "./ledger.js";

const SHOWN_GRAPHS = 4;
const SHOWN_OUTPUTS = 6;
const SHOWN_BUDGETS = 14;
/** Where the dots of a graph are, from its left. */
const DOTS_X = 64;

/**
 * @param {Step} step
 * @param {(place: number) => void} openEvent
 */
function stepNode({ role, label, outputs, event }, openEvent) {
  const name = [el("strong", role), el("span.muted", ` · ${label}`)];
  const files = firstFew("div", outputs, SHOWN_OUTPUTS, ({ path, changed }) =>
    el("code", path, changed && [" ", chip("changed since", "stale")]),
  );

  return el("div.step", button(".opens-step", name, () => openEvent(placeOfEvent(event))), files);
}

/**
 * For each step, the earlier ones whose outputs it read.
 * @param {Step[]} steps
 */
function sourcesOf(steps) {
  /** @type {Map<string, number>} */
  const producers = new Map();

  return steps.map(({ inputs, outputs }, place) => {
    const sources = new Set(inputs.flatMap((path) => producers.get(path) ?? []));
    for (const { path } of outputs) {
      producers.set(path, place);
    }
    return [...sources];
  });
}

/**
 * @param {string} feature
 * @param {(place: number) => void} openEvent
 */
function graphOf(feature, openEvent) {
  const steps = ledger.steps.filter((step) => step.feature === feature);
  const nodes = steps.map((step) => stepNode(step, openEvent));
  const sources = sourcesOf(steps);
  const picture = shape("svg", { width: 72, "aria-hidden": "true" });
  const graph = el("div.card.graph", el("h3", feature), nodes, picture);

  // The arcs follow the nodes, whose heights change with the page's width.
  function drawArcs() {
    const heights = nodes.map((node) => node.offsetTop + 15);
    picture.setAttribute("height", String(graph.clientHeight));
    picture.replaceChildren();

    for (const [to, { label }] of steps.entries()) {
      for (const from of sources[to]) {
        const bow = Math.max(-4, 52 - (to - from) * 14);
        const arc = `M${DOTS_X} ${heights[from]}C${bow} ${heights[from]} ${bow} ${heights[to]} ${DOTS_X} ${heights[to]}`;
        picture.prepend(shape("path", { d: arc }));
      }

      const tone = label.endsWith("(rejected)") ? "bad" : "busy";
      picture.append(shape("circle", { cx: DOTS_X, cy: heights[to], r: 6, class: tone }));
    }
  }

  new ResizeObserver(drawArcs).observe(graph);
  return graph;
}

/** @param {TokenRow} row */
function budgetRow({ role, feature, label, tokens, budget }) {
  const share = tokens / Math.max(budget, 1);
  let tone = "busy";
  if (share > 0.8) {
    tone = share > 1 ? "bad" : "warn";
  }

  const filled = el("div");
  filled.style.width = `${Math.min(100, share * 100)}%`;

  const name = el("span", el("strong", role), el("span.muted", ` · ${feature} · ${label}`));
  return el("li", name, el("code", `${number(tokens)} of ${number(budget)}`), el(`div.bar.${tone}`, filled));
}

/** @param {(place: number) => void} openEvent */
export function drawProvenance(openEvent) {
  const latestFirst = [...new Set(ledger.steps.map((step) => step.feature).reverse())];
  const graphs = firstFew("div", latestFirst, SHOWN_GRAPHS, (feature) => graphOf(feature, openEvent));
  const noGraph = nothing("No stage, dispatch or index has recorded an output among these events.");
  fill(byId("provenance"), graphs.length > 0 ? graphs : noGraph);

  const rows = firstFew("li", ledger.tokens.toReversed(), SHOWN_BUDGETS, budgetRow);
  const noRow = nothing("No role has been given files among these events.");
  fill(byId("tokens"), rows.length > 0 ? el("ul.card.rows", rows) : noRow);
}
