// How a rule's conditions read in a form. {kind} stands for an argument, and says what may be chosen for it.

import { mentioned, nameOf } from "./things.js";

const relation = (words, where) => ({ words, kinds: [...words.matchAll(/\{(\w+)\}/g)].map(([, kind]) => kind), where });
// Where each is offered: in any rule, in any but one of mind, in a release alone, or only if it is there already.
export const RELATIONS = {
  "o:is_true": relation("it is true that {claim}", "world"),
  "o:holds": relation("{figure} holds that {claim}", "any"),
  "o:knows": relation("{figure} knows that {claim}", "any"),
  "o:heard": relation("{figure} has heard from {speaker} that {claim}", "any"),
  "o:said": relation("{figure} has said that {claim}", "any"),
  "o:lied": relation("{figure} has lied that {claim}", "any"),
  "o:refutes": relation("{figure} is sure of the opposite of {claim}", "any"),
  "o:concludes": relation("{figure} concludes that {claim}", "world"),
  "o:doubts": relation("{figure} doubts the word of {speaker} that {claim}", "world"),
  "o:trusts": relation("{figure} trusts {speaker}", "world"),
  witnessed: relation("{figure} has witnessed {event}", "any"),
  "o:happened": relation("{record} has happened", "world"),
  "o:is_a": relation("{entity} is {class}", "any"),
  now: relation("the tick is {number}", "world"),
  listening: relation("{figure} speaks before {figure}", "release"),
  handles: relation("{figure} has shown {thing}", "release"),
  ">=": relation("{number} is at least {number}", "any"),
  "<=": relation("{number} is at most {number}", "any"),
  "!=": relation("{entity} is not {entity}", "any"),
  canon: relation("it is true that {triple}"),
  believes: relation("{figure} believes that {triple}"),
  released: relation("{guard} is open to {figure}"),
  goal: relation("{figure} has the goal {text}"),
};
const BUILT_IN = /^o:(located-in|member-of|is-open|is-asleep|is-called|appears-as|is-really)$/;

export const isVariable = (term) => typeof term === "string" && /^[A-Z_]/.test(term);
/** Of a term that is a name. */
export const idOf = (term) => (typeof term === "string" ? (term.match(BUILT_IN) ?? term.match(/^:(.+)/) ?? term.match(/^<(.+)>$/))?.[1] : undefined);
export const termOf = (id) => (/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u.test(id) ? `:${id}` : `<${id}>`);
export const variableInWords = (term) => (term === "_" ? "anyone" : `‹${term}›`);

/** What is in a claim's brackets, by its parts. Null for a belief, which forms do not show. */
export function partsOf(term) {
  const [at, dated] = term[0] === "o:at" ? term.slice(1) : [undefined, term];
  const isDenied = dated?.[0] === "o:not";
  const plain = isDenied ? dated[1] : dated;
  return Array.isArray(plain) && !plain.some(Array.isArray) && !Array.isArray(at) ? { plain: [...plain], isDenied, at } : null;
}

/** A row's arguments, one for each kind, or null if it can only be shown as code. */
export function slotsOf({ relation: name, args }) {
  const kinds = RELATIONS[name]?.kinds;
  if (!kinds) return null;
  const slots = kinds.at(-1) === "triple" ? [...args.slice(0, -3), args.slice(-3)] : [...args];
  const fits = (term, n) => (kinds[n] === "triple" ? term.length === 3 : true) && (!Array.isArray(term) || (["claim", "triple"].includes(kinds[n]) && partsOf(term)));
  return slots.length === kinds.length && slots.every(fits) ? slots : null;
}

function termInWords(term) {
  if (Array.isArray(term)) {
    const { plain, isDenied, at } = partsOf(term);
    return `${isDenied ? "not: " : ""}${plain.filter((part) => part !== "true").map(termInWords).join(" ")}${at ? ` at ${termInWords(at)}` : ""}`;
  }
  return isVariable(term) ? variableInWords(term) : idOf(term) ? nameOf(idOf(term)) : mentioned(term.replace(/^o:/, ""));
}

function rowInWords(row) {
  const slots = slotsOf(row);
  return slots ? (row.not ? "not: " : "") + RELATIONS[row.relation].words.replace(/\{\w+\}/g, () => termInWords(slots.shift())) : row.code;
}

export const ruleInWords = ({ head, body }) => rowInWords(head) + (body.length ? `, if ${body.map(rowInWords).join(", and ")}` : "");
