// Beside the story: what a character has to go on, or the prompts of one turn.

import { api } from "../api.js";
import { capital, counted, fill, h, labelled } from "../dom.js";
import { drawing, offer } from "../see/drawing.js";

export function promptsButton(table, number, title) {
  const show = ({ currentTarget }) => table.showPrompts(number, title, currentTarget);
  return h("button.quiet.small", { onclick: show, "aria-label": `Prompts of ${title}` }, "Prompts");
}

export function sidePanel(table) {
  const who = h("select", { onchange: () => redraw() });
  const chooser = labelled("Through the eyes of", who);
  const closer = h("button.quiet.icon", { "aria-label": "Close the prompts", onclick: close }, "×");
  const body = h(".body");
  const element = h("aside.side", { "aria-label": "Views and prompts", onkeydown: (event) => event.key === "Escape" && close() }, closer, chooser, body);
  let [asked, drawnFor] = [null, null];

  const exact = (text, label) => h("pre.prompt", { tabindex: 0, role: "group", "aria-label": label }, text);

  const redraw = drawing(body, async () => {
    [closer.hidden, chooser.hidden] = [!asked, Boolean(asked)];
    element.classList.toggle("wide", Boolean(asked));
    return asked ? promptsView(asked) : outlookView();
  });

  async function outlookView() {
    const { view } = await table.call("view", { holder: who.value });
    const lists = { "Also here": view.present, Things: view.things, Carried: view.carried, "Ways out": view.exits };
    const listView = ([title, items]) => items.length > 0 && [h("h3.eyebrow", title), h("ul.tags", items.map((item) => h("li", item)))];
    return [
      h("h2", capital(view.name)),
      h("p.muted", capital([view.place, view.when].filter(Boolean).join(", "))),
      Object.entries(lists).map(listView),
      h("h3.eyebrow", "The whole view"),
      exact(view.text, "The whole view"),
    ];
  }

  async function promptsView({ number, title }) {
    const { calls } = await api("play/prompts", { game: table.game, turn: number });
    const callView = ({ role, holder, prompt, reply, model, error, input_tokens: read, output_tokens: written }, n) => {
      const whose = holder ? `for ${table.nameOf(holder)}` : "for no character";
      const about = [whose, model, read + written > 0 && counted(read + written, "token")].filter(Boolean).join(" · ");
      const summary = h("summary", h("b", capital(role)), " ", h("span.muted", about), error && h("span.twist.lie", "failed"));
      return h("details.call", { open: n === 0 }, summary, exact(prompt, "Prompt"), h("h3.eyebrow", "Reply"), exact(reply, "Reply"), error && h("p.problem", capital(error)));
    };
    return [h("h2", `Prompts of ${title}`), calls.length ? calls.map(callView) : h("p.muted", "No model was asked.")];
  }

  function showPrompts(number, title, opener) {
    asked?.opener.classList.remove("chosen");
    asked = { number, title, opener };
    opener.classList.add("chosen");
    redraw().then(() => closer.focus());
  }

  function close() {
    asked?.opener.classList.remove("chosen");
    asked?.opener.focus();
    asked = null;
    redraw();
  }

  function draw() {
    if (!asked?.opener.isConnected) asked = null;
    offer(who, table.cast.map(({ id, label }) => [id, label]));
    if (table.game !== drawnFor) who.value = table.scene.next_actor ?? table.cast[0].id;
    drawnFor = table.game;
    redraw();
  }

  return { element, draw, showPrompts };
}
