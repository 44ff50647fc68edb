"""Take a model's reasoning out of its reply. Each family of models marks it in its own way, so this goes by shape."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple


def _brackets(side: str) -> str:
    signs = map(chr, (*range(0x21, 0xC0), *range(0x2000, 0x3020), *range(0xFE30, 0xFF66)))
    return re.escape(
        "".join(each for each in signs if not each.isalpha() and re.search(side, unicodedata.name(each, "")))
    )


_LEFT, _RIGHT = _brackets("LEFT(?!.*RIGHT)|LESS-THAN"), _brackets("RIGHT(?!.*LEFT)|GREATER-THAN")
# Prose puts any word in these, so they are a tag only as one of a pair.
_OF_PROSE = "(（“‘«‹「『《"
_MARK = re.compile(
    rf"""
    <\|channel\|?>\s?(?P<channel>[a-z]+)(?:[^\n]{{0,80}}?<\|message\|>)? | (?P<bare>assistantfinal)
    | (?P<left>[{_LEFT}])(?P=left)?(?P<bar>[|｜]?)\ ?(?P<slash>[/\\]?)\ ?
      (?P<name>[^\W\d][\w:.▁-]{{0,60}}+)(?P<rest>[\s=][^{_LEFT}{_RIGHT}|｜]{{0,200}}+)?
      /?(?P<last_bar>[|｜]?)(?P<right>[{_RIGHT}])(?P=right)?
    """,
    re.VERBOSE,
)
# The header of the model's own turn, which a server may leave in.
_HEADER = re.compile(
    r"\s*(?:<[|｜]?(?:im_)?(?:start|turn)\w{0,12}[|｜]?>(?:assistant|model)\b(?:<\|end_header_id\|>)?|<.assistant.>)",
    re.I,
)
# Marks that hold the reasoning themselves: a comment, a labelled fence, and "[Thinking: ...]".
_ASIDE = re.compile(r"<!--|(?:```|[\[<{【])(?P<label>[^\W\d][\w -]{0,30}+)(?::\s|\n)")
_ASIDE_ENDS = {"<!": "-->", "`": "```", "[": r"\[|\]", "<": "<|>", "{": "{|}", "【": "【|】"}

_THINKING = re.compile(
    r"(?:inner|internal)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analy(?:sis|[sz]e|[sz]ing)|reflect(?:ions?|ing)?"
    r"|scratch(?:pad|work)?|monologue|deliberation|rationale|plan(?:ning)?|cot)(?:process)?|思考|思维链?|推理|分析"
)
_ANSWER = {"answer", "final", "output", "reply", "response", "solution"}
_BEGIN, _END = {"begin", "start"}, {"end", "stop"}
_FILLER = {"of", "my", "chain", "process", "inner", "internal", "private", "hidden", "pad"}
_STYLE = {"b", "i", "u", "p", "q", "em", "br", "sub", "sup", "big", "small", "strong", "font", "color", "center"}
_END_TOKENS = ("</s>", "<eos>", "<end_of_turn>")


class _Mark(NamedTuple):
    start: int
    end: int
    # A token is a special token that says nothing of what it parts.
    kind: Literal["thinking", "answer", "token", "unknown"]
    name: str
    closes: bool
    # It counts even with no partner.
    is_sure: bool = True
    # Nothing that a model writes as text looks like it.
    is_special: bool = False


def without_reasoning(text: str, *, is_data: bool = False) -> str:
    """A block that is never closed runs to the end, and one that was never opened began at the start.

    What is in a pair of unknown tags is taken for reasoning too, unless the text is data, which may be markup.
    """
    if header := _HEADER.match(text):
        text = text[header.end() :].lstrip()
    text = _without_asides(text, is_data)
    marks = [mark for mark in _marks(text) if mark.kind in ("thinking", "token") or not is_data]
    last_closed = {mark.name: mark.start for mark in marks if mark.closes}
    kept: list[str] = []
    blocks: list[_Mark] = []
    depths: Counter[str] = Counter()
    start, has_answer = 0, False
    for mark, following in zip(marks, [*(each.start for each in marks[1:]), len(text)], strict=False):
        is_paired = depths[mark.name] > 0 if mark.closes else last_closed.get(mark.name, -1) > mark.start
        if not (is_paired or mark.is_sure):
            continue
        if not blocks:
            kept.append(text[start : mark.start])
        start = mark.end
        if mark.kind == "answer" and not mark.closes and (mark.is_special or not blocks):
            # What led up to the answer is no part of it.
            kept, blocks, depths, has_answer = kept if has_answer else [], [], Counter(), True
        elif mark.closes and is_paired:
            while (name := blocks.pop().name) != mark.name:
                depths[name] -= 1
            depths[name] -= 1
        elif mark.closes and blocks and mark.kind == blocks[-1].kind == "thinking":
            depths[blocks.pop().name] -= 1
        elif mark.closes and (mark.kind == "thinking" or (mark.kind == "unknown" and not blocks)):
            kept, blocks, depths, has_answer = [], [], Counter(), False
        elif mark.closes and blocks:
            continue
        elif mark.kind != "answer" or not blocks:
            if mark.kind == "token" and not (is_paired or blocks) and text[mark.end : following].strip():
                # Either side of it may be the reasoning.
                kept.clear()
            blocks.append(mark._replace(name="") if mark.closes else mark)
            depths[blocks[-1].name] += 1
    if start == 0:
        return text
    # A line break keeps the pieces from joining into a new mark.
    return "\n".join(piece.strip() for piece in (*kept, "" if blocks else text[start:]) if piece.strip())


def _marks(text: str) -> Iterator[_Mark]:
    for found in _MARK.finditer(text):
        if found["bare"] or found["channel"] == "final":
            yield _Mark(*found.span(), "answer", "final", closes=False, is_special=True)
        elif found["channel"]:
            yield _Mark(*found.span(), "thinking", "channel", closes=False)
        elif (mark := _tag(found)).name not in _STYLE:
            yield mark


def _tag(found: re.Match[str]) -> _Mark:
    left, rest = found["left"], found["rest"] or ""
    is_special = bool(found["bar"] or found["last_bar"]) or found[0] in _END_TOKENS
    is_code = is_special or bool(re.search(r"\w[_:]\w", found["name"]))
    words = _words(found["name"] + re.split(r"\s[\w-]+=|=", rest)[0])
    # In angle brackets, or before an equals sign, what follows the name is attributes.
    if not (is_code or _is_thinking(words)) and ("=" in rest or (left == "<" and not found[0].startswith("< "))):
        words, is_code = _words(found["name"]), True
    named = [word for word in words if word not in _BEGIN | _END | {"of"}]
    is_bound = bool(set(words) & (_BEGIN | _END))
    has_slash = bool(found["slash"] or (found["last_bar"] and not found["bar"]))
    closes = has_slash or bool(_END.intersection(words))
    is_sure = left not in _OF_PROSE or has_slash
    span, name = found.span(), " ".join(named)
    if _is_thinking(words) or (is_code and any(map(_THINKING.fullmatch, words))) or (is_special and name == "channel"):
        return _Mark(*span, "thinking", name, closes, is_sure)
    if named and _ANSWER.issuperset(named):
        return _Mark(*span, "answer", name, closes, is_sure and (is_code or is_bound or has_slash), is_special)
    if is_special:
        return _Mark(*span, "token", f"|{name}", closes)
    # "[dead end]" does not close "[dead]".
    return _Mark(*span, "unknown", f"{name}…" if is_bound else name, closes, has_slash and left not in _OF_PROSE)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _is_thinking(words: list[str]) -> bool:
    """True of "chain of thought", and not of "lost in thought"."""
    named = [word for word in words if word not in _FILLER and word not in _BEGIN and word not in _END]
    return bool(named) and all(map(_THINKING.fullmatch, named))


def _without_asides(text: str, is_data: bool) -> str:
    kept, start, at = [], 0, 0
    while found := _ASIDE.search(text, at):
        at, label = found.end(), found["label"]
        if _is_thinking(_words(label)) if label else not is_data:
            kept.append(text[start : found.start()])
            depth, start = 1, len(text)
            for sign in re.compile(_ASIDE_ENDS[found[0][0] if label else "<!"]).finditer(text, at):
                depth += 1 if sign[0] in "[<{【" else -1
                if depth == 0:
                    start = sign.end()
                    break
            at = start
    return "\n".join(piece.strip() for piece in (*kept, text[start:]) if piece.strip()) if kept else text
