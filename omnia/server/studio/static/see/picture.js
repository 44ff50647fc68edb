// A picture that pans and zooms. It opens no smaller than can be read.

import { fill, h } from "../dom.js";
import { offer } from "./drawing.js";

const [LEAST, READABLE, MOST, STEP] = [0.1, 0.95, 3, 1.25];

function svgOf({ tag, attributes, children }) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, Array.isArray(children) ? children.map(svgOf) : children);
}

export function pictureView() {
  const element = h(".picture", { tabindex: 0, role: "group", "aria-label": "Map. Arrows pan, and + and - zoom.", onkeydown: onKey, onpointermove: drag });
  const rooms = h("select", { "aria-label": "Find a place", onchange: () => centre(boxes()[rooms.value], zoomTo(Math.max(scale, READABLE))) });
  const button = (text, label, onclick) => h("button", { "aria-label": label, onclick }, text);
  const controls = h(".zoom", rooms, button("−", "Zoom out", () => zoomTo(scale / STEP)), button("+", "Zoom in", () => zoomTo(scale * STEP)), button("Fit", null, () => zoomTo(fitting())));
  let [svg, scale] = [null, null];

  const size = () => svg.viewBox.baseVal;
  const fitting = () => Math.min(1.2, (element.clientWidth - 2) / size().width, (element.clientHeight - 2) / size().height);
  const boxes = () => [...svg.querySelectorAll("rect[stroke-width]")];
  const centre = (box) => box?.scrollIntoView({ block: "center", inline: "center" });

  /** The point (x, y) of the frame, by default its middle, stays where it is. */
  function zoomTo(wanted, x = element.clientWidth / 2, y = element.clientHeight / 2) {
    const [frame, before] = [element.getBoundingClientRect(), svg.getBoundingClientRect()];
    const [across, down] = [(frame.x + x - before.x) / before.width, (frame.y + y - before.y) / before.height];
    scale = Math.min(MOST, Math.max(LEAST, wanted));
    svg.setAttribute("width", size().width * scale);
    svg.setAttribute("height", size().height * scale);
    element.scrollTo(across * size().width * scale - x, down * size().height * scale - y);
  }

  function onKey(event) {
    const factor = { "+": STEP, "=": STEP, "-": 1 / STEP }[event.key];
    if (factor && !event.ctrlKey && !event.metaKey) zoomTo(scale * factor);
  }

  function drag(event) {
    if (event.buttons === 1 && event.pointerType === "mouse") element.scrollBy(-event.movementX, -event.movementY);
  }

  // A pinch on a trackpad comes as this.
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const frame = element.getBoundingClientRect();
    zoomTo(scale * STEP ** -Math.sign(event.deltaY), event.clientX - frame.x, event.clientY - frame.y);
  });

  function show(tree) {
    const [{ scrollLeft, scrollTop }, isFirst] = [element, !svg];
    fill(element, (svg = svgOf(tree)));
    zoomTo(scale ?? Math.max(fitting(), READABLE));
    const names = boxes().map((box, n) => [String(n), box.textContent.replace(/ \([^()]*\)$/, "")]);
    offer(rooms, [["", "Find a place"], ...names.sort((a, b) => a[1].localeCompare(b[1], "en", { numeric: true }))]);
    const origin = svg.querySelector('rect[stroke-width="2.5"]');
    if (origin) centre(origin);
    else if (!isFirst) element.scrollTo(scrollLeft, scrollTop);
  }

  return { element, controls, show };
}
