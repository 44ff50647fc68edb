"""One POST to a provider's server, through httpx2 and tenacity: bounded in time, size and retries."""

import asyncio
import functools
import json
import os
import threading
from collections.abc import Mapping
from time import sleep
from typing import Any

import httpx2
import tenacity

from omnia.llm.address import Address
from omnia.llm.config import Service
from omnia.llm.credentials import Credentials
from omnia.llm.faults import Fault, Faults

LARGEST_BODY = 16 * 2**20
LONGEST_WAIT = 60.0
_RETRIES = 3
_TIMEOUT = 120.0
# A model on the user's own processor may give three tokens a second.
_LOCAL_TIMEOUT = 600.0
_BACK_OFF = tenacity.wait_exponential_jitter(jitter=0.25)
_STARTING = threading.Lock()
# The system's own root certificates, which are slow to load.
_roots = functools.cache(httpx2.create_ssl_context)


class Connection:
    def __init__(self, service: Service, address: Address, key: str | None, key_name: str) -> None:
        self.credentials = Credentials(key, address.login)
        self.faults = Faults(address.url, key_name, self.credentials)
        self.is_loopback = address.is_loopback
        self._retries = _RETRIES if service.retries is None else service.retries
        self._timeout = service.timeout or (_LOCAL_TIMEOUT if address.is_loopback else _TIMEOUT)

    def post(self, url: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> dict[str, Any]:
        """The JSON object that the server answers with."""
        headers = {"Content-Type": "application/json", "User-Agent": "omnia", **headers}
        if self.credentials.basic:
            headers["Authorization"] = f"Basic {self.credentials.basic}"
        for attempt in tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, Fault) and error.may_pass),
            stop=tenacity.stop_after_attempt(1 + self._retries),
            wait=_wait,
            sleep=sleep,
            reraise=True,
        ):
            with attempt:
                answer = self._try(url, headers, body, attempt.retry_state.attempt_number)
        return answer

    def _try(self, url: str, headers: Mapping[str, str], body: Mapping[str, Any], tries: int) -> dict[str, Any]:
        with _STARTING:
            loop = _loop(os.getpid())
        exchange = asyncio.run_coroutine_threadsafe(self._exchange(url, headers, json.dumps(body)), loop)
        try:
            response, text = exchange.result()
        except TimeoutError:
            raise self.faults.late(self._timeout, tries) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise self.faults.unreachable(error, tries) from None
        finally:
            # After Ctrl-C, this hangs up, so that the server stops generating.
            exchange.cancel()
        return self.faults.answer_in(response, text, body, tries)

    async def _exchange(self, url: str, headers: Mapping[str, str], payload: str) -> tuple[httpx2.Response, str]:
        """httpx2's time-outs are for each read, which a drip never reaches. Only a coroutine can be stopped whole."""
        body = bytearray()
        async with (
            asyncio.timeout(self._timeout),
            # A client for each try shares no pool to wait for. A key goes only where the user said.
            httpx2.AsyncClient(
                verify=_roots(), timeout=None, follow_redirects=False, trust_env=not self.is_loopback
            ) as client,
            client.stream("POST", url, headers=headers, content=payload) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise self.faults.malformed(f"more than {LARGEST_BODY >> 20} MiB", "")
        return response, body.decode("utf-8-sig", "replace")


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """The caller's thread may run a loop of its own, so ours has its own thread, which a forked process lacks."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="omnia-http", daemon=True).start()
    return loop


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome and state.outcome.exception()
    asked = fault.wait if isinstance(fault, Fault) else None
    return min(_BACK_OFF(state) if asked is None else asked, LONGEST_WAIT)
