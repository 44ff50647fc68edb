// Joining two changes to one text. Where they touch the same lines, the author chooses.

import { api } from "./api.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";

/** Gives the joined text, or null if she cancels. `sides` says what to call `mine` and `theirs`. */
export async function merged(name, texts, sides) {
  const { text, clashes } = await api("merge", texts);
  if (text !== null) return text;
  const clashView = (clash, n) => {
    const option = (value, title) => h("label.choice", h("input", { type: "radio", name: `clash-${n}`, value }), title, clash[value] !== undefined && h("pre", clash[value] || "(nothing)"));
    return h("fieldset", h("legend", `${name}, line ${clash.line}`), option("mine", sides[0]), option("theirs", sides[1]), option("both", "Keep both"));
  };
  const body = clashes.map(clashView);
  return new Promise((resolve) => {
    const choose = async (close) => {
      const choices = body.map((each) => each.querySelector(":checked")?.value);
      if (choices.includes(undefined)) throw new Error("Choose for each place.");
      resolve((await api("merge", { ...texts, choices })).text);
      close();
    };
    dialog("Both changed the same lines", body, { "Keep these": choose }).addEventListener("close", () => resolve(null));
  });
}
