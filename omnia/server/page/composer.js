// The box for her own words, and what she is told of a wait or a failure. Her words leave it only once they are played.

import { capital, fill, h } from "./dom.js";

const HELP = "Tap a move, or write what you \"say\", *do* or (think). Enter sends it, and Shift+Enter starts a new line.";
const PROBLEMS = {
  model: "The model failed, so that turn was not played. Try again, or tap a move, which needs no model.",
  offline: "No answer came. If it is not in the story, try again: it will not be played twice.",
};
const LONGEST = 8000;
const plain = (text) => text.normalize().trim();

export function composerView(sitting) {
  const text = h("textarea.prose", { rows: 1, enterkeyhint: "send", "aria-label": "Your turn", placeholder: '"Say", *do* or (think)', onkeydown: onKey, oninput: () => keep(note = null) });
  // They are never `disabled`, which would drop the focus. The second click of a double one stops nothing.
  const send = h("button.primary", { onclick: ({ detail }) => (sitting.isBusy ? detail < 2 && sitting.stop() : submit()) });
  const undo = h("button.quiet", { onclick: () => sitting.act("undo_turn") }, "Undo");
  const [words, again] = [h("span", { role: "status" }), h("button", { onclick: () => sitting.act("play") })];
  const notice = h(".notice", words, again);
  const element = h(".composer", notice, h(".row", text, undo, send));
  // What she last sent, until it is known to have been played. `note` is the page's own word to her.
  let [key, sent, note, lastTurn] = [null, null, null, null];

  function keep() {
    try {
      if (text.value) localStorage.setItem(key, JSON.stringify({ draft: text.value, sent }));
      else localStorage.removeItem(key);
    } catch {
      // With no storage, the browser asks before it leaves.
      onbeforeunload = (event) => void (text.value && event.preventDefault());
    }
    draw();
  }

  /** What she has typed since stays. */
  function played() {
    const rest = text.value.normalize().trimStart();
    if (rest.startsWith(sent.prose)) text.value = rest.slice(sent.prose.length).trimStart();
    sent = null;
    keep();
  }

  function settle() {
    if (!sent || lastTurn?.number !== sent.after + 1 || plain(lastTurn.prose) !== sent.prose) return;
    played();
  }

  async function submit() {
    const prose = plain(text.value);
    if (!prose || sitting.isBusy || !sitting.scene.can_act) return;
    if (prose.startsWith("/")) return command(prose);
    if (prose.length > LONGEST) return draw((note = `A turn may have ${LONGEST.toLocaleString("en")} characters. Shorten it.`));
    const mine = (sent = { prose, after: sitting.scene.played });
    keep((note = null));
    if ((await sitting.act("play", { prose })) && sent === mine) played();
  }

  function command(line) {
    const isUndo = /^\/undo$/i.test(line) && sitting.scene.may_undo;
    if (/^\/\w*$/.test(line)) text.value = "";
    note = isUndo ? null : `Nothing that starts with / is said aloud. ${HELP}`;
    keep();
    if (isUndo) sitting.act("undo_turn");
  }

  function onKey(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit();
  }

  function draw() {
    const { scene, isBusy, problem } = sitting;
    if (!scene) return;
    const isStuck = !scene.can_act && !scene.ending;
    // Her turn may have been played though no answer came.
    const failure = problem && !(problem.code === "offline" && scene.played > problem.after) && (PROBLEMS[problem.code] ?? capital(problem.message));
    const standing = scene.unanswered ? "Your turn was played, but not everyone has answered." : isStuck ? "You cannot act just now." : "";
    const said = isBusy ? "The story moves…" : note || failure || standing;
    if (words.textContent !== said) fill(words, said);
    notice.className = `notice ${isBusy ? "waiting" : failure && !note ? "failed" : ""}`;
    fill(again, isStuck ? "Let the story go on" : "Wait for an answer").hidden = isBusy || !(scene.unanswered || isStuck);
    fill(send, isBusy ? "Stop" : "Send").ariaDisabled = String(!isBusy && !(scene.can_act && text.value.trim()));
    text.hidden = send.hidden = Boolean(scene.ending) && !text.value;
    undo.hidden = !scene.may_undo || !scene.played;
    undo.ariaDisabled = String(isBusy);
  }

  sitting.on("news", ({ turns, restarts }) => settle((lastTurn = turns.at(-1) ?? (restarts ? null : lastTurn))));
  sitting.on("state", draw);
  sitting.on("scene", () => {
    if (key) return;
    // Not by her token, so that her words outlast a new link.
    key = `omnia-draft:${sitting.save}:${sitting.scene.view.name}`;
    ({ draft: text.value = "", sent = null } = stored(key));
    settle();
  });

  return { element, draft: () => text.value };
}

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key)) ?? {};
  } catch {
    return {};
  }
}
