// Her goals, and the room: its people, things and ways out, each with her moves.

import { capital, fill, h, matches, refill } from "./dom.js";

// A tap plays these at once. A long wait or a world's own verb may end the story, so it takes two.
const AT_ONCE = ["go", "open", "close", "unlock", "lock", "search", "take", "drop", "read"];
const WITH_SOMEONE = ["ask", "tell", "show", "give"];
const MOST_UNFILTERED = 8;

/** Whom or what a move is for. She is sent no ids, so that is read from its words. */
function ownerOf({ verb, text }, { present, things, carried }) {
  const words = text.replace(/ \(\d+\)$/, "");
  const fits = (name) => (verb === "ask" || verb === "tell" ? words.startsWith(`${verb} ${name} `) : words.endsWith(` ${name}`));
  const names = verb === "go" ? [] : WITH_SOMEONE.includes(verb) ? present : [...present, ...things, ...carried];
  return names.filter(fits).sort((a, b) => b.length - a.length)[0] ?? null;
}

export function roomView(sitting) {
  const element = h(".room", { tabindex: -1 });
  const play = ({ handle }) => sitting.act("move", { handle });
  const button = (label, text, onclick) => h("button", { "aria-label": label, "data-key": label, onclick }, text);
  const moveButton = (move, text = move.text) => button(move.text, capital(text), () => (AT_ONCE.includes(move.verb) || move.text === "wait" ? play(move) : choose("Are you sure?", [move])));

  function choose(title, moves) {
    const list = h(".choices");
    const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the moves", oninput: draw });
    const lead = title.replace(/…$/, "").toLowerCase();
    const shortened = ({ text }) => capital(text.toLowerCase().startsWith(lead) ? text.slice(lead.length).trim() : text);
    const close = h("button.quiet.icon", { "aria-label": "Cancel", onclick: () => sheet.close() }, "×");
    const sheet = h("dialog.sheet", { "aria-label": title, onclose: () => sheet.remove() }, h("header", h("h2", title), close), moves.length > MOST_UNFILTERED && filter, list);
    function draw() {
      const take = (move) => () => play(move, sheet.close());
      fill(list, moves.filter((move) => matches(shortened(move), filter.value)).map((move) => button(move.text, shortened(move), take(move))));
    }
    draw();
    document.body.append(sheet);
    sheet.showModal();
  }

  function rowView(name, moves = []) {
    const talk = WITH_SOMEONE.map((verb) => {
      const some = moves.filter((move) => move.verb === verb);
      const title = { ask: `Ask ${name} about…`, tell: `Tell ${name} that…` }[verb] ?? `${capital(verb)}…`;
      return some.length > 0 && button(`${verb} ${name}…`, `${capital(verb)}…`, () => choose(title, some));
    });
    const deeds = moves.filter((move) => !WITH_SOMEONE.includes(move.verb)).map((move) => moveButton(move, move.text.replace(` ${name}`, "")));
    return h("li", h("span.name", capital(name)), h(".moves", talk, deeds));
  }

  function draw() {
    const { view, goals, ending } = sitting.scene;
    const owned = Map.groupBy(sitting.moves, (move) => ownerOf(move, view));
    const portals = view.exits.map((exit) => `${exit.replace(" (closed)", "")},`);
    const isOfAWay = ({ verb, text }) => verb === "go" || portals.some((portal) => portal.startsWith(`${text.slice(verb.length + 1)},`));
    const loose = Map.groupBy(owned.get(null) ?? [], (move) => (isOfAWay(move) ? "ways" : "else"));
    const section = (title, ...body) => h("section", h("h2.eyebrow", title), body);
    const named = (title, names) => names.length > 0 && section(title, h("ul.rows", [...new Set(names)].map((name) => rowView(name, owned.get(name)))));
    const buttons = (key) => h(".moves", loose.get(key)?.map((move) => moveButton(move)));
    const hasMoved = element.dataset.place !== String(view.place);
    element.dataset.place = view.place;
    refill(
      element,
      goals.length > 0 && !ending && section(goals.length > 1 ? "Your goals" : "Your goal", h("ul.goals", goals.map((goal) => h("li", capital(goal))))),
      named("With you", view.present),
      named("Things here", view.things),
      (view.exits.length > 0 || loose.has("ways")) && section("Ways out", h("p.hint", capital(view.exits.join("; "))), buttons("ways")),
      named("You carry", view.carried),
      loose.has("else") && section("Or else", buttons("else")),
    );
    // Her goals are first in view only until she has played.
    if (hasMoved && sitting.scene.played > 0) element.scrollTop = element.querySelector(".goals")?.parentElement.offsetHeight ?? 0;
  }

  return { element, draw };
}
