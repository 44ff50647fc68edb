"""A way to stop waiting for a model."""

import threading
from dataclasses import replace
from queue import SimpleQueue

from omnia.llm import Completion, ModelError, Request
from omnia.llm.model import Send
from omnia.server.service import Harmless

_Inbox = SimpleQueue[Completion | BaseException | str | None]


class Stop:
    """A middleware. After `stop`, no call waits any longer. A reply that streams is hung up on."""

    def __init__(self) -> None:
        self.is_stopped = False
        # Of the calls that are waited for. One may be made while another streams.
        self._inboxes: set[_Inbox] = set()

    def stop(self) -> None:
        self.is_stopped = True
        for inbox in list(self._inboxes):
            inbox.put(None)

    def __call__(self, request: Request, send: Send) -> Completion:
        inbox: _Inbox = SimpleQueue()

        def on_text(text: str) -> None:
            if inbox not in self._inboxes:
                raise ModelError("the wait was stopped.")
            inbox.put(text)

        def run() -> None:
            try:
                inbox.put(send(replace(request, on_text=request.on_text and on_text)))
            except BaseException as error:
                inbox.put(error)

        self._inboxes.add(inbox)
        try:
            if not self.is_stopped:
                threading.Thread(target=run, daemon=True).start()
            while not self.is_stopped:
                match inbox.get():
                    case Completion() as completion:
                        return completion
                    case BaseException() as error:
                        raise error
                    case str(text) if request.on_text:
                        request.on_text(text)
        finally:
            self._inboxes.remove(inbox)
        # It is no ModelError, since a turn goes on past some of those.
        raise Harmless("conflict", "the wait was stopped, so that turn was not played.")
