// `omnia solve`: a walkthrough, or what each ending still lacks.

import { capital, counted, empty, fill, h, labelled } from "../dom.js";
import { drawing, offer } from "./drawing.js";
import { stepView } from "./proof.js";

export function solveView(scene) {
  const box = h(".scroll", { "aria-live": "polite" });
  const [player, ending, without] = [0, 1, 2].map(() => h("select", { onchange: () => fill(box) }));
  const options = (all) => all.map(({ id, label }) => [id, label]);
  const labelOf = (id) => scene.world.endings.find((each) => each.id === id)?.label ?? id;
  const walk = (moves) => h("ol", moves.map(({ text }) => h("li", capital(text))));
  let solvedFor = null;

  const solve = drawing(box, async () => {
    const { world } = scene;
    fill(box);
    const found = await scene.ask("solve", { player: player.value, ending: ending.value || null, without: without.value ? [without.value] : [] });
    if (world !== scene.world) return void solve();
    if (found.found) return h(".solution", h("h2", `${capital(labelOf(found.ending))}, in ${counted(found.moves.length, "move")}`), walk(found.moves));
    return h(
      ".solution",
      h("h2", found.exhaustive ? "There is no way by moves" : `No way was found among ${counted(found.states, "state")}`),
      found.nearest.length > 0 && [h("h3.eyebrow", "The furthest that she got"), walk(found.nearest)],
      found.lacked.map(({ ending: id, why }) => [h("h3.eyebrow", `What is missing for ${labelOf(id)}`), h("ul.steps", stepView(why))]),
    );
  });

  function draw() {
    const { world } = scene;
    if (world === solvedFor) return;
    offer(player, options(world.cast.toSorted((a, b) => world.players.includes(b.id) - world.players.includes(a.id))));
    offer(ending, [["", "Any that is not lost"], ...options(world.endings)]);
    offer(without, [["", "Nothing"], ...options(world.things)]);
    if (box.ariaBusy !== "true") fill(box, world.endings.length ? h("p.muted", scene.game ? "This searches on from where the game was left." : "This plays moves from where the game opens, with no model.") : empty("No endings yet", h("p", "Add one under Build.")));
    solvedFor = world;
  }

  const toolbar = h(".toolbar", labelled("Player", player), labelled("Ending", ending), labelled("Without", without), h("button.primary", { onclick: () => solve() }, "Solve"));
  return { element: h(".view.solve", toolbar, box), draw };
}
