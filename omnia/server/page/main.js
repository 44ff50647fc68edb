// The player's page: her story, the room, her notebook and the box for her words.

import { composerView } from "./composer.js";
import { capital, fill, h } from "./dom.js";
import { notebookView } from "./notebook.js";
import { roomView } from "./room.js";
import { Sitting } from "./sitting.js";
import { storyView } from "./story.js";

const main = document.getElementById("main");
const address = new URLSearchParams(location.hash.slice(1));
const shut = (...words) => fill(main, h(".shut", h("h1", "This link opens no game"), words));
const ASK_AGAIN = h("p", "It may have been cut short, or replaced. Ask whoever sent it for a new one.");

addEventListener("hashchange", () => location.reload());

if (/\w/.test(address.get("save") ?? "") && /^\w+$/.test(address.get("token") ?? "")) open(new Sitting(address.get("save"), address.get("token")));
else shut(ASK_AGAIN);

function open(sitting) {
  const [story, composer] = [storyView(sitting), composerView(sitting)];
  const panes = { Here: roomView(sitting), Notebook: notebookView(sitting) };
  const tabs = Object.keys(panes).map((name) => h("button", { onclick: () => turnTo(name) }, name));
  const panel = h("aside.panel", { "aria-label": "The room and your notebook" }, h("nav", tabs), Object.values(panes).map((pane) => pane.element));
  const [place, when] = [h("h1"), h("p.muted")];
  const game = h(".game", h("header.where", place, when), story.element, panel, composer.element);

  function turnTo(wanted) {
    panel.dataset.pane = wanted;
    Object.entries(panes).forEach(([name, pane], n) => {
      pane.element.hidden = name !== wanted;
      tabs[n].ariaPressed = String(name === wanted);
    });
    if (sitting.scene) panes[wanted].draw();
  }

  sitting.on("scene", () => {
    const { view } = sitting.scene;
    if (!game.isConnected) fill(main, game);
    fill(place, capital(view.place ?? "somewhere"));
    fill(when, [`You are ${view.name}`, view.when].filter(Boolean).join(" · "));
    document.title = capital(view.name);
    panes[panel.dataset.pane].draw();
  });
  sitting.on("state", () => {
    game.classList.toggle("busy", sitting.isBusy);
    const words = sitting.isLineUp ? "" : "The line has dropped. Trying again… Your words are kept.";
    if (document.getElementById("line").textContent !== words) fill(document.getElementById("line"), words);
  });
  turnTo("Here");
  sitting.follow().catch(() => {
    const draft = composer.draft();
    fill(document.getElementById("line"));
    shut(ASK_AGAIN, draft && [h("p", "You had typed:"), h("p.typed", draft)]);
  });
}
