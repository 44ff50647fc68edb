"""The public surface, a line for each thing that a program may rely on. It is read through public entry points."""

import asyncio
import dataclasses
import importlib
import inspect
import json
import re
import subprocess
import sys
import typing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

import click
import rdflib
from mcp import Client, StdioServerParameters
from pydantic import BaseModel

from omnia import Game, OmniaError, World, bundled
from omnia.cli import main

LISTING = Path(__file__).with_name("listing.txt")
DOCS = Path(__file__).parents[2] / "docs"
MODULES = (
    "omnia",
    "omnia.story",
    "omnia.solve",
    "omnia.patch",
    "omnia.llm",
    "omnia.ledger",
    "omnia.lab",
    "omnia.lab.tom",
)
OMNIA = [sys.executable, "-m", "omnia"]


def recorded():
    return set(LISTING.read_text("utf-8").splitlines()) if LISTING.exists() else set()


def python():
    """A class that is only ever returned goes by the method that returns it, as its own name and module may change."""
    named = {"omnia.llm.mock.Mock": importlib.import_module("omnia.llm.mock").Mock}
    for module in map(importlib.import_module, MODULES):
        named |= {f"{module.__name__}.{name}": getattr(module, name) for name in getattr(module, "__all__", ())}
    homes = {value: name for name, value in sorted(named.items(), key=lambda pair: -len(pair[0]))}
    for name, value in named.items():
        yield name
        if homes[value] == name:
            yield from _members(name, value, homes) if inspect.isclass(value) else _signature(name, value, homes)


def _members(name, class_, homes):
    yield from (
        f"{name} is a {homes.get(base, base.__name__)}" for base in class_.__mro__[1:] if _is_known(base, homes)
    )
    yield from _fields(f"{name}.", class_, homes)
    ours = [base for base in reversed(class_.__mro__) if base.__module__.startswith("omnia")]
    for member, value in {key: value for base in ours for key, value in vars(base).items()}.items():
        if member == "__init__" and class_ is not World and typing.Protocol not in class_.__bases__:
            yield from _signature(name, value, homes)
        elif member == "__enter__" or not member.startswith(("_", "model_")):
            if isinstance(value, property):
                yield f"{name}.{member}"
            elif inspect.isroutine(value):
                yield f"{name}.{member}"
                yield from _signature(f"{name}.{member}", getattr(class_, member), homes)
    if issubclass(class_, tuple):
        yield from _signature(name, class_, homes)


def _is_known(base, homes):
    return base in homes or base in (Exception, tuple, BaseModel)


def _signature(name, function, homes):
    """A line for each promise, so that a new argument or a new default takes none away."""
    signature = inspect.signature(function)
    for position, each in enumerate(each for each in signature.parameters.values() if each.name != "self"):
        stars = {each.VAR_KEYWORD: "**", each.VAR_POSITIONAL: "*"}
        yield f"{name}({stars.get(each.kind, each.name)})"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name}) is argument {position + 1}"
        if each.default is not each.empty:
            yield f"{name}({each.name}) is optional"
    for returned in _classes(signature.return_annotation):
        if returned not in homes:
            yield from _fields(f"{name} -> ", returned, homes)


