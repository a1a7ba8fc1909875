// What the reader has chosen is kept in the address, so that a reload or a link keeps it.

const chosenInAddress = new URLSearchParams(location.hash.slice(1));
/** @type {number | undefined} */
let addressTimer;

/** @param {string} name */
export function fromAddress(name) {
  return chosenInAddress.get(name) ?? "";
}

/**
 * @param {string} name
 * @param {string} value an empty one is left out
 */
export function keepInAddress(name, value) {
  if (value) {
    chosenInAddress.set(name, value);
  } else {
    chosenInAddress.delete(name);
  }

  // Browsers refuse a page that changes its address at each keystroke.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${chosenInAddress}`), 120);
}

/** Has the browser's Back button return to what is chosen now. */
export function leaveAWayBack() {
  history.pushState(null, "", `#${chosenInAddress}`);
}

// The reader has gone back, or pasted another address of this same page.
addEventListener("hashchange", () => location.reload());
