// The masthead, the keys that work everywhere, and which view the address names.

import { Refusal, start } from "./api.js";
import { buildView } from "./build/build.js";
import { toast } from "./dialogs.js";
import { capital, fill } from "./dom.js";
import { playView } from "./table/play.js";
import { askToDiscard, openFiles, save } from "./saving.js";
import { seeView } from "./see/see.js";
import { canRedo, canUndo, dirtyFiles, on, redo, refreshOutline, source, undo, unsent } from "./source.js";

const byId = (id) => document.getElementById(id);
const root = document.documentElement;

addEventListener("unhandledrejection", (event) => {
  toast(capital(event.reason.message));
  if (event.reason instanceof Refusal) event.preventDefault();
});

if (localStorage.theme) root.dataset.theme = localStorage.theme;
const isDark = () => (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
byId("theme").onclick = () => (localStorage.theme = root.dataset.theme = isDark() ? "light" : "dark");

source.info = await start();
await openFiles();
if (source.info.save) byId("tabs").children[0].hidden = document.querySelector(".editing").hidden = true;
else await refreshOutline();

function showState() {
  const dirty = dirtyFiles();
  const { is_bundled: isBundled, source: name } = source.info;
  const unsaved = dirty.some((file) => file.theirs) ? "Unsaved, and changed elsewhere" : "Unsaved changes";
  const state = isBundled ? "Bundled: never saved" : dirty.length || unsent.size ? unsaved : source.isUnfinished ? "A row is unfinished" : "Saved";
  if (byId("state").textContent !== state) fill(byId("state"), state);
  fill(byId("source"), name);
  fill(byId("save"), isBundled ? "Download source" : "Save").disabled = !isBundled && !dirty.length && !unsent.size;
  byId("discard").hidden = !dirty.length;
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !canRedo();
  document.title = `${dirty.length ? "• " : ""}${name} · Omnia Studio`;
}

on("texts", showState);
on("files", showState);
showState();
Object.entries({ undo, redo, save, discard: askToDiscard }).forEach(([id, action]) => (byId(id).onclick = () => action()));

addEventListener("keydown", async (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  const key = event.key.toLowerCase();
  const isOwn = event.composedPath()[0].matches("dialog *, [type=search], .cm-panel *");
  const isUndo = (key === "z" || key === "y") && document.body.dataset.view === "build" && !isOwn;
  if (key !== "s" && !isUndo) return;
  event.preventDefault();
  if (document.querySelector("dialog")) return;
  if (key === "s") return save();
  const changed = Object.keys((await (event.shiftKey || key === "y" ? redo : undo)()) ?? {});
  if (changed.length && location.hash.startsWith("#build/text/") && !changed.includes(decodeURIComponent(location.hash.split("/")[2]))) toast(`That edit was in ${changed.join(", ")}.`, "good");
});

const views = { build: buildView(), see: seeView(), play: playView() };
fill(byId("main"), Object.values(views).map((view) => view.element));

function route() {
  const [asked, ...rest] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const name = Object.hasOwn(views, asked) && !(source.info.save && asked === "build") ? asked : source.info.save ? "play" : "build";
  document.body.dataset.view = name;
  Object.entries(views).forEach(([each, view], n) => {
    view.element.hidden = each !== name;
    byId("tabs").children[n].ariaCurrent = each === name ? "page" : null;
  });
  views[name].show(rest);
}

addEventListener("hashchange", route);
// Following a link to where the address already points changes no hash.
addEventListener("click", (event) => event.target.closest("a")?.getAttribute("href") === location.hash && route());
route();
