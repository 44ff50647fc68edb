"""Keys: where they come from, and how they are kept out of everything else."""

import base64
import os
import re
from urllib.parse import quote

from omnia.errors import OmniaError
from omnia.llm.reply_parsing import fit


def key_from(key_env: str | None, usual: tuple[str, ...], *, needed: bool) -> str | None:
    names = (key_env,) if key_env else usual
    for name in names:
        if key := os.environ.get(name, "").strip():
            # An HTTP library would refuse it too, and quote it.
            if not re.fullmatch(r"[!-~]+", key):
                raise OmniaError("invalid", f"{name} holds a space or a character that no key has. Set it again.")
            return key
    if needed or key_env:
        raise OmniaError("invalid", f"there is no key. Set the environment variable {' or '.join(names)}.")
    return None


class Credentials:
    def __init__(self, key: str | None, login: str | None) -> None:
        self.basic = base64.b64encode(login.encode()).decode() if login else None
        user, _, password = (login or "").partition(":")
        secrets = [secret for secret in (key, self.basic, password or user) if secret]
        spellings = {each for secret in secrets for each in (secret, quote(secret, ""), secret.replace("/", r"\/"))}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def out_of_error(self, text: str) -> str:
        return _without(text, self._secrets)

    def out_of_reply(self, text: str) -> str:
        """Local servers take "x" or "none" for a key, and a story must keep those."""
        return _without(text, [each for each in self._secrets if len(each) >= (8 if each.isalpha() else 4)])


def _without(text: str, secrets: list[str]) -> str:
    text = fit(text)
    return re.sub("|".join(map(re.escape, secrets)), "[key]", text) if secrets else text
