// The texts being edited, and what the server makes of them. Nothing reaches the disk until it is saved.

import { api } from "./api.js";
import { breakOff, record, steps, travel } from "./history.js";
import { coalesced } from "./play/coalesced.js";

export const source = {
  // From the server: the source's name, whether it is bundled, and the forms.
  info: null,
  // By name. `saved` and `stamp` are of the file that the edits began from, and `theirs` is a change made elsewhere.
  files: new Map(),
  // Counts every change of the texts.
  revision: 0,
  outline: { revision: -1, things: [], obstacle: null },
  validation: null,
  // A form has a row that is not yet whole, and so not in the text.
  isUnfinished: false,
};

const events = new EventTarget();
const inFlight = new Set();
// For each form with edits that the server has yet to take, what sends them.
export const unsent = new Set();
let checking;

/** "texts" and "files" (what is saved) change here, and "outline" and "findings" follow from the server. */
export const on = (name, listener) => events.addEventListener(name, listener);
export const emit = (name) => events.dispatchEvent(new Event(name));
export const texts = () => Object.fromEntries([...source.files].map(([name, file]) => [name, file.text]));
export const isDirty = (file) => file.text !== file.saved;
export const dirtyFiles = () => [...source.files.values()].filter(isDirty);
export const canUndo = () => steps.undos.length > 0;
export const canRedo = () => steps.redos.length > 0;

/** A form's edit takes a request, which saving must wait for. */
export function track(promise) {
  inFlight.add(promise);
  return promise.finally(() => inFlight.delete(promise));
}

export async function settled() {
  for (const send of unsent) track(send()).catch(() => {});
  while (inFlight.size) await Promise.allSettled(inFlight);
}

export function edit(changed, cause = null) {
  const step = Object.entries(changed).map(([name, text]) => [name, [source.files.get(name).text, text]]).filter(([, [before, after]]) => before !== after);
  if (!step.length) return;
  record(Object.fromEntries(step), cause);
  put(changed, cause);
}

export const undo = () => go("undos", "redos");
export const redo = () => go("redos", "undos");

async function go(from, to) {
  await settled();
  const changed = await travel(from, to, texts);
  if (changed) put(changed);
  return changed;
}

/** After taking in a change from elsewhere. */
export function restart() {
  breakOff();
  put({});
}

function put(changed, cause = null) {
  for (const [name, text] of Object.entries(changed)) source.files.get(name).text = text;
  source.revision += 1;
  emit("texts");
  clearTimeout(checking);
  checking = setTimeout(check, cause === null ? 0 : 250);
}

/** Have the server look at the texts, unless it has. */
export const check = () => source.info.save || refreshOutline().then(refreshFindings);

export const refreshOutline = coalesced(async () => {
  const { revision } = source;
  if (source.outline.revision === revision) return;
  source.outline = { revision, ...(await api("outline", { texts: texts() })) };
  emit("outline");
});

const refreshFindings = coalesced(async () => {
  const { revision } = source;
  if (source.validation?.revision === revision) return;
  source.validation = { revision, ...(await api("findings", { texts: texts() })) };
  emit("findings");
});

/** A question about the world as it is being edited. */
export const ask = (route, fields = {}) => api(route, { texts: texts(), ...fields });
