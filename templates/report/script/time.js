// Times in the reader's own zone.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const zoneFormat = new Intl.DateTimeFormat("en", { timeZoneName: "short" });

/** @param {number} number */
function twoDigits(number) {
  return String(number).padStart(2, "0");
}

/**
 * As a date field has it: 2026-03-14.
 * @param {string | number} time
 */
export function localDay(time) {
  const date = new Date(time);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

/** @param {string | number} time */
export function localClock(time) {
  const date = new Date(time);
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** @param {string | number} time */
export function localClockWithSeconds(time) {
  return `${localClock(time)}:${twoDigits(new Date(time).getSeconds())}`;
}

/**
 * The zone at that time, which may be summer time.
 * @param {string | number} time
 */
export function zoneAt(time) {
  const parts = zoneFormat.formatToParts(new Date(time));
  return parts.find((part) => part.type === "timeZoneName")?.value ?? "";
}

/** @param {string | number} time */
export function localTime(time) {
  return `${localDay(time)} ${localClock(time)} ${zoneAt(time)}`;
}
