// What the views of See have in common.

import { coalesced } from "../play/coalesced.js";
import { capital, fill, h, refill } from "../dom.js";

/** Each verdict's word in a cell, and what it means. see.css gives each a sign and a shape as well as a colour. */
export const VERDICTS = {
  holds: ["true", "holds it as true"],
  "holds-opposite": ["false", "holds it as false"],
  "holds-other-value": ["other", "holds another value"],
  doubts: ["doubts", "doubts it"],
  withheld: ["suppressed", "has it suppressed"],
  future: ["not yet", "does not hold it yet"],
  unknown: ["unknown", "does not hold it"],
};

export const chip = (verdict) => h("span.verdict", { "data-verdict": verdict }, VERDICTS[verdict][0]);

/** A function that fills a box with what `make` gives, or with the reason why it could not. */
export function drawing(box, make) {
  return coalesced(async () => {
    box.ariaBusy = "true";
    try {
      refill(box, await make());
    } catch (error) {
      fill(box, h("p.problem", { role: "alert" }, capital(error.message)));
    }
    box.ariaBusy = "false";
  });
}

/** Give a select new options, and keep its choice if that is among them. */
export function offer(select, options) {
  const spelt = JSON.stringify(options);
  if (select.offered === spelt) return;
  const before = select.value;
  fill(select, options.map(([value, text]) => new Option(text.length > 110 ? `${text.slice(0, 109)}…` : text, value)));
  if (options.some(([value]) => value === before)) select.value = before;
  select.offered = spelt;
}
