"""`--local`: run llama.cpp's server for as long as a command lasts."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from omnia.cli import output
from omnia.errors import OmniaError, brief

option = click.option(
    "--local", metavar="MODEL", help="Play on this machine: llama.cpp runs this GGUF file, and the local reader checks."
)
_HOST, _CONTEXT = "127.0.0.1", "8192"


def use(settings: dict[str, Any], *, has_saved_config: bool = False) -> None:
    """Turn `local` into the settings of `Models`."""
    from omnia.llm.config import read_config

    if (model := settings.pop("local")) is None:
        return
    if settings["provider"] or settings["base_url"]:
        raise click.UsageError("--local starts a server of its own. Leave --provider and --base-url out.")
    if settings["config"] or not has_saved_config:
        # As the decoder, a small model takes plain speech for whispers and makes up deeds.
        settings["config"] = {"by_marks": True, **read_config(settings["config"]).given()}
    url = click.get_current_context().with_resource(_running(model))
    settings |= {"provider": "openai", "base_url": url, "extractor": settings["extractor"] or "local"}


@contextmanager
def _running(model: str) -> Iterator[str]:
    import httpx2

    if not Path(model).is_file():
        raise OmniaError("not-found", f"there is no file {model}. Give --local a model in GGUF.")
    if (program := shutil.which("llama-server")) is None:
        raise OmniaError("not-found", "--local needs llama-server on the PATH. Install llama.cpp.")
    with socket.create_server((_HOST, 0)) as free:
        port = free.getsockname()[1]
    command = [program, "-m", str(Path(model).resolve()), "--host", _HOST, "--port", str(port), "--ctx-size", _CONTEXT]
    output.note(f"Starting {Path(model).name}.")
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
    ):
        try:
            while server.poll() is None:
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"http://{_HOST}:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            else:
                log.seek(0)
                last = brief((log.read().strip().splitlines() or ["nothing"])[-1], 200)
                raise OmniaError("invalid", f"llama-server stopped, and said: {last}. Check that {model} is a GGUF.")
            yield f"http://{_HOST}:{port}"
        finally:
            server.terminate()
