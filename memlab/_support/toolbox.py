"""Describe functions to a model as tools, and check and run the calls that it makes. It knows nothing of memory."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, cast

import pydantic

from memlab._support import inputs
from memlab._support.waiting import finished
from memlab.errors import InvalidInput, MemlabError

Json = dict[str, Any]
MAX_ARGUMENTS = 100_000  # characters of JSON


@dataclass(frozen=True)
class Tool:
    """`arguments` is a JSON schema of an object. `run` takes them by name and returns a JSON object.

    `run` may be `async`, and so may the function given to `of`.
    """

    description: str
    arguments: Json
    run: Callable[..., Json | Awaitable[Json]]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Tool":
        """Make a tool of a plain function. pydantic reads its signature, and checks each call against it."""
        if inspect.isasyncgenfunction(function):
            raise InvalidInput(f"{function!r} is an async generator. A tool must return its result.")
        try:
            signature = pydantic.TypeAdapter[Any](cast(Any, function))
            arguments = _inlined(signature.json_schema())
        except pydantic.PydanticUserError as error:
            raise InvalidInput(f"{function!r} is not a function whose arguments JSON can hold.") from error

        def run(**given: Any) -> Json:
            try:
                result = finished(signature.validate_python(given))
            except pydantic.ValidationError as error:
                problem = error.errors()[0]
                raise InvalidInput(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
            result = inputs.json_value("The tool ran, but its result", result)
            return result if isinstance(result, dict) else {"result": result}

        return cls(inspect.getdoc(function) or "", arguments, run)


def _inlined(schema: Json) -> Json:
    """Many servers and templates cannot follow `$ref`. It stays only where a model contains itself."""
    definitions = schema.pop("$defs", {})
    targets = {f"#/$defs/{name}": target for name, target in definitions.items()}
    recursive: set[str] = set()

    def inline(node: Any, within: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return [inline(each, within) for each in node] if isinstance(node, list) else node
        ref = str(node.get("$ref"))
        if ref in within:
            recursive.update(within[within.index(ref) :])
        if ref in targets and ref not in recursive:
            return inline(targets[ref] | {k: v for k, v in node.items() if k != "$ref"}, (*within, ref))
        # A discriminator only points at the definitions.
        return {k: inline(v, within) for k, v in node.items() if k != "discriminator" or "oneOf" not in node}

    inlined: Json = inline(schema, ())
    return inlined | ({"$defs": definitions} if recursive else {})


class Toolbox:
    """Tools by name. It describes them to a model, and runs the calls that the model makes."""

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self.tools = dict(tools)

    def schemas(self) -> list[Json]:
        """The tools in the shape that OpenAI-compatible servers take."""
        functions = (
            {"name": name, "description": tool.description, "parameters": deepcopy(tool.arguments)}
            for name, tool in self.tools.items()
        )
        return [{"type": "function", "function": function} for function in functions]

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> Json:
        """Never raises: a bad call writes nothing and gets `"ok": False` with the reason."""
        try:
            tool = self.tools[inputs.choice("tool", name, self.tools)]
            values = _checked(name, tool.arguments, arguments)
            self.permit(name, values)
            result: Json = finished(tool.run(**values))
            return {"ok": True, **result}
        except MemlabError as error:
            return {"ok": False, "error": str(error), "kind": type(error).__name__}
        except Exception as error:  # its message might hold personal text, so only its type is told
            failure = f"The tool failed with {type(error).__name__}."
            return {"ok": False, "error": failure, "kind": "MemlabError"}

    def permit(self, name: str, arguments: Json) -> None:
        """Raise `Refused` to stop a well-formed call."""


def parse_arguments(arguments: Json | str) -> Json | str:
    """The arguments as a dict, or the text as it came if it is not a JSON object."""
    if isinstance(arguments, str) and len(arguments) <= MAX_ARGUMENTS:
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(arguments.strip() or "{}"), dict):
                return parsed
    return arguments


def _checked(name: str, schema: Json, arguments: Any) -> Json:
    """Models write null or "" for an argument that they mean to leave out, and put values in quotes."""
    arguments = parse_arguments({} if arguments is None else arguments)
    if not isinstance(arguments, Mapping):
        raise InvalidInput("The arguments are not a valid JSON object; they may be too long, or cut off.")
    properties, required = schema.get("properties", {}), schema.get("required", [])
    given = {}
    for argument, value in arguments.items():
        kinds = _kinds(properties[inputs.choice("argument", argument, properties)])
        value = _unquoted(value, kinds)
        if value not in (None, "") or (argument in required and (value == "" or "null" in kinds)):
            given[argument] = value
    if missing := [argument for argument in required if argument not in given]:
        raise InvalidInput(f"{name} needs the argument {missing[0]}.")
    return given


def _kinds(schema: Json) -> set[str]:
    """The JSON types that a schema allows. One that names none allows text and null, among others."""
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return {kind for option in options for kind in _kinds(option)}
    kinds = schema.get("type", ["string", "null"] if None in schema.get("enum", [None]) else "string")
    return {kinds} if isinstance(kinds, str) else set(kinds)


def _unquoted(value: Any, kinds: set[str]) -> Any:
    """Turns "5" and 5.0 into 5, and "[5]" into [5]. The tool itself refuses what is still of the wrong type."""
    if "string" in kinds:
        return value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str) and kinds & {"integer", "number"}:
        with suppress(ValueError):
            value = float(value)  # also ".5", which is not JSON
    return int(value) if isinstance(value, float) and value.is_integer() else value
