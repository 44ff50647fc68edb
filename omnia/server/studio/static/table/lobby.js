// Before a game: the choice of a part, the games that are kept, and a save to open.

import { api, request } from "../api.js";
import { dialog } from "../dialogs.js";
import { capital, counted, fill, h, href, matches } from "../dom.js";
import { ask, source } from "../source.js";

const MOST_OFFERED = 24;

export function gameTitle({ players, turn, ending, written_at: at }) {
  const when = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return `As ${players.join(" and ") || "the narrator"}, ${counted(turn, "turn")}${ending ? ", ended" : ""} · ${when}`;
}

export async function lobbyView(modelNotice) {
  const [{ games, folder }, parts] = await Promise.all([api("play/games"), ask("play/parts").catch((error) => ({ error }))]);
  const problem = h("p.problem", { role: "alert" });

  async function enter(make) {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    await make().then((id) => (location.hash = href("play", id)), (error) => fill(problem, capital(error.message)));
    element.ariaBusy = "false";
  }

  const part = (player, name, detail) => h("button.part", { onclick: () => enter(async () => (await ask("play/begin", { player })).game) }, h("b", name), h("span.muted", detail));

  function partsView(cast) {
    const list = h(".parts");
    const filter = h("input", { type: "search", placeholder: "Filter characters", "aria-label": "Filter characters", oninput: draw });
    function draw() {
      const found = cast.filter(({ id, label }) => matches(`${label} ${id}`, filter.value));
      const more = found.length - MOST_OFFERED;
      fill(list, found.slice(0, MOST_OFFERED).map(({ id, label }) => part(id, capital(label), `:${id}`)), more > 0 && h("p.muted", `Filter to see ${more} more.`));
    }
    draw();
    return [cast.length > MOST_OFFERED && filter, list];
  }

  function keptView(game) {
    const remove = async (close) => {
      await request(`v1/saves/${game.id}`, { method: "DELETE" });
      close(item.remove());
    };
    const ask = () => dialog("Delete this game?", h("p", `${gameTitle(game)}. It cannot be brought back.`), { Delete: remove });
    const item = h("li", h("a", { href: href("play", game.id) }, gameTitle(game)), h("button.quiet.danger", { onclick: ask }, "Delete"));
    return item;
  }

  const upload = async () => (await request(`v1/saves/opened-${Date.now()}/file`, { method: "PUT", body: file.files[0] })).id;
  const file = h("input", { type: "file", accept: ".omnia", onchange: () => file.files[0] && enter(upload) });
  const beginning = parts.error
    ? !source.info.save && [h("h2", "Nothing to begin yet"), h("p", capital(parts.error.message), " ", h("a", { href: "#build" }, "Go to Build"))]
    : [
        h("header", h("div", h("p.eyebrow", "New game"), h("h2", parts.title))),
        h("h3.eyebrow", "Play one character, and see only what reaches them"),
        parts.meant.length ? [partsView(parts.meant), parts.others.length > 0 && h("details", h("summary", "Someone else"), partsView(parts.others))] : partsView(parts.others),
        part(null, "Be the narrator", "See everything. Let models act each character, or write anyone's turn."),
        h("p.hint", modelNotice),
      ];
  const element = h(
    ".casting",
    problem,
    beginning,
    games.length > 0 && [h("h3.eyebrow", "Go on with a game"), h("ul.kept", games.map(keptView))],
    h(".field", h("label", { for: (file.id = "save-file") }, "Open a copy of a save"), file, h("p.hint", `Every game is kept, turn by turn, in ${folder}.`)),
  );
  return h(".lobby", element);
}
