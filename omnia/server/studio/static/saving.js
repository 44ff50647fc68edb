// Between the page's texts and the files: saving, noticing changes made elsewhere, and merging the two.

import { api } from "./api.js";
import { dialog, toast } from "./dialogs.js";
import { counted, h } from "./dom.js";
import { steps } from "./history.js";
import { merged } from "./merging.js";
import { coalesced } from "./play/coalesced.js";
import { check, dirtyFiles, edit, emit, isDirty, on, restart, settled, source, unsent } from "./source.js";

const LOOK_EVERY_MS = 2000;
const storageKey = (what) => `omnia-${what}:${source.info.identity}`;
const stored = (what) => JSON.parse(sessionStorage.getItem(storageKey(what)));
// One at a time: a reading from before a save would pass for a change made elsewhere.
const inTurn = (job) => navigator.locks.request("omnia-files", job);

export async function openFiles() {
  for (const file of stored("edits") ?? []) source.files.set(file.name, file);
  Object.assign(steps, stored("steps"));
  await look();
  restart();
  on("files", keepEdits);
  on("outline", keepEdits);
  const lookQuietly = coalesced(() => (document.hidden ? null : inTurn(look).then(settled).then(check).catch(() => {})));
  setInterval(lookQuietly, LOOK_EVERY_MS);
  addEventListener("focus", lookQuietly);
  addEventListener("pagehide", () => keepSteps(keepEdits()));
  addEventListener("beforeunload", (event) => (dirtyFiles().length || unsent.size || source.isUnfinished) && event.preventDefault());
}

/** Removed first, so that what is too large to keep leaves nothing older to come back. */
function keep(what, value) {
  sessionStorage.removeItem(storageKey(what));
  try {
    sessionStorage.setItem(storageKey(what), JSON.stringify(value));
    return true;
  } catch {
    // The page still asks before it is closed.
    return false;
  }
}

function keepEdits() {
  sessionStorage.removeItem(storageKey("steps"));
  keep("edits", dirtyFiles());
}

/** As many of the latest as there is room for. */
function keepSteps() {
  let most = Math.max(steps.undos.length, steps.redos.length);
  while (most > 0 && !keep("steps", { undos: steps.undos.slice(-most), redos: steps.redos.slice(-most) })) most >>= 1;
}

/** A file with no edits follows the disk. One with edits keeps them, and notes the other version. */
async function look() {
  const onDisk = new Map((await api("files")).files.map((file) => [file.name, file]));
  let hasChanged = false;
  for (const name of new Set([...onDisk.keys(), ...source.files.keys()])) {
    const [mine, theirs] = [source.files.get(name), onDisk.get(name) ?? { text: null, stamp: null }];
    if (mine) mine.theirs = null;
    if (mine?.stamp === theirs.stamp) continue;
    if (mine && isDirty(mine) && mine.text !== theirs.text) {
      mine.theirs = theirs;
      continue;
    }
    if (theirs.stamp === null) source.files.delete(name);
    else source.files.set(name, { ...theirs, saved: theirs.text });
    hasChanged = true;
  }
  if (hasChanged) restart();
  emit("files");
}

export async function save() {
  await settled();
  if (unsent.size) return dialog("Nothing was saved", h("p", "Your last edit has not reached the studio's server. Start it on this source again, and save: the edit is still here."), {}, "Close");
  if (source.isUnfinished) toast("The row that is marked is not yet whole, so the file keeps what it had there.");
  if (source.info.is_bundled) return source.files.forEach(download);
  await inTurn(async () => {
    const files = dirtyFiles().map(({ name, text, stamp }) => ({ name, text, stamp }));
    try {
      const { stamps } = await api("save", { files });
      for (const { name, text } of files) Object.assign(source.files.get(name), { saved: text, stamp: stamps[name] });
      emit("files");
    } catch (error) {
      if (error.code === "conflict") await look();
      const clashing = error.code === "conflict" ? dirtyFiles().filter((file) => file.theirs) : [];
      if (clashing.length) offerMerge(clashing);
      else dialog("Nothing was saved", h("p", error.message), { "Download my version": () => dirtyFiles().forEach(download) }, "Close");
    }
  });
}

function offerMerge(files) {
  const said = files.map(({ name, theirs }) => h("p", h("code", name), ` has been ${theirs.stamp ? "changed" : "deleted"} elsewhere since you began to edit it.`));
  dialog("Nothing was saved", [said, h("p", "Your edits are still here. Merging brings the other change into the studio, for you to look over and save.")], {
    "Download my version": () => files.forEach(download),
    "Merge the two": (close) => inTurn(() => merge(files, close)),
  });
}

async function merge(files, close) {
  close();
  for (const file of files.filter((each) => each.theirs)) {
    const { text: theirs, stamp, is_utf8 } = file.theirs;
    const text = theirs === null ? file.text : await merged(file.name, { base: file.saved ?? "", mine: file.text, theirs }, ["Keep mine", "Keep theirs"]);
    if (text === null) return;
    Object.assign(file, { saved: theirs, stamp, is_utf8: is_utf8 ?? true, theirs: null });
    edit({ [file.name]: text });
    emit("files");
  }
  toast("Merged. Save to write both changes.", "good");
}

export async function askToDiscard() {
  await settled();
  const files = dirtyFiles().filter((file) => file.saved !== null);
  dialog("Discard your changes?", h("p", `${counted(files.length, "file")} will go back to what was saved. Undo brings the changes back.`), {
    Discard: (close) => close(edit(Object.fromEntries(files.map((file) => [file.name, file.saved])))),
  });
}

/** `text` may also be a Blob. */
export function download({ name, text }) {
  const url = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href: url, download: name.split("/").pop() }).click();
  URL.revokeObjectURL(url);
}
