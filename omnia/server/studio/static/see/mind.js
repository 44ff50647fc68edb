// A character's exact prompt, beside everything that she holds.

import { counted, h, labelled } from "../dom.js";
import { drawing, offer } from "./drawing.js";

const MOST_LISTED = 300;

export function mindView(scene) {
  const who = h("select", { onchange: () => draw(scene.forget()) });
  const shown = h("select", { onchange: () => draw() });
  const listener = h("select", { onchange: () => draw() });
  const topic = h("input", { placeholder: "Anything", oninput: () => draw() });
  const budget = h("input.short", { type: "number", min: 0, step: 1, placeholder: "Default", oninput: () => draw() });
  const box = h(".columns");

  const draw = drawing(box, async () => {
    const { cast } = scene.world;
    offer(who, [...cast.map(({ id, label }) => [id, label]), ["", "The narrator"]]);
    offer(listener, [["null", "Ignored"], ["[]", "All shut"], ...cast.map(({ id, label }) => [JSON.stringify([id]), `With ${label} listening`])]);
    const [holder, tick] = [who.value || null, scene.tick];
    const listeners = holder && JSON.parse(listener.value);
    offer(shown, [["", "Nothing"], ...scene.world.things.map(({ id, label }) => [id, label])]);
    [listener.disabled, shown.disabled] = [!holder, !listeners?.length];
    const request = { holder, tick, listeners, text: topic.value || null, budget: budget.value === "" ? null : Number(budget.value) };
    const [prompt, held] = await Promise.all([
      scene.ask("prompt", { request, shown: shown.value && !shown.disabled ? [shown.value] : [] }),
      holder && scene.read({ op: "holdings", holder, tick }),
    ]);
    const size = `${counted(prompt.items.length, "record")}, ${counted(prompt.text.length, "character")}`;
    const heading = h("header", h("h2.eyebrow", "The prompt, exactly"), h("span.muted", size));
    return [h("section", heading, h("pre.prompt", { tabindex: 0 }, prompt.text)), held && holdingsView(holder, held.items)];
  });

  function holdingsView(holder, items) {
    const button = ({ record, claim, text, tick, via, status }, n) => {
      const explain = ({ currentTarget }) => scene.explain({ holder, title: text, ...(claim ? { claim } : { record }) }, currentTarget);
      const standing = status !== "current" && h(`span.twist.${status}`, status);
      return h("button.entry", { onclick: explain, "data-key": n }, h("span.story", text), h("span.muted", `tick ${tick} · ${via}`, standing));
    };
    const count = items.length > MOST_LISTED ? `the newest ${MOST_LISTED} of ${items.length}` : "in true names";
    return h("section.held", h("header", h("h2.eyebrow", "What is held"), h("span.muted", count)), h(".scroll", items.slice(-MOST_LISTED).map(button)));
  }

  return { element: h(".view.mind", h(".toolbar", labelled("Character", who), labelled("Guards", listener), labelled("Who shows", shown), labelled("Talking about", topic), labelled("Budget", budget)), box), draw };
}
