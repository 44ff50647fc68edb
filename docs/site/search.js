// Shows what MkDocs's own index and lunr find. MkDocs's script needs a server, and reads `o:persona` as a query on a field.
const MOST = 30;
const sought = new URLSearchParams(location.search).get("q") ?? "";
const results = document.getElementById("mkdocs-search-results");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showResults({ docs }) {
  // A page's own entry repeats all its sections, and its first section stands for it.
  const titles = new Map(docs.map((doc) => [doc.location, doc.title]));
  const sections = docs.filter((doc) => doc.location.includes("#"));
  const pageOf = (doc) => titles.get(doc.location.split("#")[0]);
  lunr.tokenizer.separator = /[^\p{L}\p{N}]/u;
  const index = lunr(function () {
    // Terms such as o:when and o:after are common words too.
    this.pipeline.remove(lunr.stopWordFilter);
    this.field("title", { boost: 4 });
    this.field("page");
    this.field("text");
    sections.forEach((doc, id) => this.add({ ...doc, page: pageOf(doc), id }));
  });
  const typed = lunr.tokenizer(sought).filter((word) => word.toString() !== "o");
  const telling = typed.filter(lunr.stopWordFilter);
  const words = (telling.length ? telling : typed).map(String);
  const matched = ({ matchData }) => Object.keys(matchData.metadata).length;
  const found = index.query((query) => query.term(words)).sort((a, b) => b.score * matched(b) - a.score * matched(a)).slice(0, MOST);
  const [longest] = [...words].sort((one, other) => other.length - one.length);
  const articles = (words.length ? found : []).map(({ ref }) => {
    const { location: href, title, text } = sections[ref];
    const heading = [...new Set([pageOf(sections[ref]), title])].join(": ");
    const start = Math.max(text.toLowerCase().indexOf(longest) - 60, 0);
    const excerpt = `${start ? "…" : ""}${text.slice(start, start + 220)}…`;
    return element("article", {}, element("h3", {}, element("a", { href }, heading)), element("p", {}, excerpt));
  });
  results.replaceChildren(...(articles.length ? articles : [element("p", {}, "No page has any of those words.")]));
}

if (results) {
  document.getElementById("mkdocs-search-query").value = sought;
  for (const src of ["search/lunr.js", "search/pages.js"]) {
    document.head.append(element("script", { src, async: false }));
  }
}
