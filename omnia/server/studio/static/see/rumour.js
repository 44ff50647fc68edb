// How one claim spread, with its rivals.

import { empty, h, labelled } from "../dom.js";
import { drawing, offer } from "./drawing.js";
import { pathsView } from "./paths.js";

export function rumourView(scene) {
  const topic = h("select", { onchange: () => draw() });
  const box = h(".scroll");
  const draw = drawing(box, async () => {
    offer(topic, scene.world.topics.map(({ claim, text }) => [JSON.stringify(claim), text]));
    if (!topic.value) return empty("No claims yet", h("p", "Add a Fact under Build."));
    const { paths } = await scene.ask("paths", { claim: JSON.parse(topic.value), tick: scene.tick });
    return paths.length ? pathsView(paths, scene) : empty("Nobody has come by it", h("p", "Try a later tick."));
  });
  return { element: h(".view.rumours", h(".toolbar", labelled("Claim", topic)), box), draw };
}
