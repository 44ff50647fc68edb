// What she has concluded, doubts, was told, saw and knows.

import { coalesced } from "./coalesced.js";
import { capital, fill, h, spoken } from "./dom.js";

const PARTS = { concluded: "You have concluded", doubts: "You doubt", told: "You were told", saw: "You saw", knows: "You know" };

export function notebookView(sitting) {
  const parts = Object.entries(PARTS).map(([name, title]) => {
    const [count, list] = [h("span.muted"), h(".notes")];
    return { name, count, list, element: h("details", { open: name !== "saw" && name !== "knows" }, h("summary", title, " ", count), list) };
  });
  const problem = h("p.problem");
  const element = h(".notebook", { tabindex: 0, role: "group", "aria-label": "Your notebook" }, problem, parts.map((part) => part.element));
  const listView = (notes) => h("ul", notes.map(({ text }) => h("li", spoken(text))));

  function bySpeaker(notes) {
    return [...Map.groupBy(notes, (note) => note.by)].map(([by, his]) => [h("h3", by === null ? "By someone" : `By ${by}`), listView(his)]);
  }

  const draw = coalesced(async () => {
    try {
      const notebook = await sitting.notebook();
      for (const { name, count, list } of parts) {
        fill(count, String(notebook[name].length));
        fill(list, notebook[name].length ? (name === "told" ? bySpeaker : listView)(notebook[name]) : h("p.muted", "Nothing yet."));
      }
      fill(problem);
    } catch (error) {
      fill(problem, error.code ? capital(error.message) : "This may be out of date, as the line has dropped.");
    }
  });

  return { element, draw };
}
