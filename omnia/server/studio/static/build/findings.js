// What `omnia validate` would say of the texts as they stand.

import { capital, counted, fill, h, href, lineHref, refill, roving } from "../dom.js";
import { on, source } from "../source.js";
import { isWithin, thingAt, titleOf } from "./things.js";

const MOST_SHOWN = 200;
const TERM = /`?\b(?:o|rdfs):([A-Za-z][\w-]*)`?/g;
const MISSING = /\b([\w-]+) is missing\.$/;

export const findingsOf = (thing) => (source.validation?.findings ?? []).slice(0, MOST_SHOWN).filter((finding) => isWithin(thing, finding));

/** A finding in the words of a thing's form, and the field that it is about. */
function inFormsWords({ code, message, remedy }, thing) {
  const { forms } = source.info;
  const { fields } = forms[thing.kind];
  const fieldOf = (name) => fields.find((field) => field.name === name);
  const titled = (field) => `“${field.title}”`;
  const lacking = fields.filter((field) => field.is_required && !thing.values[field.name]?.length && !thing.hidden[field.name]);
  if (MISSING.test(message) && lacking.length) return [`${titleOf(thing)} is not finished.`, `Fill in ${lacking.map(titled).join(", ")}.`, lacking[0]];

  const anyField = (name) => fieldOf(name) ?? Object.values(forms).flatMap((form) => form.fields).find((field) => field.name === name);
  const term = (whole, name) => (fieldOf(name) || (anyField(name) && !thing.values.rule) ? titled(anyField(name)) : (forms[name.toLowerCase()]?.one ?? whole));
  const worded = (text) => text.replace(/Declare it, as in: (\S+) a o:(\w+) \./, "Choose another, or add $1 as a new o:$2.").replace("that property", "it in the form").replace(TERM, term);
  const named = (text) => [...text.matchAll(TERM)].map(([, name]) => fieldOf(name)).find(Boolean);
  const holds = (field) => [...message.matchAll(/(?<!\w):([\w-]+)|"([^"]+)"/g)].some(([, id, words]) => id !== thing.id && JSON.stringify(thing.values[field.name] ?? []).includes(id ? `"${id}"` : words));
  const bare = code === "invalid-field" && message.match(/[a-z-]+/g).map(fieldOf).find(Boolean);
  return [worded(message), worded(remedy), named(message) ?? (bare || fields.find(holds)) ?? named(remedy) ?? fields[0]];
}

export function findingView(finding) {
  const { severity, code, file, line } = finding;
  const thing = code === "syntax" ? null : thingAt(finding);
  const [message, remedy, field] = thing ? inFormsWords(finding, thing) : [finding.message, finding.remedy];
  // A JSON scenario's lines are those of what it would be imported as.
  const asText = source.files.has(file) ? lineHref(file, line) : lineHref([...source.files.keys()][0], 1);
  const onclick = (event) => location.hash.startsWith("#build/text/") && event.preventDefault((location.hash = asText));
  return h(
    `a.finding.${severity}`,
    { href: thing ? href("build", thing.kind, thing.id, field.name) : asText, onclick },
    h(`span.mark.${severity}`, { role: "img", "aria-label": severity }),
    h("span", capital(message), " ", h("span.muted", remedy)),
    h("code", `${code} · ${file}:${line}`),
  );
}

export function findingsView() {
  const summary = h("span", { role: "status" }, "Checking…");
  const list = h(".list");
  const rove = roving(list);
  const element = h("section.findings", { "aria-label": "Findings", "aria-busy": "true" }, h("header", h("h2.eyebrow", "Findings"), summary), list);
  on("texts", () => (element.ariaBusy = "true"));
  on("findings", () => {
    const { findings, errors, warnings, revision } = source.validation;
    element.ariaBusy = String(revision !== source.revision);
    fill(summary, findings.length ? `${counted(errors, "error")}, ${counted(warnings, "warning")}` : h("span.good", "✓ No errors or warnings"));
    const more = findings.length - MOST_SHOWN;
    refill(list, findings.slice(0, MOST_SHOWN).map(findingView), more > 0 && h("p.muted", `Mend these to see ${more} more.`));
    rove();
  });
  return element;
}
