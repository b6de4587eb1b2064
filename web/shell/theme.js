import { recall, remember } from "../ui/storage.js";

/** @returns {string} "system", "light" or "dark". */
export const savedTheme = () => recall("theme") ?? "system";

export function applyTheme(theme = savedTheme()) {
  document.documentElement.dataset.theme = theme;
}

/** @param {string} theme */
export function chooseTheme(theme) {
  remember("theme", theme);
  applyTheme(theme);
}
