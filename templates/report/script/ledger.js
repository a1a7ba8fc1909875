// The data in the page, and the ways to look things up in it.

/** @type {Data} */
export const ledger = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const events = ledger.events;

const placesByHash = new Map(events.map((event, place) => [event.hash, place]));

/** @param {TextId} id */
export function textOf(id) {
  return ledger.texts[id];
}

/**
 * The event's place in `events`, or -1.
 * @param {string} hash
 */
export function placeOfEvent(hash) {
  return placesByHash.get(hash) ?? -1;
}

/**
 * All of a part's items, with those that it shares with earlier parts.
 * @param {Part} part
 * @returns {TextId[]}
 */
export function itemsOfPart(part) {
  const pieces = [part.items];
  let wanted = Number.POSITIVE_INFINITY;

  for (let later = part; later.starts_as; ) {
    const [place, shared] = later.starts_as;
    const earlier = ledger.parts[place];
    const inherited = earlier.starts_as?.[1] ?? 0;

    wanted = Math.min(wanted, shared);
    pieces.push(earlier.items.slice(0, Math.max(0, wanted - inherited)));
    later = earlier;
  }
  return pieces.reverse().flat();
}
