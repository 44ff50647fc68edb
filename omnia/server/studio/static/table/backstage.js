// The narrator's tools: every turn, a box for anyone's, and the prompts. Nothing is fetched while they are hidden.

import { api, post } from "../api.js";
import { h } from "../dom.js";
import { coalesced } from "../play/coalesced.js";
import { composerView } from "./composer.js";
import { sidePanel } from "./side.js";
import { storyView } from "./story.js";

const LOOK_EVERY_MS = 1500;

export function backstageView(game, players) {
  // What the parts share. `scene` is the host's `view`.
  const table = { game, players, scene: null, turns: [], cast: [], isBusy: false, failure: null, call, move, stop };
  table.nameOf = (id) => table.cast.find((each) => each.id === id)?.label ?? id;
  table.showPrompts = (...asked) => side.showPrompts(...asked);
  const [story, composer, side] = [storyView(table), composerView(table), sidePanel(table)];
  const element = h(".backstage", h(".tale", story.element, composer.element), side.element);
  let [version, turnsLeft] = [null, 0];

  function call(op, fields) {
    return post(`v1/saves/${game}/${op}`, fields);
  }

  /** Another tab, or the player, may have played. */
  const look = coalesced(async () => {
    // In this order, `played` is never ahead of the turns that are shown.
    const scene = await call("view");
    const found = await api("play/transcript", { game, version });
    const isNew = found.turns || scene.played !== table.scene.played;
    Object.assign(table, { scene }, found.turns && { turns: found.turns, cast: found.cast });
    version = found.version;
    for (const part of isNew ? [story, side, composer] : [composer]) part.draw();
  });

  async function watch() {
    if (element.checkVisibility() && !document.hidden) await look().catch(() => {});
    if (element.isConnected) setTimeout(watch, LOOK_EVERY_MS);
  }

  /** Make a move, and then `more` turns of models. Gives whether the first was made. */
  async function move(op, fields = {}, more = 0) {
    if (table.isBusy) return false;
    [table.isBusy, table.failure, turnsLeft] = [true, null, more];
    composer.draw();
    let isMade = false;
    try {
      do {
        const { failures = [] } = await call(op, { after: table.scene.played, ...fields });
        isMade = true;
        if (failures.length) table.failure = { lead: "That turn was played, but an answer to it was not.", message: failures[0], code: "model" };
        await look();
      } while (turnsLeft-- > 0 && table.scene.next_actor && !table.failure);
    } catch ({ code, message }) {
      table.failure = { lead: code === "model" ? "That turn was not played." : "", message, code };
      await look().catch(() => {});
    }
    table.isBusy = false;
    composer.draw();
    return isMade;
  }

  function stop() {
    turnsLeft = 0;
    return call("stop");
  }

  function reveal(isOpen) {
    element.hidden = !isOpen;
    if (isOpen) look();
  }

  setTimeout(watch, LOOK_EVERY_MS);
  return { element, reveal };
}
