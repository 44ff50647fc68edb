// The questions asked before a thing is added, given another id, or removed.

import { dialog, toast } from "../dialogs.js";
import { fill, h, href, lineHref, select } from "../dom.js";
import { ask, edit, refreshOutline, settled, source } from "../source.js";
import { fieldView } from "./controls.js";
import { formOf, thingAt, thingOf, titleOf } from "./things.js";
import { termOf } from "./wording.js";

const slug = (text) => (text.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? []).slice(0, 5).join("-");
const row = (relation, ...slots) => ({ relation, slots });
const rule = (head, ...body) => ({ head, body });
const BEFORE_HIM = () => row("listening", "_", "Listener");
// The common rules of each kind, with blanks to fill in.
const STARTS = {
  thought: () => ({
    "Concludes one thing from another": rule(row("o:concludes", "A"), row("o:holds", "A")),
    "Doubts whoever is caught in a falsehood": rule(row("o:doubts", "A", "Who", "Claim"), row("o:heard", "A", "Who", "Claim"), row("o:heard", "A", "Who", "Other"), row("o:refutes", "A", "Other")),
    "Doubts all that one speaker says": rule(row("o:doubts", "A", undefined, "Claim"), row("o:heard", "A", undefined, "Claim")),
    "Trusts someone": rule(row("o:trusts")),
  }),
  release: (guard) => ({
    "When its holder is shown a thing": rule(row("released", guard, "Listener"), BEFORE_HIM(), row("handles", "Listener")),
    "Once its holder has heard something": rule(row("released", guard, "Listener"), BEFORE_HIM(), row("o:heard", undefined, "_")),
    "Once something has happened": rule(row("released", guard, "Listener"), BEFORE_HIM(), row("o:happened")),
    "To one listener": rule(row("released", guard)),
  }),
  goal: () => ({ "": rule(row("goal")) }),
  rule: () => ({ "": {} }),
};

export async function apply(route, fields) {
  await settled();
  const { revision } = source;
  const reply = await ask(route, fields);
  if (revision !== source.revision) throw new Error("The source has just changed. Try again.");
  edit(reply.texts);
  await refreshOutline();
  return reply;
}

/** A rule, a scene or an ending is asked for whole: one that lacked its conditions would hold at once. */
export function askToAdd(kind, guard) {
  const { one, fields } = formOf(kind);
  const [values, box] = [{}, h(".fields")];
  const first = fields.find((field) => field.type === "rule" || (field.name === "when" && (kind === "scene" || kind === "ending")));
  const starts = () => STARTS[kind]?.(guard && termOf(guard)) ?? { "": undefined };
  const start = select({ "aria-label": "Start from", onchange: drawFirst }, Object.keys(starts()).map((name) => [name, name]));
  function drawFirst() {
    delete values[first.name];
    fill(box, fieldView(first, { kind, values: { [first.name]: [starts()[start.value]] }, hidden: {} }, (given) => (values[first.name] = given)));
  }
  if (first) drawFirst();

  const naming = fields.find((field) => field.name === "label");
  let isChosen = false;
  const id = h("input", { id: "new-id", spellcheck: "false", autocomplete: "off", oninput: () => (isChosen = id.value !== "") });
  const label = h("input", { id: "new-label", autocomplete: "off", oninput: () => isChosen || (id.value = slug(label.value)) });
  const body = [
    naming && h(".field", h("label", { for: label.id }, naming.title), label),
    !STARTS[kind] && h(".field", h("label", { for: id.id }, "Id"), id, h("p.hint", "What the source and your game call it, as in old-mill.")),
    start.length > 1 && start,
    first && box,
  ];
  dialog(`New ${one}`, body, {
    Add: async (close) => {
      if (first && (box.querySelector("[data-unfinished]") || !values[first.name]?.length)) throw new Error(first.type === "rule" ? "Fill in every part of the rule." : "Add a condition, and fill in every part of it.");
      const added = await apply("add", { kind: kind === "scene" ? "event" : kind, id: id.value.trim().replace(/^:/, "").normalize(), label: label.value.trim() || null, values });
      close();
      if (!guard) location.hash = href("build", kind === "scene" ? kind : thingOf(added.id).kind, added.id, "new");
    },
  });
}

/** Each leads to its form, or to its line. */
export function placesView(places, onclick = () => {}) {
  const placeView = (place) => {
    const thing = thingAt(place);
    const title = thing ? `${formOf(thing.kind).one}: ${titleOf(thing).slice(0, 60)}` : `${place.file}:${place.line}`;
    return h("li", h("a", { href: thing ? href("build", thing.kind, thing.id) : lineHref(place.file, place.line), onclick }, title), " ", h("code.muted", place.text));
  };
  return h("ul.places-list", places.map(placeView));
}

async function usesOf(thing) {
  await settled().then(refreshOutline);
  return (await ask("uses", { id: thing.id })).places;
}

export async function askToRemove(thing, currentId) {
  const places = await usesOf(thing);
  const body = [
    h("p", "Its statements leave the source, and your comments stay."),
    places.length > 0 && [h("p", "These still name it, and the findings will point to them:"), placesView(places, () => box.close())],
  ];
  const box = dialog(`Remove ${titleOf(thing)}?`, body, {
    Remove: async (close) => {
      source.isUnfinished = false;
      await apply("remove", { id: currentId() });
      close();
      document.querySelector(".things [aria-current], .empty button")?.focus();
      toast("Removed. Undo brings it back.", "good");
    },
  });
}

export async function askToRename(thing) {
  if (source.isUnfinished) return toast("Finish the row that is marked first, or remove it.");
  const places = await usesOf(thing);
  const id = h("input", { id: "new-id", spellcheck: "false", autocomplete: "off", value: thing.id });
  const was = h("input", { type: "checkbox", checked: true });
  const body = [
    h(".field", h("label", { for: id.id }, "New id"), id),
    h("label.inline", was, "Note the old id, so that saves can be upgraded"),
    places.length > 0 && [h("p", "These will follow:"), placesView(places, () => box.close())],
  ];
  const box = dialog(`Change the id of ${titleOf(thing)}`, body, {
    Change: async (close) => {
      const to = id.value.trim().replace(/^:/, "").normalize();
      await apply("rename", { id: thing.id, to, was: was.checked });
      close();
      location.hash = href("build", thing.kind, to);
    },
  });
}
