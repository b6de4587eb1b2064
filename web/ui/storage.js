// What this browser remembers. Storage may be forbidden or full, and the studio then works without it.

/**
 * @param {string} name
 * @returns {any} Null if there is none.
 */
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`kinevox.${name}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {boolean} Whether it was stored.
 */
export function remember(name, value) {
  try {
    localStorage.setItem(`kinevox.${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
