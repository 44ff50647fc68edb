// The turns so far: as the narrator reads them.

import { capital, fill, h, spoken } from "../dom.js";
import { promptsButton } from "./side.js";

export function storyView(table) {
  const list = h("ol", { role: "log", "aria-label": "The story" });
  const opening = h("p.opening");
  const element = h(".pages", { tabindex: 0, role: "group", "aria-label": "The story so far" }, opening, list);
  let drawn = [];

  function turnView({ number, actor, tick, prose, by_model: byModel, beats, lines, notes }) {
    const beatView = ({ kind, text, success }) => h(`p.beat.${kind}`, spoken(text), !success && h("span.twist", "failed"));
    const cutView = ({ text, claims }) => h("p.aside", h("span.twist.lie", "cut"), h("s", text), h("code", claims.map(({ claim, verdict }) => `(${claim.flat(Infinity).join(" ")}) ${verdict}`).join("; ")));
    const about = `turn ${number} · tick ${tick}${byModel ? "" : " · by hand"}`;
    return h(
      "li.turn",
      h("header", h("b", capital(table.nameOf(actor))), h("span.muted", about), promptsButton(table, number, `turn ${number}`)),
      beats.length ? beats.map(beatView) : h("p.aside", `Nothing came of: ${prose}`),
      lines.filter((line) => !line.kept).map(cutView),
      notes.map((note) => h("p.aside", capital(note))),
    );
  }

  /** Turns that stand are left alone, so that a screen reader reads only the new ones. */
  function draw() {
    const all = table.turns;
    const keys = all.map((each) => JSON.stringify(each));
    const changed = drawn.findIndex((key, n) => key !== keys[n]);
    const kept = changed < 0 ? drawn.length : changed;
    while (list.children.length > kept) list.lastChild.remove();
    for (const each of all.slice(kept)) list.append(turnView(each));
    opening.hidden = all.length > 0;
    fill(opening, "Nothing has been played yet. Let a model take the first turn, or write it.");
    if (kept < all.length) element.scrollTop = element.scrollHeight;
    drawn = keys;
  }

  return { element, draw };
}
