// After a name has changed: the texts that still have the old one.

import { h } from "../dom.js";
import { ask } from "../source.js";
import { apply, placesView } from "./adding.js";
import { ENTITIES } from "./inputs.js";

const NAMES = ["label", "is-called"];
// By id, the names that each had when its form was first opened.
const former = new Map();

export async function leftoversView(thing) {
  if (!ENTITIES.includes(thing.kind)) return null;
  const now = NAMES.map((name) => thing.values[name]?.[0]);
  if (!former.has(thing.id)) former.set(thing.id, now);
  const pairs = new Map(former.get(thing.id).map((old, n) => [old, now[n]]).filter(([old, fresh]) => old && fresh && old !== fresh));
  const found = await Promise.all([...pairs].map(async ([old, fresh]) => (await ask("leftovers", { old, new: fresh })).leftovers));
  return found.flat().map(({ old, new: fresh, places }) =>
    h(
      "section.aside-box.warning",
      h("p", `“${old}” is still written in:`),
      placesView(places),
      h("button", { "data-key": `respell ${old}`, onclick: () => apply("respell", { old, new: fresh }) }, `Replace it with “${fresh}”`),
    ),
  );
}
