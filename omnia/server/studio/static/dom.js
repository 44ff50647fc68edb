// Making the studio's elements.

import { h } from "./play/dom.js";

export { capital, fill, h, matches, refill, spoken } from "./play/dom.js";

/** Options are [value, text] pairs, or { label, options } for a group. */
export function select(attributes, options, value) {
  const made = (each) =>
    Array.isArray(each) ? new Option(each[1], each[0]) : h("optgroup", { label: each.label }, each.options.map(made));
  const element = h("select", attributes, options.map(made));
  if (value != null) element.value = value;
  return element;
}

/** Make the links in a list one stop for Tab, with the arrow keys between them. Call the result after each fill. */
export function roving(list) {
  const links = () => [...list.querySelectorAll("a")];
  const restOn = (chosen) => links().forEach((link) => (link.tabIndex = link === chosen ? 0 : -1));
  list.addEventListener("keydown", (event) => {
    const all = links();
    const at = all.indexOf(document.activeElement);
    const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    restOn(next);
    next.focus();
  });
  return () => restOn(list.querySelector("a:focus") ?? list.querySelector("[aria-current]") ?? links()[0]);
}

export const labelled = (text, control) => h("label.inline", h("span", text), control);
export const empty = (title, ...rest) => h(".empty", h("h2", title), rest);
export const counted = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
export const href = (...parts) => `#${parts.map(encodeURIComponent).join("/")}`;
export const lineHref = (file, line) => href("build", "text", file, line);
