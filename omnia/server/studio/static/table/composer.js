// The narrator's box for anyone's turn, and the buttons that move the story.

import { capital, fill, h, labelled } from "../dom.js";
import { offer } from "../see/drawing.js";
import { promptsButton } from "./side.js";

const RUN = 5;

export function composerView(table) {
  const key = `omnia-draft:${table.game}`;
  const placeholder = 'Leave this empty for a model, or write what they "say", *do* or (think)';
  const text = h("textarea.prose", { rows: 2, "aria-label": "The turn", placeholder, onkeydown: onKey, oninput: keep }, localStorage.getItem(key));
  const actor = h("select", { onchange: draw });
  // They are never `disabled`, which would drop the focus.
  const button = (spec, label, title, action) => h(spec, { title, onclick: ({ currentTarget }) => currentTarget.ariaDisabled === "true" || action() }, label);
  const undo = button("button.quiet", "Undo", table.players.length ? "Take back the player's last turn, and all since" : "Take back the last turn", () => table.move("undo_turn"));
  const retry = button("button.quiet", "Retry", "Have the models play it again", () => table.move("retry_turn"));
  const run = button("button", "", null, () => (isBusy() ? table.stop() : table.move("play", {}, RUN - 1)));
  const send = button("button.primary", "", "Enter", submit);
  const [status, problem] = [h("span.muted", { role: "status" }), h("p.problem", { role: "alert" })];
  const element = h(".composer", problem, text, h(".toolbar", labelled("Who acts", actor), status, undo, retry, run, send));
  let shownFailure = null;

  const isBusy = () => table.isBusy || table.scene.is_waiting;
  const whoActs = () => actor.value || table.scene.next_actor;

  function keep() {
    if (text.value) localStorage.setItem(key, text.value);
    else localStorage.removeItem(key);
    draw();
  }

  async function submit() {
    const prose = text.value.trim() || null;
    if (prose?.startsWith("/")) return draw((table.failure = { lead: "", message: "Nothing that starts with / is said aloud. Undo and Retry are buttons here." }));
    if (!(await table.move("play", { prose, actor: whoActs() }))) return;
    // What has been typed since stays.
    if (prose && text.value.trimStart().startsWith(prose)) text.value = text.value.trimStart().slice(prose.length).trimStart();
    actor.value = "";
    keep();
  }

  function onKey(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send.click();
  }

  function draw() {
    if (!table.scene) return;
    const { next_actor: next, played, ending } = table.scene;
    offer(actor, [["", next ? `Next: ${table.nameOf(next)}` : "Nobody"], ...table.cast.map(({ id, label }) => [id, label])]);
    const isByHand = Boolean(text.value.trim()) || table.players.includes(whoActs());
    fill(send, isByHand ? "Send" : "Play a turn").ariaDisabled = String(isBusy() || !whoActs() || (isByHand && !text.value.trim()));
    fill(run, isBusy() ? "Stop" : `Play ${RUN} turns`).ariaDisabled = String(!isBusy() && !next);
    run.hidden = table.players.length > 0 && !isBusy();
    undo.ariaDisabled = retry.ariaDisabled = String(isBusy() || !played);
    const state = isBusy() ? "The story moves…" : ending ? `The end: ${ending.label}` : next ? "" : "Nobody can act any more.";
    if (status.textContent !== state) fill(status, state);
    const failed = table.isBusy ? null : table.failure;
    if (failed === shownFailure) return;
    shownFailure = failed;
    fill(problem, failed && [h("span", `${failed.lead} ${capital(failed.message)}`.trim()), failed.code === "model" && promptsButton(table, null, "the failed turn")]);
  }

  return { element, draw };
}
