// Her story: the premise, all that has reached her with her own turns among it, and the ending.

import { capital, fill, h, spoken } from "./dom.js";

const NEAR_THE_END_PX = 120;
const paragraphs = (text) => text?.split(/\n\s*\n/).map((each) => h("p", capital(each)));

export function storyView(sitting) {
  const [premise, early, ending] = [h(".premise"), h("p.beat.early"), h("section.ending", { role: "status", tabindex: -1 })];
  const list = h("ol", { role: "log", "aria-label": "The story" });
  const element = h(".story-so-far", { tabindex: 0, role: "group", "aria-label": "The story so far" }, premise, list, early, ending);
  let [sentences, shownEnding, isFollowing] = [[], "null", true];

  const keepUp = () => isFollowing && list.children.length + sentences.length > 0 && (element.scrollTop = element.scrollHeight);
  // Only she scrolls upwards, so only that lets go of the end.
  let lastTop = 0;
  element.addEventListener("scroll", () => {
    const isAtTheEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_THE_END_PX;
    if (isAtTheEnd || element.scrollTop < lastTop) isFollowing = isAtTheEnd;
    lastTop = element.scrollTop;
  });
  new ResizeObserver(keepUp).observe(element);

  function setEarly(all) {
    sentences = all;
    fill(early, all.length > 0 && spoken(`${all[0].speaker} says: “${all.map((each) => each.text).join(" ")}”`));
    keepUp();
  }

  sitting.on("news", ({ news, turns, restarts }) => {
    if (restarts) fill(list);
    const items = news.map((text) => h(text.startsWith("You ") ? "li.beat.own" : "li.beat", spoken(text)));
    for (const { prose, at } of turns.toReversed()) items.splice(at, 0, h("li.typed", prose));
    list.append(...items);
    isFollowing ||= turns.length > 0;
    setEarly([]);
  });
  sitting.on("sentence", (sentence) => setEarly([...sentences, sentence]));
  // They were of a turn that was never written.
  sitting.on("state", () => sitting.isBusy || !sentences.length || setEarly([]));

  sitting.on("scene", () => {
    const { scene } = sitting;
    fill(premise, paragraphs(scene.premise) ?? h("p", "The story waits for you. What do you say or do?"));
    if (shownEnding === JSON.stringify(scene.ending)) return keepUp();
    shownEnding = JSON.stringify(scene.ending);
    const { label, text, outcome } = scene.ending ?? {};
    fill(ending, scene.ending && [h("p.eyebrow", outcome ? `The end · you have ${outcome}` : "The end"), h("h2", capital(label)), paragraphs(text)]);
    isFollowing = true;
    // The page may only now be laid out.
    requestAnimationFrame(() => {
      keepUp();
      if (scene.ending) ending.focus({ preventScroll: true });
    });
  });

  return { element };
}
