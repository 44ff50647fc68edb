// See: one tick slider over several views of the world, and a panel for proofs.

import { api } from "../api.js";
import { coalesced } from "../play/coalesced.js";
import { capital, counted, empty, fill, h, href, labelled } from "../dom.js";
import { ask, on, settled, source } from "../source.js";
import { gameTitle } from "../table/lobby.js";
import { offer } from "./drawing.js";
import { gridView } from "./grid.js";
import { mapView } from "./map.js";
import { mindView } from "./mind.js";
import { proofPanel } from "./proof.js";
import { queryView } from "./query.js";
import { rumourView } from "./rumour.js";
import { solveView } from "./solve.js";
import { thoughtsView } from "./thoughts.js";

const TITLES = { grid: "Who holds what", thoughts: "Thoughts", map: "Map", prompt: "Prompts", rumours: "Rumours", solve: "Solve", query: "Query" };
const MOST_MARKED = 40;

export function seeView() {
  // What the views share. `world` is the server's overview, and is replaced whenever the source changes.
  const scene = { world: null, tick: Infinity, nameOf: (id) => names.get(id) ?? id, goTo, explain: (...asked) => proof.open(...asked), forget: () => proof.close() };
  // The id of the game that is shown, or null for the story as it is written.
  scene.game = source.info.save;
  scene.ask = (route, fields) => ask(route, { game: scene.game, ...fields });
  scene.read = (request) => scene.ask("read", { request });
  const proof = proofPanel(scene);
  const views = {
    ...{ grid: gridView(scene), thoughts: thoughtsView(scene), map: mapView(scene), prompt: mindView(scene) },
    ...{ rumours: rumourView(scene), solve: solveView(scene), query: queryView(scene) },
  };
  const shown = h("select", { onchange: () => showGame(shown.value || null) });
  const tabs = Object.entries(TITLES).map(([name, title]) => h("a", { href: href("see", name) }, title));
  const slider = h("input", { type: "range", id: "tick", min: 0, step: 1, oninput: () => goTo(scene.world.ticks[slider.value]) });
  const [now, marks, caption, banner] = [h("b"), h(".marks", { "aria-hidden": "true" }), h("p.caption"), h("p.banner", { hidden: true })];
  const clock = h(".clock", h("label", { for: "tick" }, h("span.eyebrow", "Tick"), now), h(".track", slider, marks), caption);
  const body = h(".stage", clock, Object.values(views).map((view) => view.element));
  const failure = h("div");
  const element = h("section.see", h("header.subtabs", h("nav", { "aria-label": "Views" }, tabs), labelled("Showing", shown)), banner, failure, h(".split", body, proof.element));
  let [current, loaded, names] = ["grid", null, new Map()];

  function goTo(tick) {
    const { ticks, story } = scene.world;
    slider.value = ticks.findLastIndex((each) => each <= tick);
    scene.tick = ticks[slider.value];
    slider.ariaValueText = `tick ${scene.tick}`;
    fill(now, scene.tick);
    // So that a reload comes back to it.
    if (!element.hidden) history.replaceState(null, "", href("see", current, scene.tick, ...(scene.game ? [scene.game] : [])));
    const told = story.filter((each) => each.tick === scene.tick).map((each) => each.text);
    caption.title = told.join("\n");
    fill(caption, told.slice(0, 6).join(" ") || h("span.muted", scene.tick ? "No event or telling at this tick." : "How things stand at the start."));
    views[current].draw();
    proof.draw();
  }

  const load = coalesced(async () => {
    await settled();
    const revision = scene.game ?? source.revision;
    if (element.hidden) return;
    // A game may have been played on.
    if (revision !== loaded || scene.game) {
      element.ariaBusy = "true";
      try {
        setWorld(await scene.ask("overview"));
        loaded = revision;
      } catch (error) {
        scene.world = null;
        fill(failure, empty("Nothing to see yet", h("p", capital(error.message)), h("a.button.primary", { href: "#build" }, "Go to Build")));
      }
      element.ariaBusy = "false";
    }
    [failure.hidden, body.parentElement.hidden] = [Boolean(scene.world), !scene.world];
    warn();
    if (scene.world) goTo(scene.tick);
  });

  function setWorld(world) {
    scene.world = world;
    names = new Map(world.cast.map(({ id, label }) => [id, label]));
    slider.max = world.ticks.length - 1;
    fill(marks, world.ticks.length <= MOST_MARKED && world.ticks.map((tick) => h("span", tick)));
  }

  function warn() {
    const errors = source.validation?.errors;
    banner.hidden = !errors || !scene.world || Boolean(scene.game);
    fill(banner, `The source has ${counted(errors ?? 0, "error")}, so some of it may be left out here. `, h("a", { href: "#build" }, "See the findings"));
  }

  on("texts", load);
  on("findings", warn);
  body.parentElement.hidden = true;

  function showGame(id) {
    [scene.game, scene.tick] = [id, Infinity];
    proof.close();
    load();
  }

  async function offerGames() {
    const { games } = await api("play/games");
    offer(shown, [...(source.info.save ? [] : [["", "The story as written"]]), ...games.map((game) => [game.id, gameTitle(game)])]);
    shown.value = scene.game ?? "";
  }

  function show([name, tick, game]) {
    if (tick) [scene.tick, scene.game] = [/^\d+$/.test(tick) ? Number(tick) : Infinity, game ?? source.info.save];
    offerGames().catch(() => {});
    if (Object.hasOwn(views, name ?? "") && name !== current) {
      current = name;
      proof.close();
    }
    clock.hidden = current === "solve";
    Object.entries(views).forEach(([each, view], n) => {
      view.element.hidden = each !== current;
      tabs[n].ariaCurrent = each === current ? "page" : null;
    });
    load();
  }

  return { element, show };
}
