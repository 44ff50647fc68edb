// Play: the lobby, or a game. A player's is her own page, with the narrator's tools behind the scenes.

import { request } from "../api.js";
import { capital, empty, fill, h, href, labelled, select } from "../dom.js";
import { download } from "../saving.js";
import { ask, settled, source } from "../source.js";
import { backstageView } from "./backstage.js";
import { lobbyView } from "./lobby.js";

const LOBBY = "games";

export function playView() {
  const element = h("section.play");
  const { model, source: name } = source.info;
  const modelNotice = model ? `Characters are played by ${model}.` : "The mock plays, by rules of thumb. Start the studio with --provider or --local for a language model.";
  let [game, asked] = [null, null];

  function gameView(id, links) {
    const players = Object.keys(links);
    const backstage = backstageView(id, players);
    const seat = players.length > 0 && h("iframe.seat", { title: "The player's page", src: links[players[0]] });
    const own = seat && h("a.button.quiet", { href: seat.src, target: "_blank" }, "Her page alone");
    const sit = (event) => (own.href = seat.src = links[event.target.value]);
    const curtain = seat && h("button", { "aria-pressed": "false", onclick: () => reveal(backstage.element.hidden) }, "Behind the scenes");
    function reveal(isOpen) {
      if (curtain) curtain.ariaPressed = String(isOpen);
      backstage.reveal(isOpen);
    }
    async function keep() {
      const stem = name.split(/[\\/]/).findLast((part) => /\w/.test(part))?.replace(/\.\w+$/, "") ?? "game";
      download({ name: `${stem}.omnia`, text: await request(`v1/saves/${id}/file`) });
    }
    const bar = h(
      "header.bar",
      h("span.muted.model", { title: modelNotice }, `Kept, turn by turn. ${modelNotice}`),
      players.length > 1 && labelled("Seat", select({ onchange: sit }, players.map((each) => [each, each]))),
      curtain,
      own,
      h("a.button.quiet", { href: href("see", "grid", "last", id) }, "See this game"),
      h("button.quiet", { onclick: keep }, "Download save"),
      h("a.button.quiet", { href: href("play", LOBBY) }, "Other games"),
    );
    const stale = h("p.banner", "The source has changed since this game began. A new game will have the changes.");
    reveal(!seat);
    return { id, key: JSON.stringify(links), stale, element: h(".game", bar, stale, h(".split", seat, backstage.element)) };
  }

  async function show([id]) {
    const wanted = (asked = id ?? game?.id ?? source.info.save ?? LOBBY);
    history.replaceState(null, "", href("play", wanted));
    await settled();
    try {
      if (wanted === LOBBY) {
        const lobby = await lobbyView(modelNotice);
        if (asked === wanted) fill(element, lobby, (game = null));
        return;
      }
      const { links, is_stale: isStale } = await ask("play/join", { game: wanted });
      if (asked !== wanted) return;
      if (game?.id !== wanted || game.key !== JSON.stringify(links)) fill(element, (game = gameView(wanted, links)).element);
      game.stale.hidden = !isStale;
    } catch (error) {
      game = null;
      fill(element, empty("That game cannot be opened", h("p", capital(error.message)), h("a.button.primary", { href: href("play", LOBBY) }, "Other games")));
    }
  }

  return { element, show };
}
