// The map at the tick, or as an event of that tick carried over it.

import { h, labelled } from "../dom.js";
import { drawing, offer } from "./drawing.js";
import { pictureView } from "./picture.js";

export function mapView(scene) {
  const placed = () => scene.world.story.filter((each) => each.has_place);
  const picker = h("select", { onchange: () => scene.goTo(placed().find(({ id }) => id === picker.value)?.tick ?? scene.tick) });
  const [picture, reached] = [pictureView(), h(".reach")];
  let [drawnAt, drawnEvent] = [null, null];

  const draw = drawing(reached, async () => {
    const { tick } = scene;
    offer(picker, [["", "None: who is where"], ...placed().map(({ id, tick, text }) => [id, `Tick ${tick}: ${text}`])]);
    const here = placed().filter((each) => each.tick === tick);
    const event = here.find(({ id }) => id === picker.value) ?? (drawnAt === tick ? undefined : here[0]);
    if (event?.id !== drawnEvent) scene.forget();
    [picker.value, drawnAt, drawnEvent] = [event?.id ?? "", tick, event?.id];
    const [map, reach] = await Promise.all([scene.ask("map", { tick, event: event?.id }), event && scene.read({ op: "perceivers", event: event.id })]);
    picture.show(map);
    return reach && perceiversView(event, reach.perceivers);
  });

  function perceiversView(event, perceivers) {
    const heard = event.is_spoken ? { clear: "heard", faint: "heard faintly" } : { clear: "in earshot", faint: "barely in earshot" };
    const senses = ({ sight, sound }) => [{ clear: "saw", faint: "saw faintly" }[sight], heard[sound]].filter(Boolean);
    const button = (each) => {
      const explain = ({ currentTarget }) => scene.explain({ holder: each.agent, record: event.id, title: event.text }, currentTarget);
      return h("button.entry", { onclick: explain, "data-key": each.agent }, h("b", scene.nameOf(each.agent)), h("span.muted", senses(each).join(", ")));
    };
    return [h("h2.eyebrow", "Who it reached"), perceivers.length ? perceivers.map(button) : h("p.muted", "Nobody.")];
  }

  return { element: h(".view.map", h(".toolbar", labelled("Event", picker), picture.controls), h(".atlas", picture.element, reached)), draw };
}
