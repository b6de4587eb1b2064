import { Signal } from "../ui/signal.js";

const current = () => location.hash.replace(/^#\/?/, "");

/** The address after "#/", such as "make/image". */
export const route = new Signal(current());

addEventListener("hashchange", () => current() !== route.value && route.set(current()));

/**
 * @param {string} path
 * @param {{replace?: boolean}} options
 */
export function go(path, { replace = false } = {}) {
  if (path === route.value) return;
  history[replace ? "replaceState" : "pushState"](null, "", `#/${path}`);
  route.set(path);
}
