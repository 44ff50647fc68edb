// Who holds which claim. A page's verdicts at every tick come at once, so the slider needs no request.

import { coalesced } from "../play/coalesced.js";
import { empty, fill, h, matches } from "../dom.js";
import { source } from "../source.js";
import { cellsView } from "./cells.js";
import { chip, VERDICTS } from "./drawing.js";

export function gridView(scene) {
  const search = (text, oninput) => h("input", { type: "search", placeholder: text, "aria-label": text, oninput });
  const claimFilter = search("Filter claims", () => turnTo(0));
  const castFilter = search("Filter characters", () => draw());
  const range = h("span.muted");
  const turner = (text, label, step) => h("button.icon", { "aria-label": label, onclick: () => turnTo(page + step) }, text);
  const [back, on] = [turner("‹", "Earlier claims", -1), turner("›", "Later claims", 1)];
  const pager = h(".pager", { hidden: true }, range, back, on);
  const cells = cellsView(scene);
  const frame = cells.element;
  const legend = h("ul.legend", Object.entries(VERDICTS).map(([verdict, [, meaning]]) => h("li", { title: meaning }, chip(verdict))));
  const element = h(".view.grid", h(".toolbar", claimFilter, castFilter, pager), frame, legend);
  let [page, fetched, laidOutFor] = [0, {}, null];

  function turnTo(wanted) {
    page = wanted;
    scene.forget();
    draw();
  }

  const draw = coalesced(async () => {
    const { world } = scene;
    const size = source.info.page;
    const found = [...world.topics.keys()].filter((n) => matches(world.topics[n].text, claimFilter.value));
    page = Math.max(0, Math.min(page, Math.ceil(found.length / size) - 1));
    const topics = found.slice(page * size, (page + 1) * size);
    fill(range, `${page * size + 1}–${page * size + topics.length} of ${found.length} claims`);
    [pager.hidden, back.disabled, on.disabled] = [found.length <= size, page === 0, (page + 1) * size >= found.length];
    if (fetched.world !== world || fetched.key !== String(topics)) {
      frame.ariaBusy = "true";
      fetched = { world, key: String(topics), ...(await scene.ask("courses", { topics })) };
      frame.ariaBusy = "false";
      laidOutFor = null;
    }
    if (laidOutFor === castFilter.value) return cells.paint();
    laidOutFor = castFilter.value;
    const minds = [{ id: null, label: "Canon" }, ...world.cast].map((who, n) => ({ ...who, n }));
    cells.show(
      topics.map((n, at) => ({ ...world.topics[n], courses: fetched.courses[at] })),
      minds.filter(({ id, label }) => id === null || matches(`${label} ${id}`, castFilter.value)),
    );
    if (!topics.length) fill(frame, world.topics.length ? empty("No claim matches") : empty("No claims yet", h("p", "Add a Fact under Build.")));
  });

  return { element, draw };
}
