"""Find what may be used in a model's reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

from omnia.llm.model import ModelError, Request
from omnia.llm.reasoning import without_reasoning

LONGEST_REPLY = 200_000
# Tokens added to max_tokens where a model's hidden reasoning counts against it.
ROOM_TO_THINK = 8192

# Halves of surrogate pairs cannot be saved, and control characters would drive a terminal.
_UNFIT = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_STATUS = (
    r"too many requests|internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out"
    r"|rate limit (?:exceeded|reached)|quota exceeded"
).replace(" ", r"\ ")
_ERROR_TEXT = re.compile(
    rf"""
    [\[(*\s]{{0,4}}(?:
        (?:(?:api|http|server|proxy|upstream|provider|network|request|internal|fatal|openai)\ )?error
            (?:\ code)?(?:\*{{0,2}}:|\]|\ \(?[45]\d\d\b)
        | (?-i:[\w.]{{0,60}}[a-zI](?:Error|Exception)):
        | (?:http(?:/[\d.]+)?\ )?[45]\d\d:?\ (?:{_STATUS}|bad\ request|unauthorized|forbidden|not\ found)
        | (?:{_STATUS}|an\ (?:unexpected\ )?error\ (?:has\ )?occurred)
            (?:[.!\])]*$|:|[.,]\ (?:please\ )?(?:try|retry)\b)
        | traceback\ \(most\ recent | upstream\ connect\ error
    )
    | <!doctype\ html | <(?:html|head|body)\b | <\?xml
    """,
    re.IGNORECASE | re.VERBOSE,
)
_JSON_START = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)|\[\s*[{\["]""")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]', re.DOTALL)
_FENCED = re.compile(r"```[\w-]*\n(.*?)\n?```", re.DOTALL)


def fit(text: str) -> str:
    """Text that can be saved and shown."""
    return _UNFIT.sub("", text)


def token_count(usage: Any, name: str) -> int:
    reported = usage.get(name) if isinstance(usage, dict) else 0
    return reported if type(reported) is int and 0 <= reported < 2**31 else 0


def cut_off(request: Request, text: str) -> ModelError:
    remedy = "Try again, or raise max_tokens in the config or the server's context size."
    return ModelError(f"the {request.role}'s reply was cut off. {remedy}", text[:LONGEST_REPLY])


def blocked(request: Request, text: str) -> ModelError:
    remedy = "Try other words, or another model."
    return ModelError(f"the provider blocked or refused the {request.role}'s reply. {remedy}", text[:LONGEST_REPLY])


def unfinished(request: Request, text: str) -> ModelError:
    return ModelError(f"the {request.role}'s model did not finish a reply. Try again.", text[:LONGEST_REPLY])


def usable(reply: str, role: str, *, may_hold_error: bool = False) -> str:
    """The reply without its reasoning. The error never quotes it, as a player may read the error."""
    if len(reply) > LONGEST_REPLY:
        raise ModelError(f"the {role}'s reply is over {LONGEST_REPLY:,} characters. Try again.", fit(reply[:2000]))
    text = reply = fit(reply).strip()
    whole = _whole_json(text)
    if whole is None:
        text = without_reasoning(text)
        whole = _whole_json(text)
    if not _unfenced(text).strip():
        what = "only reasoning. Try again, or raise max_tokens" if text != reply else "nothing. Try again"
        raise ModelError(f"the {role}'s model replied with {what}.", reply)
    is_error = isinstance(whole, dict) and not may_hold_error and (whole.get("error") or whole.get("object") == "error")
    if is_error or _ERROR_TEXT.match(_unfenced(text)):
        raise ModelError(f"the {role}'s model replied with an error message. Check its server, and try again.", reply)
    return text if whole is None else _rewritten(text, whole)


def json_in(text: str) -> list[str]:
    """Each outermost JSON value in the text. A part of a broken one is never taken for the whole."""
    found, fault = [], "it holds no JSON object"
    for span in _spans(text):
        try:
            found.append(json.dumps(_clean(_loads(span)), ensure_ascii=False))
        except ValueError as error:
            fault = f"it is not valid JSON: {error}"
        except RecursionError:
            fault = "it is nested too deeply"
    if not found:
        raise ValueError(fault)
    return found


def _spans(text: str) -> Iterator[str]:
    end = 0
    while start := _JSON_START.search(text, end):
        depth, end = 0, len(text)
        for token in _JSON_TOKEN.finditer(text, start.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if depth == 0:
                end = token.end()
                break
        yield text[start.start() : end]


def _unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text)
    return fenced[1].strip() if fenced else text


def _whole_json(text: str) -> Any:
    """The object or list that the text is, or None. A reasoning mark in one of its strings hides only that string."""
    try:
        value = _loads(_unfenced(text))
        _clean(value)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _rewritten(text: str, value: Any) -> str:
    cleaned = _clean(value)
    return text if cleaned == value else json.dumps(cleaned, ensure_ascii=False)


def _loads(text: str) -> Any:
    return json.loads(text, strict=False, parse_constant=_refuse)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _clean(value: Any) -> Any:
    """JSON's escapes can spell what the raw text may not hold."""
    if isinstance(value, str):
        return without_reasoning(fit(value), is_data=True)
    if isinstance(value, list):
        return [_clean(item) for item in value]
    if isinstance(value, dict):
        return {_clean(key): _clean(item) for key, item in value.items()}
    return value
