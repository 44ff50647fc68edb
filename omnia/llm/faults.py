"""What went wrong at a provider: whether it may pass, and what to tell the user."""

import email.utils
import json
import math
import os
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx2

from omnia.errors import brief
from omnia.llm.credentials import Credentials
from omnia.llm.model import ModelError

_LONGEST_LOGGED = 4000
# A server that asks for a longer wait, in seconds, will not be ready within our retries.
_LASTING_WAIT = 300
# Google says "you exceeded your current quota" of a minute's quota too, so those words decide nothing.
_SPENT = re.compile(r"insufficient.(?:quota|balance|credit|funds)|per.?(?:day|month)|daily|monthly|limit: 0\b", re.I)
# Groq's code for one sample that was not JSON.
BAD_SAMPLE = "json_validate_failed"
# The status that an error inside a 200 stands for, if it has a name and no number.
_NAMED = {429: "rate.?limit|quota|exhausted", 503: "overloaded|unavailable|server.error|time.?out"}


class Fault(ModelError):
    """`reply` is the server's body, and `wait` the seconds that it asked for."""

    def __init__(
        self, message: str, reply: str = "", *, status: int = 0, may_pass: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(message, reply)
        self.status, self.may_pass, self.wait = status, may_pass, wait


@dataclass(frozen=True)
class Faults:
    """Those of one server. A player may read their messages, so none quotes a key or a prompt."""

    url: str
    key_name: str
    credentials: Credentials

    def answer_in(self, response: httpx2.Response, text: str, sent: Mapping[str, Any], tries: int) -> dict[str, Any]:
        """The JSON object of a good response. Any other raises."""
        status, answer = response.status_code, _parsed(text)
        error = _error_in(answer)
        if status == 200 and not error:
            if not isinstance(answer, dict):
                raise self.malformed("something other than a JSON object" if text.strip() else "an empty reply", text)
            return answer
        what = f"answered {status}"
        if status == 200:
            what, status = "sent an error", _status_of(error)
        wait = 0.0 if BAD_SAMPLE in text else _asked_wait(response.headers.get("Retry-After", ""), text)
        may_pass, remedy = self._judged(status, text, wait)
        # A server that refuses a key often quotes part of it.
        detail, text = ("", "") if status == 401 else (self._detail(error or answer, sent), text)
        message = f"the server at {self.url} {what}{_after(tries)}{detail}. {remedy}"
        raise Fault(message, self._logged(text), status=status, may_pass=may_pass, wait=wait)

    def malformed(self, what: str, body: Any) -> Fault:
        remedy = "Check the base URL and the provider, and try again."
        return Fault(f"the server at {self.url} sent {what}. {remedy}", self._logged(body))

    def late(self, timeout: float, tries: int) -> Fault:
        problem = f"the server at {self.url} did not answer within {timeout:g} s{_after(tries)}"
        return Fault(f"{problem}. Try again, or raise timeout in the config.", may_pass=True)

    def unreachable(self, error: BaseException, tries: int) -> Fault:
        was_cut = isinstance(error, httpx2.RemoteProtocolError) and re.match("Server disconn|peer closed", str(error))
        if was_cut or isinstance(error, httpx2.ReadError | httpx2.WriteError):
            remedy = "Check that it is running, and try again."
            return Fault(f"the server at {self.url} hung up{_after(tries)}. {remedy}", may_pass=True)
        # An error's own text may quote what was sent or received. The system's words for its cause do not.
        why = type(error).__name__
        while cause := error.__cause__ or error.__context__:
            error = cause
            if isinstance(error, OSError) and error.errno and error.strerror:
                why = error.strerror if isinstance(error, ssl.SSLError) or error.errno < 0 else os.strerror(error.errno)
        remedy = "Check the address and any proxy, and that it is running."
        return Fault(f"cannot reach the server at {self.url} ({why}). {remedy}")

    def _judged(self, status: int, text: str, wait: float | None) -> tuple[bool, str]:
        """Whether the fault may pass, and the remedy."""
        when = f" It asks for a wait of {wait / 60:,.0f} minutes." if wait and _LASTING_WAIT < wait < math.inf else ""
        if status == 402 or (status == 429 and (when or _SPENT.search(text))):
            return False, f"The quota or credit is spent.{when} Add to it, let it renew, or use another model."
        if status == 429:
            return True, "This is a rate limit, which passes. Wait a little and try again."
        if status == 408 or status >= 500 or BAD_SAMPLE in text:
            return not when, f"This fault may pass.{when} Try again later, or see the server's log."
        if status in (401, 403):
            return False, f"Check the key in {self.key_name}, and that it may use this model."
        if status == 404:
            return False, "Check --model and --base-url."
        if 300 <= status < 400:
            return False, "Redirects are not followed: give the final address as --base-url."
        return False, "Check --model and the key, and that the prompt and max_tokens fit the model."

    def _detail(self, said: Any, sent: Mapping[str, Any]) -> str:
        """The server's own words, unless they quote the prompt."""
        for field in ("message", "detail"):
            said = said.get(field, said) if isinstance(said, dict) else said
        if not isinstance(said, str):
            return ""
        said = brief(" ".join(self.credentials.out_of_error(said).split()), 240).rstrip(".")
        return "" if not said or _quotes(said, sent) else f" ({said})"

    def _logged(self, body: Any) -> str:
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        return brief(self.credentials.out_of_error(text), _LONGEST_LOGGED)


def _after(tries: int) -> str:
    return f" after {tries} tries" if tries > 1 else ""


def _parsed(body: str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _error_in(answer: Any) -> Any:
    match answer:
        case {"error": error} | [{"error": error}] if error:
            return error
        case {"choices": [{"error": error}, *_]}:
            return error
        case {"object": "error"}:
            return answer
    return None


def _status_of(error: Any) -> int:
    """A router has sent its 200 before the model behind it fails, so the status is in the error."""
    names = " ".join(str(error.get(field)) for field in ("code", "status", "type")) if isinstance(error, dict) else ""
    if number := re.search(r"\b[45]\d\d\b", names):
        return int(number[0])
    return next((status for status, words in _NAMED.items() if re.search(words, names, re.I)), 200)


def _quotes(said: str, body: Mapping[str, Any]) -> bool:
    """Whether any four words in a row were in the request, apart from the model's name."""
    sent = f" {' '.join(_words(json.dumps({**body, 'model': ''}, ensure_ascii=False)))} "
    words = _words(said)
    return any(f" {' '.join(words[n : n + 4])} " in sent for n in range(len(words) - 3))


def _words(text: str) -> list[str]:
    # Beyond U+2E80 are the scripts that are written without spaces.
    return re.findall(r"[^\W\u2e80-\U0010ffff]+|\w", re.sub(r"\\[nrt]", " ", text).casefold())


def _asked_wait(retry_after: str, body: str) -> float | None:
    """Retry-After is seconds or a date. Google puts its delay in the body."""
    in_header = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*", retry_after)
    if seconds := in_header or re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', body):
        return float(seconds[1])
    try:
        return max(email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None