def _classes(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("omnia"):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _classes(inner)


def _fields(lead, class_, homes, above=()):
    if issubclass(class_, BaseModel):
        class_.model_rebuild()
        fields = {name: field.annotation for name, field in class_.model_fields.items()}
    else:
        fields = class_.__annotations__ if dataclasses.is_dataclass(class_) or issubclass(class_, tuple) else {}
    for name, annotation in fields.items():
        if not name.startswith("_"):
            yield f"{lead}{name}"
            for inner in set(_classes(annotation)) - {*homes, *above, class_}:
                yield from _fields(f"{lead}{name}.", inner, homes, (*above, class_))


def commands(command=main, name="omnia"):
    yield name
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        spellings = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
        for spelling in spellings:
            yield f"{name} {spelling}"
            yield from (f"{name} {spelling} {choice}" for choice in getattr(each.type, "choices", ()))
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def http():
    """Routes, with the fields of requests and replies. Those under /v1 are also the ops of `omnia call`."""
    yield from _routes("serve")
    with TemporaryDirectory() as folder:
        own = re.compile(r"\w+ /v1/saves(/\{id\}(/(copy|upgrade|replace_token|file|events))?)?( |$)")
        yield from filter(own.match, _routes("host", "--saves", folder, "--token", "t"))


def _routes(name, *options):
    command = [*OMNIA, name, "talking-room", "--port", "0", "--provider", "mock", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with build_opener(ProxyHandler({})).open(
                Request(f"{address}/openapi.json", headers={"Authorization": "Bearer t"}), timeout=60
            ) as reply:
                document = json.load(reply)
        finally:
            server.kill()
    yield "GET /openapi.json"
    for path, methods in document["paths"].items():
        for method, operation in (each for each in methods.items() if each[0] != "parameters"):
            route = f"{method.upper()} {path}"
            yield route
            for side, body in (("takes", operation.get("requestBody")), ("gives", operation["responses"].get("200"))):
                for content in (body or {}).get("content", {}).values():
                    yield from (f"{route} {side} {each}" for each in _paths(content.get("schema", {}), document))


def _paths(schema, document, lead="", above=()):
    """Each field at any depth, and the words that it may be."""
    if not isinstance(schema, dict):
        return
    if reference := schema.get("$ref"):
        if reference not in above:
            target = document
            for key in reference.split("/")[1:]:
                target = target[key]
            yield from _paths(target, document, lead, (*above, reference))
        return
    yield from (f"{lead} = {word}" for word in schema.get("enum", [schema["const"]] if "const" in schema else ()))
    for name, inner in schema.get("properties", {}).items():
        yield (field := f"{lead}.{name}".removeprefix("."))
        # A batch holds requests, whose fields have their own routes.
        yield from _paths(inner, document, field, above) if field != "requests" else ()
    for inner in (schema.get("items"), *(each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ()))):
        yield from _paths(inner, document, lead, above)


def mcp():
    async def tools(*flags):
        arguments = [*OMNIA[1:], "mcp", "talking-room", "--provider", "mock", *flags]
        root = Path(bundled.__file__).parents[1]
        async with Client(StdioServerParameters(command=OMNIA[0], args=arguments, cwd=root)) as client:
            return (await client.list_tools()).tools

    for whose, flags in (("narrator", ()), ("holder", ("--holder", "ada"))):
        for tool in asyncio.run(tools(*flags)):
            yield f"{whose} {tool.name}"
            yield from (f"{whose} {tool.name}({field})" for field in tool.input_schema.get("properties", ()))


def rules():
    """Of the relations that are recorded, or that the docs name, those that the engine gives or asks for."""
    text = "\n".join(page.read_text("utf-8") for page in DOCS.rglob("*.md"))
    named = {(name, each.count(",") + 1) for name, each in re.findall(r"`([a-z_]+)\(([A-Z][\w, ]*)\)`", text)}
    named |= {(name, int(arity)) for name, arity in re.findall(r"^rules \w+ (\w+)/(\d+)$", "\n".join(recorded()), re.M)}
    with TemporaryDirectory() as folder, World.create(Path(folder, "probe.omnia")) as world:
        start = world.declare(entities=[{"id": "ada", "kind": "agent"}]).version

        def accepts(rule):
            try:
                world.declare(rules=rule)
                Game(world, provider="mock").play("(Hm.)", actor="ada")
            except OmniaError:
                return False
            finally:
                world.undo(version=start)
            return True

        for name, arity in named:
            atom, longer = (f"{name}({', '.join([':ada'] * n)})" for n in (arity, arity + 1))
            if accepts(f"probe(1) :- {atom}."):
                yield f"body {name}/{arity}"
            if accepts(f"{atom} :- canon(:ada, o:is-open, 7).") and not accepts(
                f"{longer} :- canon(:ada, o:is-open, 7)."
            ):
                yield f"head {name}/{arity}"


def vocabulary():
    subjects = rdflib.Graph().parse(bundled.ONTOLOGY).subjects()
    yield from (f"o:{each.removeprefix('urn:omnia:')}" for each in subjects if each.startswith("urn:omnia:"))
    yield from (f"scenario {name}" for name in bundled.scenarios())


PARTS = {part.__name__: part for part in (commands, http, mcp, python, rules, vocabulary)}


def lines_of(part):
    return {f"{part} {line}" for line in PARTS[part]()}
