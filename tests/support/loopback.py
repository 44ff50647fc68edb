"""A model server on loopback that answers, or misbehaves, from a script."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


class Server:
    """Each answer is a JSON value, bytes, or a function of the handler. The last is repeated."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.seen = []
        self.closing = threading.Event()
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.002,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server.script
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        script.seen.append(Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, self.body))
        answer = script.answers.pop(0) if len(script.answers) > 1 else script.answers[0]
        with suppress(ConnectionError):
            answer(self) if callable(answer) else self.answer(200, answer)

    do_GET = do_POST

    def answer(self, code, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(code)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def status(code, message="no", headers=None):
    return lambda handler: handler.answer(code, {"error": {"code": code, "message": message}}, headers)


def silent(handler):
    handler.server.script.closing.wait(10)


def trickle(handler):
    handler.answer(200, b"", {"Content-Length": 10_000})
    while not handler.server.script.closing.wait(0.01):
        handler.wfile.write(b" ")


def trickle_headers(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not handler.server.script.closing.wait(0.01):
        handler.wfile.write(b"a")


def hang_up(handler):
    handler.close_connection = True


def half_sent(handler):
    handler.answer(200, b'{"choices": [', {"Content-Length": 500})


def chat(text, finish="stop", **message):
    """An answer in the form of OpenAI's chat API."""
    return {
        "model": "served",
        "choices": [
            {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
        ],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3},
    }


def generated(text, finish="STOP", thought=None):
    """An answer in the form of Gemini's generateContent."""
    parts = [{"text": thought, "thought": True}] * (thought is not None) + [{"text": text}] * (text is not None)
    return {
        "modelVersion": "served",
        "candidates": [{"finishReason": finish, "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 3},
    }
