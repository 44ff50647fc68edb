// A file as text, in CodeMirror. It has no history of its own, as the studio's Undo covers forms and texts alike.

import { fill, h } from "../dom.js";
import { edit, on, source } from "../source.js";
import * as cm from "../vendor/codemirror.js";

const word = (regex, token, next) => ({ regex, token, next });
const COMMON = [
  word(/"(?:[^"\\]|\\.)*"?/, "string"),
  word(/<[^<>\s]*>|\w+:[\w-]+/, "typeName"),
  word(/:[^\s,;()"]*[^\s,;()".]/, null),
  word(/(?:\d+(?:\.\d+)?|true|false)\b/, "number"),
];
const language = (line, start) =>
  cm.StreamLanguage.define(cm.simpleMode({ start: [...start, ...COMMON, word(/\w+/, null)], long: [word(/.*?"""/, "string", "start"), word(/.+/, "string")], languageData: { commentTokens: { line } } }));
const TURTLE = language("#", [word(/#.*/, "comment"), word(/"""/, "string", "long"), word(/@\w+|a(?=\s)/, "keyword")]);
const RULES = language("%", [word(/%.*/, "comment"), word(/:-|(?:not|count|sum|min|max)\b/, "keyword")]);
const colour = (name) => ({ color: `var(--${name})` });
const THEME = cm.EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
  ".cm-scroller": { font: "13px/21px var(--mono)", fontVariantLigatures: "none" },
  ".cm-content": { caretColor: "var(--ink)" },
  ".cm-gutters, .cm-panels, .cm-tooltip": { borderColor: "var(--line)", background: "var(--sunken)", color: "var(--muted)" },
  ".cm-activeLine": { background: "color-mix(in srgb, var(--accent) 8%, transparent)" },
  ".cm-button, .cm-textfield": { background: "var(--surface)", color: "var(--ink)" },
  ".tok-comment": colour("muted"),
  ".tok-string": colour("good"),
  ".tok-typeName": colour("accent"),
  ".tok-number": colour("warn"),
  ".tok-keyword": colour("odd"),
});

/** The one stretch in which two texts differ. */
function difference(before, after) {
  let [from, kept] = [0, 0];
  while (from < before.length && before[from] === after[from]) from += 1;
  while (kept < Math.min(before.length, after.length) - from && before.at(-1 - kept) === after.at(-1 - kept)) kept += 1;
  return { from, to: before.length - kept, insert: after.slice(from, after.length - kept) };
}

export function editorView() {
  const [notice, holder] = [h("p.banner"), h(".text")];
  const element = h(".editor", notice, holder);
  // In a shadow root its styles need no <style>, which the page's policy forbids.
  const root = holder.attachShadow({ mode: "open" });
  const view = new cm.EditorView({ parent: root, root });
  let name = null;

  function stateOf(file) {
    const onEdit = (update) => update.docChanged && edit({ [file.name]: update.state.doc.toString() }, `text ${file.name}`);
    const extensions = [
      ...[cm.lineNumbers(), cm.lintGutter(), cm.highlightActiveLine(), cm.highlightSpecialChars(), cm.highlightSelectionMatches(), cm.bracketMatching()],
      cm.keymap.of([...cm.defaultKeymap, ...cm.searchKeymap]),
      file.name.toLowerCase().endsWith(".dl") ? RULES : TURTLE,
      cm.syntaxHighlighting(cm.classHighlighter),
      THEME,
      cm.EditorState.readOnly.of(!file.is_utf8),
      cm.EditorView.contentAttributes.of({ "aria-label": `The text of ${file.name}` }),
      cm.EditorView.updateListener.of(onEdit),
    ];
    return cm.EditorState.create({ doc: file.text, extensions });
  }

  function load() {
    const [file, text] = [source.files.get(name), view.state.doc.toString()];
    if (!file || element.hidden) return;
    if (view.state.readOnly === file.is_utf8) view.setState(stateOf(file));
    else if (text !== file.text) view.dispatch({ changes: difference(text, file.text) });
    fill(notice, "This file is not UTF-8 text, so it cannot be edited here. Save it as UTF-8 in your own editor.").hidden = file.is_utf8;
  }

  function markFindings() {
    if (source.validation?.revision !== source.revision) return;
    const { doc } = view.state;
    const own = source.validation.findings.filter(({ file, line }) => file === name && line >= 1 && line <= doc.lines);
    view.dispatch(cm.setDiagnostics(view.state, own.map(({ line, severity, message, remedy }) => ({ from: doc.line(line).from, to: doc.line(line).to, severity, message: `${message} ${remedy}` }))));
  }

  function open(file, line) {
    if (file !== name) view.setState(stateOf(source.files.get(file)));
    name = file;
    load();
    markFindings();
    if (!line) return;
    const anchor = view.state.doc.line(Math.min(line, view.state.doc.lines)).from;
    view.dispatch({ selection: { anchor }, effects: cm.EditorView.scrollIntoView(anchor, { y: "center" }) });
    view.focus();
  }

  on("texts", load);
  on("findings", markFindings);
  return { element, open };
}
