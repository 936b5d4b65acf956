"""Objects that stand in for those of another process. `bridge` carries what is asked of them.

A stand-in has the name of its original's class, and extends the built-in class that the original extends. So a
student's named tuple is a tuple to a check, and `except NotFound` catches an error from the other side. The library's
records and ordinary errors need no stand-in: they are made again, as what they are.
"""

import inspect
import operator
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from importlib import import_module
from inspect import Parameter
from typing import Any

from memlab.grading.isolated import values

Ask = Callable[..., Any]  # performs an operation, by its name, on the original of a stand-in
BASES = (dict, list, set, tuple, str, int, float)
COMPARISONS = {f"__{name}__": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
OF_ANY_OBJECT = ("__call__", "__repr__", "__str__", "__hash__", "__missing__", "__setitem__", "__delitem__")
OF_NO_DATA = (  # a stand-in for data has the contents, and does these by itself
    *("__bool__", "__float__", "__int__", "__len__", "__getitem__", "__iter__", "__next__"),
    *("__enter__", "__exit__", "__instancecheck__", *COMPARISONS),
)
LABELS = ("__name__", "__qualname__", "__doc__")  # the only attributes with two underscores that can be read


@cache
def description(kind: Any) -> list[Any]:
    """What the other side needs for a stand-in: the class and its ancestors by name, and the special methods."""
    base = next((each for each in (*BASES, BaseException) if issubclass(kind, each)), object)
    wanted = OF_ANY_OBJECT + OF_NO_DATA * (base is object)
    methods = [name for name in wanted if _method(kind, name) not in (None, _method(base, name))]
    return [[[each.__module__, each.__name__] for each in kind.__mro__], methods]


def content(value: Any) -> object:
    """What a stand-in is made with: the data that cannot change, an error's words or a function's signature."""
    if isinstance(value, BaseException):
        return str(value), value.args, bool(vars(value).keys() - {"__notes__"})
    if _is_record(type(value)) and not isinstance(value, tuple):
        return tuple(getattr(value, field.name) for field in fields(value))
    if inspect.isfunction(value):
        signature = inspect.signature(value, follow_wrapped=inspect.isfunction(inspect.unwrap(value)))
        parameters = [(p.name, int(p.kind), p.default, p.annotation) for p in signature.parameters.values()]
        return value.__name__, value.__doc__, signature.return_annotation, *parameters
    if isinstance(value, str):
        return "".join(value)  # str() of an enum's member is its name
    bases: Any = [base for base in (tuple, int, float) if isinstance(value, base)]
    return bases[0](value) if bases else None


def _is_record(kind: Any) -> bool:
    """Whether this is a named tuple or a frozen dataclass of the library's."""
    is_frozen = getattr(vars(kind).get("__dataclass_params__"), "frozen", False)
    is_named = issubclass(kind, tuple) and "_fields" in vars(kind)
    return _is_librarys(kind.__module__) and (is_frozen or is_named)


def _is_librarys(module: str) -> bool:
    return module.startswith("memlab.") and module.split(".")[1] not in ("grading", "__main__")


def _method(kind: type, name: str) -> Any:
    return next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)


def stand_in(ask: Ask, description: list[Any], content: Any) -> Any:
    ancestors, methods = description
    if ancestors[0] == ["builtins", "function"]:
        return _function(ask, *content)
    known = [kind for module, name in ancestors if (kind := _on_both_sides(module, name))]
    is_known = [known[0].__module__, known[0].__name__] == ancestors[0]
    if is_known and _is_record(known[0]):
        return _record(known[0], content)
    members = {name: _forwarded(ask, name) for name in methods if name in OF_ANY_OBJECT + OF_NO_DATA}
    members |= {"__module__": ancestors[0][0], "__getattr__": _forwarded(ask, "getattr")}
    if BaseException in known:
        return _error(ancestors[0][1], known, members, content, is_known=is_known)
    base: type = next((kind for kind in known if kind in BASES), object)
    if base is object and "__eq__" in members:
        members.setdefault("__hash__", None)
    if known[0] is type or known[0].__module__.startswith("memlab."):  # for isinstance, and for dataclasses
        members |= {"__class__": property(lambda self: known[0])}
        members |= {name: each for name, each in vars(known[0]).items() if name.startswith("__dataclass_")}
    members |= {"__setattr__": _forwarded(ask, "setattr")}
    if base is object:  # a copy is made where the original is
        members |= {
            "__dict__": property(_forwarded(ask, "vars")),
            "__copy__": _forwarded(ask, "copy"),
            "__deepcopy__": lambda self, _: ask("deepcopy", self),
        }
    else:
        members |= {"__reduce_ex__": lambda self, _: (base, (content or base(self),))}
    return type(ancestors[0][1], (base,), members)(*([] if content is None else [content]))


def _function(ask: Ask, name: str, doc: str | None, returns: object, *parts: Any) -> Any:
    """A real function, since a tool is made from a function's name, docstring and signature."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return ask("__call__", function, *args, **kwargs)

    parameters = [Parameter(each[0], each[1], default=each[2], annotation=each[3]) for each in parts]
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    function.__annotations__ = {
        p.name: p.annotation for p in parameters if p.annotation in values.CLASSES[:-1]
    }
    vars(function)["__signature__"] = inspect.Signature(parameters, return_annotation=returns)
    return function


def _record(kind: Any, content: tuple[Any, ...]) -> Any:
    if issubclass(kind, tuple):
        return tuple.__new__(kind, content)
    record = object.__new__(kind)
    for field, value in zip(fields(kind), content, strict=True):
        object.__setattr__(record, field.name, value)
    return record


def _error(name: str, known: list[Any], members: dict[str, Any], content: Any, *, is_known: bool) -> Any:
    """Whatever the other side raises, it cannot pass for Ctrl-C."""
    words, args, has_attributes = content
    bases = [kind for kind in known if issubclass(kind, Exception | SystemExit)] or [Exception]
    bases = [kind for kind in bases if not issubclass(kind, BaseExceptionGroup | SyntaxError)]
    is_ordinary = is_known and bases[0] is known[0] and args in [(), (words,)] and not has_attributes
    kind: Any = bases[0] if is_ordinary else type(name, tuple(bases), members | {"__str__": lambda _: words})
    error = kind.__new__(kind)
    error.args = args
    return error


def _on_both_sides(module: str, name: str) -> type | None:
    """A built-in class, one of the library's, or an error of a standard module that is in use here."""
    found = getattr(import_module(module) if _is_librarys(module) else sys.modules.get(module), name, None)
    if not isinstance(found, type):
        return None
    is_standard = module.partition(".")[0] in sys.stdlib_module_names and issubclass(found, Exception)
    return found if module == "builtins" or is_standard or _is_librarys(module) else None


def _forwarded(ask: Ask, operation: str) -> Any:
    def method(self: object, /, *args: Any, **kwargs: Any) -> Any:
        if operation == "getattr" and args[0].startswith("__") and args[0] not in LABELS:
            raise AttributeError(args[0])
        if operation in COMPARISONS and is_data(args[0]):
            return NotImplemented  # or an object that is equal to everything would pass every check
        return ask(operation, self, *args, **kwargs)

    return method


def is_data(value: object) -> bool:
    return value is None or isinstance(value, BASES)
