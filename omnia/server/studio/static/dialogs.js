// Questions and notices.

import { capital, fill, h } from "./dom.js";

let fading;

export function toast(message, tone = "bad") {
  const box = document.getElementById("toast");
  fill(box, h("p", { class: tone }, message));
  clearTimeout(fading);
  fading = setTimeout(() => fill(box), tone === "bad" ? 9000 : 5000);
}

/** `actions` maps each button's text to what it does; the last is the default. An error keeps the dialog open. */
export function dialog(title, body, actions, dismiss = "Cancel") {
  const problem = h("p.problem", { role: "alert" });
  const attempt = (action) => async (event) => {
    event.preventDefault();
    try {
      await action(() => box.close());
    } catch (error) {
      fill(problem, capital(error.message));
    }
  };
  const buttons = Object.entries(actions).map(([text, action], n, all) =>
    h(n === all.length - 1 ? "button.primary" : "button", { type: n === all.length - 1 ? "submit" : "button", onclick: attempt(action) }, text),
  );
  const footer = h("footer", h("button.quiet", { type: "button", onclick: () => box.close() }, dismiss), buttons);
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, h("form", h("h2", title), body, problem, footer));
  document.body.append(box);
  box.showModal();
  return box;
}
