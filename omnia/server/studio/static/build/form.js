// One thing's form. Each change goes straight into the text.

import { api } from "../api.js";
import { capital, fill, h, lineHref, refill } from "../dom.js";
import { coalesced } from "../play/coalesced.js";
import { edit, emit, source, texts, track, unsent } from "../source.js";
import { askToRemove, askToRename } from "./adding.js";
import { fieldView } from "./controls.js";
import { findingsOf, findingView } from "./findings.js";
import { highlighted } from "./highlight.js";
import { mark } from "./inputs.js";
import { leftoversView } from "./leftovers.js";
import { releasesView } from "./releases.js";
import { titleOf } from "./things.js";

/** `ids` gathers all that it has had. */
export function formView(thing, ids) {
  let { id } = thing;
  const { one, fields } = source.info.forms[thing.kind];
  const [title, flaws, written, releases, leftovers, problem] = [h("h2"), h(".flaws"), h(".written"), h(".releases"), h(".leftovers"), h("p.problem", { role: "alert" })];
  let shown = source.outline.revision;
  // All changes are made to the texts as they first were, so a value that is put back leaves no trace.
  let base = { revision: null };
  let waiting = {};
  ids.add(id);

  const send = coalesced(async () => {
    while (Object.keys(waiting).length) {
      if (base.revision !== source.revision) base = { revision: source.revision, texts: texts(), values: {}, id };
      const sent = waiting;
      waiting = {};
      const values = { ...base.values, ...sent };
      const reply = await api("change", { texts: base.texts, id: base.id, values }).catch((error) => refused(error, sent));
      if (!reply) continue;
      if (base.revision !== source.revision) {
        waiting = { ...sent, ...waiting };
        continue;
      }
      const wasCurrent = shown === source.revision;
      ids.add((id = reply.id));
      fill(problem);
      edit({ ...base.texts, ...reply.texts }, `${thing.kind} ${base.id} ${Object.keys(sent)}`);
      base = { ...base, revision: source.revision, values };
      if (wasCurrent) shown = source.revision;
    }
    unsent.delete(send);
    noteState();
  });

  /** What could not be sent waits for the server. What it will not take stays in the form, marked. */
  function refused(error, sent) {
    fill(problem, capital(error.message));
    if (error.code !== "invalid" && error.code !== "not-found") {
      waiting = { ...sent, ...waiting };
      throw error;
    }
    for (const name of Object.keys(sent)) mark(body.querySelector(`[data-field="${name}"] > :nth-child(2)`), !(name in waiting));
  }

  const setter = (name) => (values) => {
    waiting[name] = values;
    unsent.add(send);
    noteState();
    track(send()).catch(() => {});
  };

  function noteState() {
    if (element.isConnected) source.isUnfinished = Boolean(body.querySelector("[data-unfinished]"));
    emit("files");
  }

  const drawLeftovers = coalesced(async () => refill(leftovers, await leftoversView(thing).catch(() => null)));

  function update(fresh) {
    thing = fresh;
    if (source.outline.revision === source.revision) ({ id } = fresh);
    fill(title, capital(titleOf(thing)));
    refill(flaws, findingsOf(thing).map(findingView));
    refill(releases, thing.kind === "guard" && releasesView(thing));
    refill(written, thing.written.map(excerpt));
    if (isEditable) drawLeftovers();
  }

  const isEditable = thing.values !== null;
  const hasId = thing.kind !== "world" && !id.startsWith("_:");
  const body = isEditable
    ? h(".fields", { oninput: noteState, onchange: noteState, onclick: noteState }, fields.map((field) => fieldView(field, thing, setter(field.name))))
    : h("p.muted", "Forms edit Turtle, and this is written in another format. Edit it as text.");
  const heading = h(thing.values?.rule ? ".of-a-rule" : "div", h("p.eyebrow", one, hasId && h("code", `:${id}`)), title);
  const actions = isEditable && [
    hasId && h("button.quiet", { onclick: () => askToRename(thing) }, "Change id"),
    thing.kind !== "world" && h("button.quiet.danger", { onclick: () => askToRemove(thing, () => id) }, "Remove"),
  ];
  const unfinished = h("p.unfinished", "What is marked is not yet whole. Until it is, the source keeps what it had there.");
  const element = h("article.form", h("header", heading, h(".actions", actions)), leftovers, body, unfinished, problem, releases, flaws, written);
  update(thing);
  return {
    ids,
    element,
    update,
    isAsNewAs: (revision) => shown >= revision || unsent.has(send),
    focus: (name) => (body.querySelector(`[data-field="${CSS.escape(name)}"]`) ?? body).querySelector("input, select, textarea, button")?.focus(),
  };
}

function excerpt({ file, line, last_line: last }) {
  const text = source.files.get(file)?.text.split("\n", last).slice(line - 1).join("\n") ?? "";
  return h("figure", h("figcaption", h("a", { href: lineHref(file, line) }, `${file}:${line}`)), h("pre", highlighted(text, file)));
}
