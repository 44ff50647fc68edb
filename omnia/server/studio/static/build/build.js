// Build: the kinds and the files, a kind's things with one's form or a file's text, and the findings.

import { dialog } from "../dialogs.js";
import { empty, fill, h, href, lineHref, matches, refill, roving } from "../dom.js";
import { emit, isDirty, on, refreshOutline, settled, source } from "../source.js";
import { askToAdd } from "./adding.js";
import { editorView } from "./editor.js";
import { findingsView, findingsOf } from "./findings.js";
import { formView } from "./form.js";
import { isNeverReleased } from "./releases.js";
import { formOf, ofKind, thingOf, titleOf } from "./things.js";

const SECTIONS = {
  Setting: ["world", "agent", "group", "guise", "place", "portal", "thing", "predicate"],
  Story: ["fact", "event", "holding", "telling", "transition", "guard"],
  Game: ["thought", "release", "goal", "scene", "ending", "rule", "expectation"],
};
const MOST_LISTED = 500;

export function buildView() {
  const kinds = Object.values(SECTIONS).flat();
  const editor = editorView();
  const rail = h("nav.rail", { "aria-label": "Kinds and files" });
  const list = h("nav.things", { "aria-label": "Things" });
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the list", oninput: drawList });
  const add = h("button", { onclick: () => askToAdd(kind) }, "Add");
  const shelf = h(".shelf", h("header", filter, add), list);
  const sheet = h(".sheet");
  const [roveRail, roveList] = [roving(rail), roving(list)];
  const element = h("section.build", rail, h(".bench", shelf, sheet, editor.element), findingsView());
  let [kind, chosen, file, form] = ["agent", null, null, null];

  // What has no name gets a new id with each edit, and an old one with each undo.
  const current = () => [chosen, ...(form?.ids.has(chosen) ? form.ids : [])].map(thingOf).find(Boolean);

  function drawRail() {
    const link = (to, isCurrent, ...children) => h("a", { href: to, "aria-current": isCurrent && "true" }, children);
    const kindLink = (each) =>
      link(href("build", each), !file && each === kind, h("span", formOf(each).title), each !== "world" && !source.outline.obstacle && h("small", ofKind(each).length));
    const fileLink = (each) =>
      link(href("build", "text", each.name), each.name === file, h("code", { title: each.name }, each.name), isDirty(each) && h("small", { title: "Unsaved" }, "●"));
    const sections = Object.entries(SECTIONS).map(([title, kinds]) => [h("h2.eyebrow", title), kinds.map(kindLink)]);
    refill(rail, sections, h("h2.eyebrow", "As text"), [...source.files.values()].map(fileLink));
    roveRail();
  }

  function drawList() {
    const found = ofKind(kind).filter((thing) => matches(`${titleOf(thing)} ${thing.id}`, filter.value));
    const link = (thing) => {
      const [worst] = [...findingsOf(thing).map((finding) => finding.severity), ...(isNeverReleased(thing) ? ["warning"] : [])].sort();
      const tick = thing.values?.tick?.[0];
      const detail = [!thing.id.startsWith("_:") && `:${thing.id}`, tick != null && `tick ${tick}`].filter(Boolean);
      const mark = worst && h(`span.mark.${worst}`, { role: "img", "aria-label": worst });
      return h("a", { href: href("build", kind, thing.id), "aria-current": thing.id === chosen && "true" }, h("span", titleOf(thing)), mark, h("code", detail.join(" · ")));
    };
    const more = found.length - MOST_LISTED;
    refill(list, found.slice(0, MOST_LISTED).map(link), more > 0 && h("p.muted", `Filter to see ${more} more.`));
    roveList();
  }

  function drawSheet() {
    const { obstacle, revision } = source.outline;
    const thing = current();
    const isSame = form?.ids.has(thing?.id);
    if (isSame && (form.isAsNewAs(revision) || source.isUnfinished)) return form.update(thing);
    // Its last edit has yet to be outlined.
    if (!thing && form?.ids.has(chosen) && revision !== source.revision) return;
    form = thing ? formView(thing, isSame ? form.ids : new Set()) : null;
    source.isUnfinished = false;
    emit("files");
    if (form) return refill(sheet, form.element);
    if (obstacle) {
      const [name, line] = [obstacle.file ?? [...source.files.keys()][0], obstacle.line ?? 1];
      return fill(sheet, empty("Mend the text first", h("p", `${name}:${line}: ${obstacle.message}`), h("a.button.primary", { href: lineHref(name, line) }, "Go to the line")));
    }
    const { title, one } = formOf(kind);
    fill(sheet, empty(`No ${title.toLowerCase()} yet`, h("button.primary", { onclick: () => askToAdd(kind) }, `Add ${/^[aeiou]/.test(one) ? "an" : "a"} ${one}`)));
  }

  function draw() {
    if (!source.files.has(file)) file = null;
    chosen = (current() ?? (source.outline.revision === source.revision ? ofKind(kind)[0] : { id: chosen }))?.id;
    if (form?.ids.has(chosen) && location.hash.startsWith(href("build", kind, "_:"))) history.replaceState(null, "", href("build", kind, chosen));
    shelf.hidden = Boolean(file || source.outline.obstacle) || kind === "world";
    sheet.hidden = Boolean(file);
    editor.element.hidden = !file;
    add.ariaLabel = `Add ${formOf(kind).one}`;
    drawRail();
    if (file) return;
    drawList();
    drawSheet();
  }

  on("outline", draw);
  on("findings", draw);
  // A link that was made again between the press and the release of a click would lose it.
  let marked;
  on("files", () => marked !== (marked = JSON.stringify([...source.files.values()].map((each) => [each.name, isDirty(each)]))) && drawRail());

  function askToLeave(asked) {
    const body = h("p", "A row of this form is only partly filled in, so it is not in the source.");
    history.replaceState(null, "", href("build", kind, chosen));
    const drop = (close) => {
      [form, source.isUnfinished] = [null, false];
      emit("files");
      close();
      location.hash = href("build", ...asked);
    };
    dialog("Drop the unfinished row?", body, { "Drop it": drop }, "Go back to it");
  }

  /** The third part of an address is a line, a field, or "new". */
  async function show(asked) {
    const [first, second, third] = asked;
    // A form made before the last edit has come back would be made again, under the author's hands.
    await Promise.allSettled([settled().then(refreshOutline)]);
    if (source.isUnfinished && first && !(second && form.ids.has(second))) return askToLeave(asked);
    if (first) file = first === "text" ? second : null;
    if (kinds.includes(first)) {
      if (first !== kind || third) filter.value = "";
      [kind, chosen] = [first, second];
      sheet.scrollTop = 0;
    }
    draw();
    if (file) return editor.open(file, Number(third));
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    if (third) form?.focus(third);
  }

  return { element, show };
}
