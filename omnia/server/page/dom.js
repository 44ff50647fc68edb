// Making elements. A string only ever becomes a text node, so nothing from a world or a model is markup.

/** h("a.quiet", { href, onclick }, ...children). Null and false are left out, as attributes and as children. */
export function h(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  if (attributes?.constructor !== Object) [attributes, children] = [{}, [attributes, ...children]];
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return children.length ? fill(element, ...children) : element;
}

export function fill(element, ...children) {
  const made = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) made.append(child);
  element.replaceChildren(made);
  return element;
}

/** Fill, and leave the focus on the link or the keyed control that had it. */
export function refill(element, ...children) {
  const key = (each) => each.dataset.key ?? each.getAttribute("href");
  const hadFocus = element.contains(document.activeElement);
  const focused = hadFocus && key(document.activeElement);
  fill(element, ...children);
  const same = focused && [...element.querySelectorAll("a, [data-key]")].find((each) => key(each) === focused);
  if (hadFocus) (same || element).focus({ preventScroll: true });
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const matches = (text, filter) => text.toLowerCase().includes(filter.trim().toLowerCase());

/** A text, with what is in quotation marks set apart. */
export const spoken = (text) => capital(text).split(/(“[^”]*”)/).map((part, n) => (n % 2 ? h("span.speech", part) : part));
