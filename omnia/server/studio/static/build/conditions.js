// A rule, or what a scene waits for, as rows. Nothing is reported until every row is whole.

import { capital, fill, h, select } from "../dom.js";
import { mark, typed } from "./inputs.js";
import { termControl } from "./terms.js";
import { isVariable, RELATIONS, slotsOf } from "./wording.js";

const OFFERED = { thought: ["any"], release: ["any", "world", "release"] };
const OF_MIND = [["o:concludes", "Conclusion:"], ["o:doubts", "Doubt:"], ["o:trusts", "Trust:"]];
const spelt = (term) => (Array.isArray(term) ? `( ${term.map(spelt).join(" ")} )` : term);
const inBrief = (name) => capital(RELATIONS[name].words.replace(/\{\w+\}/g, "…"));

/** A row that has not been touched keeps its `code`. Undefined if it is not whole. */
function codeOf({ code, relation, slots, not }) {
  if (code !== undefined || !slots) return code?.trim() || undefined;
  const { kinds } = RELATIONS[relation];
  if (kinds.some((_, n) => slots[n] === undefined)) return undefined;
  const args = slots.flatMap((term, n) => (kinds[n] === "triple" ? term : [spelt(term)]));
  return /^\W/.test(relation) ? args.join(` ${relation} `) : `${not ? "not " : ""}${relation}(${args.join(", ")})`;
}

const modelOf = (row) => ({ ...row, slots: row.slots ?? (row.relation && slotsOf(row)) });

function wordsView(row, changed, variables) {
  if (!row.slots) return h(".words", typed("input.code", { "aria-label": "Condition, in Datalog", spellcheck: "false" }, row.code, (code) => changed((row.code = code ?? ""))));
  const part = (words, n) => {
    const put = (term) => changed(Object.assign(row, { code: undefined }), (row.slots[n >> 1] = term));
    return n % 2 ? termControl(words, row.slots[n >> 1], put, variables) : words.trim() && h("span", words);
  };
  return h(".words", RELATIONS[row.relation].words.split(/\{(\w+)\}/).map(part));
}

function rowsView(rows, kind, changed, variables) {
  const rowView = (row) => {
    const remove = () => {
      rows.splice(rows.indexOf(row), 1);
      element.remove();
      more.focus();
      changed();
    };
    const words = wordsView(row, changed, variables);
    const negate = (event) => changed(Object.assign(row, { code: undefined, not: event.target.value === "not" }));
    if (row.slots && /^\w/.test(row.relation)) words.prepend(select({ "aria-label": "If or unless", onchange: negate }, [["", "If"], ["not", "Unless"]], row.not ? "not" : ""));
    const element = h(".condition", words, h("button.quiet.icon", { type: "button", "aria-label": "Remove the condition", onclick: remove }, "×"));
    return element;
  };
  function add() {
    // In a rule of mind, every condition is about the one who thinks.
    const mind = kind === "thought" && RELATIONS[more.value]?.kinds[0] === "figure" ? variables().slice(0, 1) : [];
    const special = { code: [{ code: "" }], tick: [{ relation: "now", slots: ["T"] }, { relation: ">=", slots: ["T"] }] }[more.value];
    const views = (special ?? [{ relation: more.value, slots: mind }]).map((row) => rowView(row, rows.push(row)));
    more.before(...views);
    more.value = "";
    views.at(-1).querySelector("input, select").focus();
    changed();
  }
  const offered = Object.keys(RELATIONS).filter((name) => (OFFERED[kind] ?? ["any", "world"]).includes(RELATIONS[name].where));
  const options = [...offered.map((name) => [name, inBrief(name)]), ...(kind === "thought" ? [] : [["tick", "A tick has come"]]), ["code", "Something else, in Datalog"]];
  const more = select({ class: "more", "aria-label": "Add a condition", onchange: add }, [["", "+ Add a condition"], ...options]);
  return [rows.map(rowView), more];
}

const variablesIn = (rows) => () => [...new Set(rows().flatMap((row) => row.slots?.flat(Infinity) ?? []).filter((term) => isVariable(term) && term !== "_"))];

export function conditionsControl(_, value, changed, field) {
  const [rows, element] = [(value?.body ?? []).map(modelOf), h(".conditions")];
  function report() {
    const codes = rows.map(codeOf);
    if (!mark(element, codes.includes(undefined))) changed(rows.length ? { text: codes.join(", ") } : null);
  }
  return fill(element, rowsView(rows, field.kind, report, variablesIn(() => rows)));
}

/** A new rule has rows with `slots`, and no `text`. */
export function ruleControl(attributes, value, changed, field) {
  const [head, rows, element] = [value?.head && modelOf(value.head), (value?.body ?? []).map(modelOf), h(".conditions")];
  if (field.kind === "rule" || !head.slots) {
    const area = typed("textarea.code", { ...attributes, "aria-label": "The rule", rows: 3, spellcheck: "false" }, value?.text, (text) => mark(element, !text?.includes(".")) || changed({ text }));
    return fill(element, area);
  }
  function report() {
    const [first, ...rest] = [head, ...rows].map(codeOf);
    if (mark(element, [first, ...rest].includes(undefined))) return;
    const gap = [first, ...rest].join(", ").length > 110 ? "\n    " : " ";
    changed({ text: `${first}${rest.length ? ` :-${gap}${rest.join(`,${gap}`)}` : ""}.` });
  }
  const variables = variablesIn(() => [head, ...rows]);
  const top = h(".condition");
  function drawHead() {
    const turn = (event) => report(drawHead(Object.assign(head, { relation: event.target.value, slots: head.slots.slice(0, 1), code: undefined })), top.querySelector("select").focus());
    const words = wordsView(head, report, variables);
    if (field.kind === "thought") words.prepend(select({ "aria-label": "Kind of thought", onchange: turn }, OF_MIND, head.relation));
    fill(top, words);
  }
  drawHead();
  fill(element, top, rowsView(rows, field.kind, report, variables));
  if (!value.text) report();
  return element;
}
