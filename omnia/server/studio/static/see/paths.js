// Paths of a rumour, joined into trees that run from each origin outwards.

import { thingOf } from "../build/things.js";
import { h } from "../dom.js";

const WAYS = {
  authored: "holds it", inferred: "inferred it", evidence: "had it from evidence", witnessed: "witnessed it", seen: "saw it",
  heard: "heard it", told: "was told", said: "said it", granted: "was granted it", missed: "found it gone",
};
// Deeper hops go straight down the page.
const MOST_INDENTS = 8;

export function pathsView(paths, scene) {
  const roots = new Map();
  for (const path of paths) {
    let level = roots;
    const origin = path.at(-1);
    // A speech that rests on nothing he held is itself where all its hearers had it from.
    const speech = origin.via === "heard" && origin.teller ? [{ ...origin, holder: origin.teller, via: "said" }] : [];
    for (const hop of [...speech, ...path.toReversed()]) {
      const key = JSON.stringify([hop.holder, hop.record]);
      if (!level.has(key)) level.set(key, { hop, next: new Map() });
      level = level.get(key).next;
    }
  }
  const hopView = ({ hop, next }, depth) => {
    const teller = hop.teller && hop.teller !== hop.holder ? ` ${hop.via === "told" ? "by" : "from"} ${scene.nameOf(hop.teller)}` : "";
    const how = h("p", h("b", scene.nameOf(hop.holder)), ` ${WAYS[hop.via] ?? hop.via}${teller}`, hop.twist && h(`span.twist.${hop.twist}`, hop.twist));
    return h("li", h(".hop", how, h("p.story", hop.text), h("code", `tick ${hop.tick}${thingOf(hop.record) ? ` · :${hop.record}` : ""}`)), next.size > 0 && levelView(next, depth + 1));
  };
  const levelView = (level, depth) =>
    h(depth > MOST_INDENTS ? "ul.hops.flat" : "ul.hops", [...level.values()].sort((a, b) => a.hop.tick - b.hop.tick).map((each) => hopView(each, depth)));
  return levelView(roots, 0);
}
