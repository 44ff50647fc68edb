"""What one client costs the others, on a real server: `python -m tests.benchmarks.clients`."""

import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.author.test_query_time import ENDLESS, RUNAWAYS
from tests.benchmarks import report
from tests.conftest import OMNIA
from tests.support import loopback

HUNG = 100
READS = 200
PROMISED_SECONDS = 5
SEARCH = "search", {"holder": "nell", "tick": 1, "text": "safe"}


@contextmanager
def served(*options):
    """It gives a function that sends a request, and gives the status and the seconds taken."""
    command = [*OMNIA, "serve", "harrow-house", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        port = int(server.stdout.readline().rsplit(":", 1)[1])

        def send(op, fields):
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                started = time.perf_counter()
                connection.request("POST", f"/v1/{op}", json.dumps(fields))
                response = connection.getresponse()
                response.read()
                return response.status, time.perf_counter() - started

        try:
            send(*SEARCH)
            yield send
        finally:
            server.kill()


def read(send):
    status, seconds = send(*SEARCH)
    assert status == 200
    return seconds


def hung_models():
    """Two servers take turns, and only one has calls waiting."""
    with loopback.Server(lambda handler: handler.server.script.closing.wait()) as model:
        options = "--base-url", model.url, "--model", "m"
        with ThreadPoolExecutor(HUNG) as pool, served(*options) as busy, served(*options) as idle:
            for _ in range(HUNG):
                pool.submit(busy, "ask", {"holder": "hob", "question": "Well?"})
            while len(model.seen) < HUNG:
                time.sleep(0.1)
            times = report.medians((read, [busy] * READS), (read, [idle] * READS))
    report.ratio(f"a search while {HUNG} model calls hang, against none", *times, 1.2)


def runaway(send, name, op, fields):
    quiet = statistics.median(read(send) for _ in range(READS // 4))
    with ThreadPoolExecutor(1) as pool:
        query, meanwhile = pool.submit(send, op, fields), []
        while not query.done():
            meanwhile.append(read(send))
            time.sleep(0.02)
    status, seconds = query.result()
    assert status == 413
    print(
        f"| {name} | {seconds:.1f} s | {'met' if seconds <= PROMISED_SECONDS else 'missed'} "
        f"| {statistics.median(meanwhile) / quiet:.1f}× | {max(meanwhile) * 1000:.0f} ms |",
        flush=True,
    )


def main():
    report.heading()
    hung_models()
    print(f"\n| Runaway | Refused after | {PROMISED_SECONDS} s | A search meanwhile, against before | The slowest |")
    print("|---|---|---|---|---|")
    for engine in ("sql", "pydatalog"):
        with served("--engine", engine) as send:
            for op in ("query", "why"):
                runaway(send, f"`{op}` of a six-way join, on `{engine}`", op, ENDLESS)
    with served() as send:
        for name, query in RUNAWAYS.items():
            runaway(send, f"SPARQL: {name}", "sparql", {"query": query})


if __name__ == "__main__":
    main()
