// What releases a guard.

import { h, href } from "../dom.js";
import { askToAdd } from "./adding.js";
import { ofKind, titleOf } from "./things.js";
import { idOf } from "./wording.js";

/** A rule that names no one guard may release any. */
const releasesOf = (guard) => ofKind("release").filter(({ values }) => [guard.id, undefined].includes(idOf(values.rule[0].head.args?.[0])));

export const isNeverReleased = (thing) => thing.kind === "guard" && releasesOf(thing).length === 0;

export function releasesView(guard) {
  const links = releasesOf(guard).map((rule) => h("li", h("a", { href: href("build", "release", rule.id) }, titleOf(rule))));
  return h(
    links.length ? "section.aside-box" : "section.aside-box.warning",
    h("h3.eyebrow", "What releases it"),
    links.length ? h("ul.places-list", links) : h("p", "Nothing does, so what it keeps will never come out."),
    h("button", { "data-key": "release", onclick: () => askToAdd("release", guard.id) }, "Add a release"),
  );
}
