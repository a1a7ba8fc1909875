// Draws each section, and lets the others open an event or a feature in the list.
import { drawAttention } from "./attention.js";
import { Board } from "./board.js";
import { EventList } from "./events.js";
import { drawHeading } from "./heading.js";
import { drawProvenance } from "./provenance.js";
import { prepareSearch } from "./search.js";
import { Timeline } from "./timeline.js";

function drawPage() {
  const timeline = new Timeline((place) => list.openEvent(place));
  /** @type {EventList} */
  const list = new EventList((place) => timeline.choose(place));

  drawHeading();
  drawAttention((feature) => list.openFeature(feature));
  timeline.show();
  new Board((feature) => list.openFeature(feature)).show();
  drawProvenance((place) => list.openEvent(place));
  list.show();

  // This can wait until the page is on the screen, and should be over before the first keystroke.
  setTimeout(prepareSearch, 100);
}

drawPage();
