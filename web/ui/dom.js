// The only way that the studio makes markup. Strings become text nodes, so nothing that a user typed is ever parsed.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes A function is a listener, under a name such as `onclick`. False or null is absent.
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * Replaces an element's children, leaving out the absent ones.
 * @template {Element} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(setAttributes(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * Leaves the same text alone, which keeps a selection in it and keeps a live region quiet.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Sets custom properties, since the page's policy forbids a style attribute.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Record<string, string | number>} variables
 */
export function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, String(value));
  return element;
}

/**
 * A function that passes a state on only if it differs from the last.
 * @template T
 * @param {(state: T) => void} show
 * @returns {(state: T) => void}
 */
export function onlyChanges(show) {
  let shown = "";
  return (state) => {
    const key = JSON.stringify([state]);
    if (key === shown) return;
    shown = key;
    show(state);
  };
}

/**
 * A function that fills `element` anew only when what it shows has changed, so that focus and selection last.
 * @template T
 * @param {Element} element
 * @param {(state: T) => Child[]} render
 */
export function renderer(element, render) {
  return onlyChanges((/** @type {T} */ state) => {
    const hadFocus = element.contains(document.activeElement);
    fill(element, ...render(state));
    if (hadFocus && !element.contains(document.activeElement)) element.querySelector("button")?.focus();
  });
}

let ids = 0;
export const uniqueId = () => `id-${++ids}`;
