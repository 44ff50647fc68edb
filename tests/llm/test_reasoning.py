"""A model's reasoning is never story, however it is marked."""

import itertools

import pytest

from omnia.llm import ModelError
from tests.llm.test_router import prose, typed

NAMES = [
    "think",
    "Thinking",
    "THOUGHT",
    "reasoning",
    "analysis",
    "reflection",
    "scratch_pad",
    "inner monologue",
    "思考",
]
FORMS = [
    ("<{}>", "</{}>"),
    ("[{}]", "[/{}]"),
    ("[[{}]]", "[[/{}]]"),
    ("{{{}}}", "{{/{}}}"),
    ("◁{}▷", "◁/{}▷"),
    ("⟨{}⟩", "⟨/{}⟩"),
    ("【{}】", "【/{}】"),
    ("< {} >", "< / {} >"),
    ("<seed:{}>", "</seed:{}>"),
    ('<{} effort="high">', "</{}>"),
    ("<|{}|>", "<|/{}|>"),
    ("<|{}>", "<{}|>"),
    ("<｜{}▁begin｜>", "<｜{}▁end｜>"),
    ("<|begin_of_{}|>", "<|end_of_{}|>"),
    ("[Start {}]", "[End {}]"),
]


@pytest.mark.parametrize(("opening", "closing"), FORMS)
def test_a_block_closed_unopened_or_unclosed(opening, closing):
    for name in NAMES:
        start, end = opening.format(name), closing.format(name)
        for reply in (f"{start}SECRET{end}Hello.", f"SECRET。{end}\nHello.", f"Hello. {start}SECRET"):
            assert prose(reply) == "Hello.", reply


@pytest.mark.parametrize(
    "reply",
    [
        '<|channel>thought\nNot "SECRET".<channel|>Hello.',
        "SECRET<channel|>Hello.<turn|>",
        "<|channel|>commentary<|message|>SECRET<|end|><|start|>assistant<|channel|>final<|message|>Hello.<|return|>",
        "analysisSECRET.assistantfinalHello.",
        "<|START_THINKING|>SECRET<|END_THINKING|><|START_RESPONSE|>Hello.<|END_RESPONSE|>",
        "<|think|>SECRET<|answer|>Hello.",
        "Here are my steps: SECRET\n[BEGIN FINAL RESPONSE]Hello.[END FINAL RESPONSE]",
        "SECRET<answer>Hello.</answer>",
        "<answer>Hello.</answer>SECRET",
        "<think>Use <answer> tags, and </b> or </x>. SECRET</think><answer>Hello.</answer>",
        "<think>a<reflection>b</reflection>SECRET</think>Hello.",
        "<thinking>SECRET</think>Hello.",
        "Perhaps <answer>SECRET</answer>? No.</think>Hello.",
        "(think)SECRET(/think)Hello.",
        "«think»SECRET«/think»Hello.",
        "<antThinking>SECRET</antThinking>Hello.",
        "<denken>SECRET</denken>Hello.",
        "SECRET</musing>Hello.",
        "[notes]SECRET[/notes]Hello.",
        "[BEGIN NOTES]SECRET[END NOTES]Hello.",
        '<details type="reasoning"><summary>a</summary>SECRET</details>Hello.',
        "<|mull_start|>SECRET<|mull_end|>Hello.",
        "[Thinking: [a] SECRET] Hello.",
        "```thinking\nSECRET\n```\nHello.",
        "<!-- SECRET -->Hello.",
        "Hello.<|im_end|>\n<|im_start|>user\nSECRET<|im_end|>\n<|im_start|>assistant\nSECRET",
        "<|im_start|>assistant\nHello.<|im_end|>",
        "<|start_header_id|>assistant<|end_header_id|>\n\nHello.<|eot_id|>",
        "Hello.<｜end▁of▁sentence｜>",
        "Hello.</s>",
    ],
)
def test_only_the_answer_is_left(reply):
    assert prose(reply) == "Hello."


@pytest.mark.parametrize(
    "reply", ["SECRET<|sep|>SECRET", "<|unused3|>SECRET", "SECRET<|end|>SECRET", "[Thought: SECRET"]
)
def test_when_either_side_may_be_reasoning_neither_is_story(reply):
    with pytest.raises(ModelError, match="only reasoning"):
        prose(reply)


@pytest.mark.parametrize(
    "story",
    [
        "If a < b and thought > deed, I <3 you </3.",
        '*thinks* "Well." (thinking) [thoughtfully] [lost in thought] [thinks for a moment] [sic] [1]',
        "She said “think”, «reason» and 「思考」 (end of thought).",
        "It is <i>not</i> [b]mine[/b].<br/>",
        "[dead] men, a [dead end], and [the end]. Write your [answer] here.",
        "<<Halt!>> he cries. <treason> [Plan B] [Note: shut] {sighs} and/or [either/or] >_<",
    ],
)
def test_prose_with_brackets_stays(story):
    assert prose(story) == story


def test_a_value_keeps_its_markup_and_loses_its_reasoning():
    value, _ = typed({"text": "◁think▷SECRET◁/think▷<name>Ada</name> <!-- x -->"})
    assert value.text == "<name>Ada</name> <!-- x -->"


def test_no_mix_of_other_marks_opens_a_block():
    others = ["", "<x>", "</x>", "<|end|>", "[think]", "<answer>", "</answer>", "(/x)", "[Note: ", "<!-- a -->"]
    for before, within in itertools.product(others, repeat=2):
        try:
            story = prose(f"{before}Well.<think>a {within} SECRET</think>Hello.")
        except ModelError:
            continue
        assert "SECRET" not in story, (before, within)
