// The control for one argument of a condition. A term is its text in a rule, a list for a claim, or undefined.

import { fill, h } from "../dom.js";
import { choice, ENTITIES, namesOf, scalarOf, textOf, typed } from "./inputs.js";
import { thingOf } from "./things.js";
import { idOf, isVariable, partsOf, termOf, variableInWords } from "./wording.js";

const NAMED = {
  figure: ["Who", ["agent", "guise"]],
  speaker: ["Speaker", ["agent", "guise", "thing"]],
  entity: ["Who or what", ENTITIES],
  thing: ["Thing", ["thing"]],
  guard: ["Guard", ["guard"]],
  event: ["Event", ["event"]],
  record: ["Record", ["event", "telling", "fact", "holding"]],
  predicate: ["Predicate", ["predicate"]],
};
const FRESH = ["A", "Who", "Other", "Place"];
const CLASSES = [["o:Agent", "a character"], ["o:Thing", "a thing"], ["o:Place", "a place"]];

/** `variables` gives those that the rule has. */
export function termControl(kind, term, changed, variables, title = NAMED[kind]?.[0]) {
  if (kind === "claim" || kind === "triple") return claimControl(kind, term, changed, variables);
  if (kind === "class") return choice({ "aria-label": "Class" }, CLASSES, term, (value) => changed(value ?? undefined));
  if (kind === "text") return typed("input.prose", { "aria-label": "Text" }, literalOf(term), (text) => changed(text === null ? undefined : JSON.stringify(text)));
  if (kind === "number") return typed("input", { "aria-label": title ?? "Number", placeholder: "Tick" }, term, (text) => changed(/^(\d+|[A-Z_]\w*|:[\w-]+)$/.test(text) ? text : undefined));
  const names = namesOf(NAMED[kind][1]).map(({ label, options }) => ({ label, options: options.map(([id, text]) => [termOf(id), text]) }));
  const open = () => ({ label: "Whoever fits", options: [...new Set([...variables(), ...FRESH, "_"])].map((each) => [each, variableInWords(each)]) });
  return choice({ "aria-label": title }, [...names, open()], idOf(term) ? termOf(idOf(term)) : term, (value) => changed(value ?? undefined), title);
}

function literalOf(term) {
  try {
    return JSON.parse(term);
  } catch {
    return term;
  }
}

/** A value is typed as in a claim, and ‹X› or _ stands for any. */
function valueControl(term, changed) {
  const written = (text) => text.match(/^‹([A-Z]\w*)›$|^(_)$/)?.slice(1).join("") ?? JSON.stringify(scalarOf(text));
  const shown = term === "_" ? term : isVariable(term) ? variableInWords(term) : textOf(literalOf(term));
  return typed("input", { "aria-label": "Object", placeholder: "Value", title: "A value, or _ for any" }, shown, (text) => changed(text === null ? undefined : written(text)));
}

function claimControl(kind, term, changed, variables) {
  const { plain, ...marks } = Array.isArray(term) ? partsOf(term) : { plain: [] };
  const [element, object] = [h("span.spelt"), h("span")];
  const takes = () => thingOf(idOf(plain[1]))?.takes ?? (plain[2] === undefined ? "Nothing" : "Entity");

  function report() {
    const parts = takes() !== "Nothing" ? [plain[0], plain[1], plain[2]] : kind === "triple" ? [plain[0], plain[1], "true"] : [plain[0], plain[1]];
    const denied = marks.isDenied ? ["o:not", parts] : parts;
    changed(parts.includes(undefined) ? undefined : marks.at ? ["o:at", marks.at, denied] : denied);
  }

  const put = (n) => (value) => {
    const before = takes();
    plain[n] = value;
    if (n === 1 && takes() !== before) plain[2] = undefined;
    if (n === 1) drawObject();
    report();
  };

  function drawObject() {
    fill(object, takes() === "Value" ? valueControl(plain[2], put(2)) : takes() === "Entity" && termControl("entity", plain[2], put(2), variables, "Object"));
  }

  const denial = h("input", { type: "checkbox", checked: marks.isDenied, onchange: () => report((marks.isDenied = denial.checked)) });
  const date = termControl("number", marks.at, (at) => report((marks.at = at)), variables, "At tick");
  date.placeholder = "At tick";
  const spelt = h(
    "span.spelt",
    { hidden: isVariable(term) },
    termControl("entity", plain[0], put(0), variables, "Subject"),
    termControl("predicate", plain[1], put(1), variables),
    object,
    kind === "claim" && [h("label.inline", denial, "Not so"), date],
  );
  const whole = [...new Set([...(isVariable(term) ? [term] : []), "Claim", "Other", "_"])].map((each) => [each, `${each === "_" ? "anything" : variableInWords(each)}`]);
  const chosen = (value) => {
    spelt.hidden = value !== null;
    (value === null ? report : changed)(value);
  };
  drawObject();
  return fill(element, kind === "claim" && choice({ "aria-label": "Which claim" }, whole, isVariable(term) ? term : undefined, chosen, "this:"), spelt);
}
