// The control for each type of field. Each takes a value and reports a new one, with null for none.
// One that is only partly filled in reports nothing, and is marked.

import { counted, fill, h } from "../dom.js";
import { conditionsControl, ruleControl } from "./conditions.js";
import { choice, ENTITIES, mark, namesOf, scalarOf, textOf, typed } from "./inputs.js";
import { thingOf } from "./things.js";

// A Fact, or what an event shows or makes true, is never of another time.
const isDatable = (field, thing) => thing.kind !== "fact" && !["does", "sets", "shows"].includes(field.name);

export function fieldView(field, thing, set) {
  field = { ...field, isDatable: isDatable(field, thing), kind: thing.kind };
  const id = `${thing.id ? "field" : "new"}-${field.name}`;
  const values = thing.values[field.name] ?? [];
  const hidden = thing.hidden[field.name];
  const isLocked = hidden && !field.many && !values.length;
  const attributes = { id, "data-key": id, "aria-describedby": `${id}-hint` };
  const control = isLocked
    ? h("input", { ...attributes, disabled: true, value: "Edit this one as text" })
    : field.many
      ? several(field, values, set)
      : CONTROLS[field.type](attributes, values[0], (value) => set(value === null ? [] : [value]), field);
  const isGroup = field.many || ["claim", "conditions", "rule"].includes(field.type);
  const note = hidden && !isLocked ? ` The text has ${counted(hidden, "more value")}, which this form leaves alone.` : "";
  return h(
    ["long", "claim", "conditions", "rule"].includes(field.type) || field.name === "allow" ? ".field.wide" : ".field",
    { "data-field": field.name, ...(isGroup && { role: "group", "aria-label": field.title }) },
    h("label", { for: !isGroup && id }, field.title),
    control,
    h("p.hint", { id: `${id}-hint` }, field.hint + note),
  );
}

function several(field, values, set) {
  const rows = values.map((value) => ({ value }));
  const report = () => set(rows.map((row) => row.value).filter((value) => value !== null));
  const rowView = (row) => {
    const changed = (value) => {
      row.value = value;
      report();
    };
    const remove = () => {
      rows.splice(rows.indexOf(row), 1);
      element.remove();
      more.focus();
      report();
    };
    const control = CONTROLS[field.type]({ "aria-label": field.title }, row.value ?? undefined, changed, field);
    const element = h(".row", control, h("button.quiet.icon", { "aria-label": `Remove from ${field.title}`, onclick: remove }, "×"));
    return element;
  };
  const add = () => {
    rows.push({ value: null });
    const element = rowView(rows.at(-1));
    more.before(element);
    element.querySelector("input, select, textarea").focus();
  };
  const more = h("button.more", { "aria-label": `Add to ${field.title}`, onclick: add }, "+ Add");
  return h(`.rows.of-${field.type}`, rows.map(rowView), more);
}

function claim(_, given, changed, field) {
  const parts = { denied: false, ...given };
  const object = h("span.object");
  const takes = () => thingOf(parts.predicate)?.takes ?? ("name" in parts ? "Entity" : "value" in parts ? "Value" : "Nothing");
  const put = (part) => (value) => {
    parts[part] = value ?? undefined;
    if (part === "predicate") drawObject();
    const { subject, predicate, denied, at } = parts;
    const key = { Entity: "name", Value: "value" }[takes()];
    const isWhole = subject && predicate && (!key || parts[key] !== undefined);
    if (mark(element, !isWhole && Boolean(subject || predicate))) return;
    changed(isWhole ? { subject, predicate, denied, ...(key && { [key]: parts[key] }), ...(at !== undefined && { at }) } : null);
  };
  function drawObject() {
    const attributes = { "aria-label": "Object" };
    if (takes() === "Entity") return fill(object, choice(attributes, namesOf(ENTITIES), parts.name, put("name"), "Object"));
    const putValue = (text) => put("value")(text === null ? null : scalarOf(text));
    fill(object, takes() === "Value" && typed("input", { ...attributes, placeholder: "Value" }, textOf(parts.value), putValue));
  }
  drawObject();
  const denial = h("input", { type: "checkbox", checked: parts.denied, onchange: () => put("denied")(denial.checked) });
  const dates = namesOf(["event"]).flatMap((group) => group.options).map(([id]) => new Option(id, id));
  const list = h("datalist", { id: `dates-${crypto.randomUUID()}` }, dates);
  const putDate = (text) => put("at")(text && (/^\d+$/.test(text.trim()) ? Number(text) : text.trim().replace(/^:/, "") || null));
  const date = typed("input", { list: list.id, placeholder: "Now", "aria-label": "At tick", title: "A tick, or an event's id. Only what can change takes one." }, parts.at, putDate);
  const element = h(
    ".claim",
    choice({ "aria-label": "Subject" }, namesOf(ENTITIES), parts.subject, put("subject"), "Subject"),
    choice({ "aria-label": "Predicate" }, namesOf(["predicate"]), parts.predicate, put("predicate"), "Predicate"),
    object,
    h("label.inline", denial, "Not so"),
    (field.isDatable || parts.at !== undefined) && h("label.inline.date", "At tick", date, list),
  );
  return element;
}

const CONTROLS = {
  text: (attributes, value, changed) => typed("input", attributes, value, changed),
  long: (attributes, value, changed) => typed("textarea.prose", { ...attributes, rows: 2 }, value, changed),
  number: (attributes, value, changed) => typed("input", { ...attributes, type: "number", min: 0, step: "any" }, value, (text) => changed(text && Number(text))),
  flag: (attributes, value, changed) => choice(attributes, [["true", "Yes"], ["false", "No"]], value?.toString(), (text) => changed(JSON.parse(text))),
  word: (attributes, value, changed, field) => choice(attributes, field.among.map((word) => [word, word]), value, changed),
  name: (attributes, value, changed, field) => choice(attributes, namesOf(field.among), value, changed),
  claim,
  conditions: conditionsControl,
  rule: ruleControl,
};
