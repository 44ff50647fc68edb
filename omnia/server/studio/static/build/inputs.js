// What the controls of forms are made of.

import { h, select } from "../dom.js";
import { source } from "../source.js";
import { allOfKind, nameOf } from "./things.js";

export const ENTITIES = ["agent", "group", "guise", "place", "portal", "thing", "world"];
const SCALAR = /^(true|false|-?(0|[1-9]\d{0,14})(\.\d+)?)$/;

export function typed(tag, attributes, value, changed) {
  const oninput = () => mark(element, element.validity.badInput) || changed(element.value === "" ? null : element.value);
  const element = h(tag, { autocomplete: "off", ...attributes, oninput });
  element.value = value ?? "";
  return element;
}

/** A value that is none of the options is added to them, so that it shows and stays. */
export function choice(attributes, options, value, changed, none = "—") {
  const isKnown = value === undefined || options.flatMap((each) => each.options ?? [each]).some(([each]) => each === value);
  const all = [["", none], ...(isKnown ? [] : [[value, `${value} (unknown)`]]), ...options];
  return select({ ...attributes, onchange: (event) => changed(event.target.value || null) }, all, value ?? "");
}

export function namesOf(kinds) {
  const groups = kinds.map((kind) => {
    if (kind === "everyone") return ["world", "Everyone"];
    const named = allOfKind(kind).filter((thing) => !thing.id.startsWith("_:"));
    const text = (id) => (["predicate", "ending", ...ENTITIES].includes(kind) ? nameOf(id) : id);
    const namesakes = Map.groupBy(named, ({ id }) => text(id));
    const options = named.map(({ id }) => [id, namesakes.get(text(id)).length > 1 ? `${text(id)} (:${id})` : text(id)]);
    return { label: source.info.forms[kind].title, options: options.sort((a, b) => a[1].localeCompare(b[1], "en", { numeric: true })) };
  });
  return groups.filter((group) => group.options?.length !== 0);
}

/** 40 is a number and "40" a string, as in Turtle. Other text needs no quotes. */
export const scalarOf = (text) => (SCALAR.test(text) ? JSON.parse(text) : text.replace(/^"(.*)"$/s, "$1"));
export const textOf = (value) => (typeof value === "string" && (value === "" || scalarOf(value) !== value) ? `"${value}"` : value);

export const mark = (element, isUnfinished) => element.toggleAttribute("data-unfinished", isUnfinished);
