// Undo and redo. A step has each file's text before and after, so it can be taken back past a change made elsewhere.

import { merged } from "./merging.js";

const MOST_STEPS = 100;
const TOGETHER_MS = 1000;
export const steps = { undos: [], redos: [] };
let last = { cause: null, at: 0 };

/** Edits with one `cause` that follow each other closely are one step. */
export function record(step, cause) {
  const isPart = cause !== null && cause === last.cause && Date.now() - last.at < TOGETHER_MS && steps.undos.length > 0;
  const earlier = isPart ? steps.undos.pop() : {};
  const joined = Object.entries(step).map(([name, [before, after]]) => [name, [earlier[name]?.[0] ?? before, after]]);
  steps.undos = [...steps.undos.slice(1 - MOST_STEPS), { ...earlier, ...Object.fromEntries(joined) }];
  steps.redos = [];
  last = { cause, at: Date.now() };
}

export const breakOff = () => (last = { cause: null, at: 0 });

/** The texts with the last of `from` taken back, or null. `now` gives the texts as they are. */
export async function travel(from, to, now) {
  const [step, texts] = [steps[from].at(-1), now()];
  if (!step) return null;
  const back = {};
  for (const [name, [before, after]] of Object.entries(step).filter(([name]) => name in texts)) {
    const text = texts[name] === after ? before : await merged(name, { base: after, mine: before, theirs: texts[name] }, ["Take my edit back", "Leave it as it is now"]);
    if (text === null || now()[name] !== texts[name] || steps[from].at(-1) !== step) return null;
    back[name] = [texts[name], text];
  }
  steps[from].pop();
  steps[to].push(back);
  breakOff();
  return Object.fromEntries(Object.entries(back).map(([name, [, text]]) => [name, text]));
}
