// A Datalog goal or a SPARQL query.

import { counted, h, labelled, select } from "../dom.js";
import { drawing } from "./drawing.js";

const EXAMPLES = {
  Datalog: "believes(Who, S, P, O), not canon(S, P, O)",
  SPARQL: "SELECT ?event ?who { ?event o:heard-by/rdfs:label ?who }",
};
const MOST_ROWS = 500;
// Strings, IRIs, comments and prefixed names may have capitals too.
const NO_VARIABLE = /"(?:[^"\\]|\\.)*"|<[A-Za-z][\w+.-]*:[^\s<>]*>|%.*|:[\p{L}\p{N}_][\p{L}\p{N}_.-]*/gu;
const hasVariables = (goal) => /\b[A-Z]/.test(goal.replace(NO_VARIABLE, ""));

export function queryView(scene) {
  const drafts = { ...EXAMPLES };
  const language = select({ onchange: changeLanguage }, Object.keys(EXAMPLES).map((name) => [name, name]));
  const code = { spellcheck: "false", autocapitalize: "off", onkeydown: onKey };
  const text = h("textarea.code", { ...code, rows: 2, "aria-label": "Query", oninput: () => scene.forget((drafts[language.value] = text.value)) }, EXAMPLES.Datalog);
  const rules = h("textarea.code", { ...code, rows: 3, "aria-label": "Rules for this query", placeholder: "gossip(A) :- transmitted(A, _, _)." });
  const ownRules = h("details", h("summary", "Rules for this query"), rules);
  const prove = h("button", { onclick: () => scene.explain({ ...goal(), title: text.value }, prove) }, "Why?");
  const box = h(".scroll.results");
  const goal = () => ({ goal: text.value, rules: rules.value || null });

  const draw = drawing(box, async () => {
    if (!text.value.trim()) return null;
    const isGoal = language.value === "Datalog";
    const { rows, columns, answer, hints = [] } = await scene.read(isGoal ? { op: "query", tick: scene.tick, ...goal() } : { op: "sparql", query: text.value });
    const names = columns ?? Object.keys(rows[0] ?? {});
    const when = isGoal ? `at tick ${scene.tick}` : "over every tick";
    const status = (words) => h("p.muted", { role: "status" }, [words, ...hints].join(" "));
    if (answer != null || (isGoal && !names.length && !hasVariables(text.value))) return status(`${(answer ?? rows.length) ? "Yes" : "No"}, ${when}.`);
    if (rows.length && !names.length) return status(`Yes, ${when}.`);
    const cut = rows.length > MOST_ROWS ? `, of which the first ${MOST_ROWS} are shown` : "";
    const rowView = (row) => h("tr", names.map((name) => h("td", String(row[name] ?? ""))));
    return [
      status(`${counted(rows.length, "row")} ${when}${cut}.`),
      rows.length > 0 && h("table", h("thead", h("tr", names.map((name) => h("th", { scope: "col" }, name)))), h("tbody", rows.slice(0, MOST_ROWS).map(rowView))),
    ];
  });

  function changeLanguage() {
    scene.forget();
    text.value = drafts[language.value];
    ownRules.hidden = prove.hidden = language.value !== "Datalog";
    draw();
  }

  function onKey(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    draw();
  }

  const toolbar = h(".toolbar", labelled("Language", language), h("button.primary", { onclick: () => draw(), title: "Ctrl+Enter" }, "Run"), prove);
  return { element: h(".view.query", toolbar, h(".asking", text, ownRules), box), draw };
}
