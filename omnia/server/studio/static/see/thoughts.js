// What each has concluded, doubts and trusts. Each opens its proof.

import { termOf } from "../build/wording.js";
import { empty, h } from "../dom.js";
import { drawing } from "./drawing.js";

export function thoughtsView(scene) {
  const box = h(".scroll.minds");

  function thoughtView(holder, { kind, claim, text, speaker, called }) {
    const lead = { concludes: "concludes", doubts: `doubts the word of ${called}`, trusts: "trusts" }[kind];
    const question = claim ? { holder, claim } : { goal: `o:trusts(${termOf(holder)}, ${termOf(speaker)})`, about: scene.nameOf(holder) };
    const explain = ({ currentTarget }) => scene.explain({ ...question, title: text ?? `Trusts ${called}` }, currentTarget);
    return h("button.entry", { onclick: explain, "data-key": JSON.stringify([holder, kind, claim, speaker]) }, h("span.muted", lead), h("span.story", text ?? called));
  }

  const draw = drawing(box, async () => {
    const { minds } = await scene.ask("thoughts", { tick: scene.tick });
    if (!minds.length) return empty("Nobody has concluded or doubted anything", h("p", "Try another tick or a played game, or add a rule of mind under Build."));
    return minds.map(({ holder, items }) => h("section", h("h2", scene.nameOf(holder)), items.map((item) => thoughtView(holder, item))));
  });
  return { element: h(".view.thoughts", box), draw };
}
