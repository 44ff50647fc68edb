// Colours for Turtle and rules. They are only a help to the eye, and decide nothing.

import { h } from "../dom.js";

const STRING = String.raw`(?<string>"""[^]*?(?:"""|$(?![^]))|"(?:[^"\\\n]|\\.)*"?)`;
const NAMES = String.raw`(?<iri><[^<>\s]*>)|(?<term>\b\w+:[\p{L}\p{N}_-]+)|(?<name>:[\p{L}\p{N}_-]*)`;
const NUMBER = String.raw`(?<number>\b(?:\d+(?:\.\d+)?|true|false)\b)`;
const TURTLE = new RegExp(String.raw`(?<comment>#.*)|${STRING}|${NAMES}|${NUMBER}|(?<keyword>@\w+|\ba\b)`, "gu");
const RULES = new RegExp(String.raw`(?<comment>%.*)|${STRING}|(?<keyword>:-|\b(?:not|count|sum|min|max)\b)|${NAMES}|${NUMBER}`, "gu");

/** A text, as strings and coloured spans. */
export function highlighted(text, file) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(file.toLowerCase().endsWith(".dl") ? RULES : TURTLE)) {
    const [kind] = Object.entries(match.groups).find(([, found]) => found !== undefined);
    parts.push(text.slice(done, match.index), h(`span.is-${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}
