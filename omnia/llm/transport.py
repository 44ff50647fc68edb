"""One POST to a provider's server, through httpx2 and tenacity: bounded in time, size and retries."""

import asyncio
import functools
import json
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from queue import SimpleQueue
from time import sleep
from typing import Any

import httpx2
import tenacity

from omnia.llm.address import Address
from omnia.llm.config import Service
from omnia.llm.credentials import Credentials
from omnia.llm.faults import Fault, Faults
from omnia.llm.model import ModelError
from omnia.llm.streams import Gathering, Stream

LARGEST_BODY = 16 * 2**20
LONGEST_WAIT = 60.0
_RETRIES = 3
_TIMEOUT = 120.0
# A model on the user's own processor may give three tokens a second.
_LOCAL_TIMEOUT = 600.0
_BACK_OFF = tenacity.wait_exponential_jitter(jitter=0.25)
_EVENTS = "text/event-stream"
# With its body, or None if that came as events.
_Received = tuple[httpx2.Response, str | None]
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

    def post(
        self, url: str, headers: Mapping[str, str], body: Mapping[str, Any], stream: Stream | None = None
    ) -> dict[str, Any]:
        """The JSON object that the server answers with, or that its stream of events comes to."""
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
                answer = self._try(url, headers, body, attempt.retry_state.attempt_number, stream)
        return answer

    def _try(
        self, url: str, headers: Mapping[str, str], body: Mapping[str, Any], tries: int, stream: Stream | None
    ) -> dict[str, Any]:
        with _STARTING:
            loop = _loop(os.getpid())
        events: SimpleQueue[str | None] = SimpleQueue()
        gathered, is_begun = stream and stream[0](), False
        exchange = asyncio.run_coroutine_threadsafe(
            self._exchange(url, headers, json.dumps(body), events.put if stream else None), loop
        )
        exchange.add_done_callback(lambda _: events.put(None))
        try:
            while (event := events.get()) is not None:
                if stream and gathered and event.strip() not in ("", "[DONE]"):
                    self._gather(gathered, event, body, tries)
                    # What came while the listener was busy is given to it at once.
                    if events.empty() and gathered.text:
                        is_begun = True
                        stream[1](self.credentials.out_of_reply(gathered.text))
            response, text = self._result(exchange, tries)
        except Fault as fault:
            # Another try would begin another reply.
            raise ModelError(fault.message, fault.reply) if is_begun else fault from None
        finally:
            # After Ctrl-C, this hangs up, so that the server stops generating.
            exchange.cancel()
        return (
            gathered.answer() if gathered and text is None else self.faults.answer_in(response, text or "", body, tries)
        )

    def _gather(self, gathered: Gathering, event: str, body: Mapping[str, Any], tries: int) -> None:
        try:
            gathered.add(self.faults.answer_in(httpx2.Response(200), event, body, tries))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise self.faults.malformed("a stream that Omnia cannot read", event) from None

    def _result(self, exchange: Future[_Received], tries: int) -> _Received:
        try:
            return exchange.result()
        except TimeoutError:
            raise self.faults.late(self._timeout, tries) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise self.faults.unreachable(error, tries) from None

    async def _exchange(
        self, url: str, headers: Mapping[str, str], payload: str, on_event: Callable[[str], None] | None
    ) -> _Received:
        """httpx2's time-outs are for each read, which a drip never reaches. Only a coroutine can be stopped whole."""
        body, size = bytearray(), 0
        async with (
            asyncio.timeout(self._timeout),
            # A client for each try shares no pool to wait for. A key goes only where the user said.
            httpx2.AsyncClient(
                verify=_roots(), timeout=None, follow_redirects=False, trust_env=not self.is_loopback
            ) as client,
            client.stream("POST", url, headers=headers, content=payload) as response,
        ):
            if on_event and response.is_success and _EVENTS in response.headers.get("Content-Type", ""):
                async for event in httpx2.EventSource(response):
                    self._limit(size := size + len(event.data))
                    on_event(event.data)
                return response, None
            async for chunk in response.aiter_bytes():
                body += chunk
                self._limit(len(body))
        return response, body.decode("utf-8-sig", "replace")

    def _limit(self, size: int) -> None:
        if size > LARGEST_BODY:
            raise self.faults.malformed(f"more than {LARGEST_BODY >> 20} MiB", "")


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
