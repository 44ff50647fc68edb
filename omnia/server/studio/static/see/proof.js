// The panel that says why: a proof down to source lines and, for a claim that she holds, its path.

import { h, lineHref } from "../dom.js";
import { source } from "../source.js";
import { chip, drawing, VERDICTS } from "./drawing.js";
import { pathsView } from "./paths.js";

export function proofPanel(scene) {
  const body = h(".body", { "aria-live": "polite" });
  const closer = h("button.quiet.icon", { "aria-label": "Close the proof", onclick: close }, "×");
  const element = h("aside.proof", { hidden: true, "aria-label": "Proof" }, closer, body);
  let [question, opener] = [null, null];

  const redraw = drawing(body, async () => {
    if (!question) return null;
    const { title, about, ...fields } = question;
    const { tick } = scene;
    const [why, trail] = await Promise.all([
      scene.read({ op: "why", tick, ...fields }),
      fields.holder && fields.claim ? scene.ask("paths", { tick, holder: fields.holder, claim: fields.claim }) : { paths: [] },
    ]);
    const who = fields.holder ? scene.nameOf(fields.holder) : (about ?? (fields.goal ? "Query" : "Canon"));
    const verdict = fields.claim && fields.holder ? why.verdict : null;
    return [
      h("p.eyebrow", `${who} · tick ${tick}`),
      h("h2", title),
      verdict && h("p.outcome", chip(verdict), `${who} ${VERDICTS[verdict][1]}.`),
      h("h3.eyebrow", "Proof"),
      h("ul.steps", stepView(why.proof)),
      trail.paths.length > 0 && [h("h3.eyebrow", "How it came"), pathsView(trail.paths, scene)],
    ];
  });

  /** Ask the fields of `why`, under a `title`. What it came `from` is an element, or has `mark` and `focus`. */
  function open(asked, from) {
    opener?.mark(false);
    question = asked;
    opener = from.mark ? from : { mark: (isOn) => from.classList.toggle("chosen", isOn), focus: () => from.focus() };
    opener.mark(true);
    element.hidden = false;
    redraw();
  }

  function close() {
    opener?.mark(false);
    if (element.contains(document.activeElement)) opener.focus();
    question = opener = null;
    element.hidden = true;
  }

  addEventListener("keydown", (event) => event.key === "Escape" && element.checkVisibility() && close());
  return { element, open, close, draw: () => question && redraw() };
}

export function stepView({ text, holds, rule, source: written, children }) {
  const mark = h("span.sign", { role: "img", "aria-label": holds ? "holds" : "fails" }, holds ? "✓" : "✕");
  const places = [written, rule].filter(Boolean).map(placeView);
  return h(holds ? "li.holds" : "li.fails", mark, h("div", h("p", text), places.length > 0 && h("p.places", places), children.length > 0 && h("ul.steps", children.map(stepView))));
}

function placeView(place) {
  const [, file, line] = place.match(/^(.*):(\d+)$/s) ?? [];
  return source.files.has(file) ? h("a", { href: lineHref(file, line) }, place) : h("span", place);
}
