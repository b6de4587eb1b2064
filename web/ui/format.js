// Figures in words.

/** @param {number} value */
const short = (value) => String(value >= 100 ? Math.round(value) : Number(value.toFixed(1)));

/**
 * @param {number} bytes
 * @param {number} base
 * @param {string[]} units
 */
function scaled(bytes, base, units) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log(bytes) / Math.log(base))));
  return `${short(bytes / base ** power)}\u00a0${units[power]}`;
}

/** @param {number} bytes Of a file or a download, counted as disks are. */
export const fileSize = (bytes) => scaled(bytes, 1000, ["B", "kB", "MB", "GB", "TB"]);

/** @param {number} bytes */
export const memorySize = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/**
 * Such as "4.2 s" or "3 min 20 s".
 * @param {number} seconds
 */
export function duration(seconds) {
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 10 ? 2 : 1))}\u00a0s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)}\u00a0min ${whole % 60}\u00a0s`;
  return `${Math.floor(whole / 3600)}\u00a0h ${Math.floor(whole / 60) % 60}\u00a0min`;
}

/**
 * A place in a clip, such as "1:07.5", or "2:01:07.5".
 * @param {number} seconds
 */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${head}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/**
 * The time if it is today, and otherwise the date.
 * @param {number} unixSeconds
 */
export function moment(unixSeconds) {
  const date = new Date(unixSeconds * 1000);
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE).format(date);
}

/**
 * "text_to_video" as "Text to video".
 * @param {string} name
 */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {unknown[]} parts Those that are absent are left out. */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * A number as people type it, with a point or a comma. NaN if it is none.
 * @param {string} text
 */
export const typedNumber = (text) => text.trim() ? Number(text.replace(",", ".")) : NaN;

/**
 * On one line, and cut between characters.
 * @param {string} text
 * @param {number} most
 */
export function shortened(text, most) {
  const characters = [...text.slice(0, 4 * most).replace(/\s+/g, " ").trim()];
  return characters.length > most ? `${characters.slice(0, most).join("")}…` : characters.join("");
}
