"""Writes a module that stands in for a notebook's function, class or object, with all that it uses.

Code goes in as source, so that tracebacks show it and its digest is the same in every kernel.
"""

import ast
import inspect
import io
import linecache
import pickle
import symtable
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from farm.core.errors import InputError

_MAX_VALUE_BYTES = 2**20
_UNPICKLER = """def _unpickled(data):
    import io, pickle

    unpickler = pickle.Unpickler(io.BytesIO(data))
    unpickler.persistent_load = globals().__getitem__
    return unpickler.load()"""


def module_source(name: str, value: Any) -> str:
    """A module that binds `name` to the value. Raises `InputError` for what can't be written down."""
    module = _Module()
    module.bind(name, value)
    return "\n\n\n".join(module.statements) + "\n"


def has_no_file(value: Any) -> bool:
    """Whether this is a function or class that can't be imported: from a cell, a script or a function."""
    if not callable(value) or not hasattr(value, "__qualname__"):
        return False
    return getattr(value, "__module__", None) == "__main__" or "<" in value.__qualname__


class _Module:
    def __init__(self) -> None:
        self.statements: dict[str, None] = {}
        self._bound: dict[str, Any] = {}

    def bind(self, name: str, value: Any) -> None:
        if name in self._bound:
            if self._bound[name] is not value:
                raise InputError(
                    f"It uses two different things called {name}. Run its cells again, or rename one."
                )
            return
        self._bound[name] = value
        if isinstance(value, ModuleType):
            statement = f"import {value.__name__}" + f" as {name}" * (value.__name__ != name)
        elif not has_no_file(value):
            statement = f"{name} = {self._expression(name, value)}"
            with suppress(AttributeError, KeyError):
                if getattr(sys.modules[value.__module__], value.__name__) is value:
                    statement = f"from {value.__module__} import {value.__name__} as {name}"
        elif value.__name__ not in (name, "<lambda>"):
            self.bind(value.__name__, value)
            statement = f"{name} = {value.__name__}"
        else:
            statement = self._definition(name, value)
        if "_unpickled(" in statement:
            self.statements[_UNPICKLER] = None
        self.statements[statement] = None

    def _definition(self, name: str, value: Any) -> str:
        """The source of a function or class, once all that it refers to is bound."""
        functions = _functions_of(value)
        source = _source_of(name, value, functions)
        known = dict(functions[0].__globals__ if functions else vars(sys.modules["__main__"]))
        for function in functions:
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            known |= {free: cell.cell_contents for free, cell in cells}
        try:
            used = set(_global_names(symtable.symtable(source, name, "exec"))) & known.keys()
        except SyntaxError as error:
            raise InputError(f"{name} can't stand on its own: {error.msg}.") from None
        for other in sorted(used - {value.__name__, "__name__", "__class__"}):
            self.bind(other, known[other])
        # `import a.b` binds `a` alone, which may not load `b`.
        for dotted in (
            ast.unparse(node) for node in ast.walk(ast.parse(source)) if type(node) is ast.Attribute
        ):
            first, _, rest = dotted.partition(".")
            if (
                first in used
                and inspect.ismodule(top := known[first])
                and f"{top.__name__}.{rest}" in sys.modules
            ):
                self.statements[f'__import__("{top.__name__}.{rest}")'] = None
        return source

    def _expression(self, name: str, value: Any) -> str:
        if (literal := _literal(value)) is not None and len(literal) <= _MAX_VALUE_BYTES:
            return literal
        file, needed = io.BytesIO(), list[Any]()
        try:
            _Pickler(file, needed.append).dump(value)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{name} can't be stored ({error}). Make it inside the function.") from None
        if file.tell() > _MAX_VALUE_BYTES:
            raise InputError(f"{name} has over 1 MB. Save it to a file, and load it inside the function.")
        for definition in needed:
            self.bind(definition.__name__, definition)
        return f"_unpickled({file.getvalue()!r})"


class _Pickler(pickle.Pickler):
    """Leaves a cell's functions and classes to be looked up by name, and tells of each."""

    def __init__(self, file: io.BytesIO, on_definition: Callable[[Any], None]) -> None:
        super().__init__(file, protocol=4)
        self._on_definition = on_definition

    def persistent_id(self, value: Any) -> str | None:
        if not has_no_file(value) or inspect.ismethod(value):
            return None
        self._on_definition(value)
        return value.__name__


def _literal(value: Any) -> str | None:
    """Plain data as Python. Sets are sorted, since their order differs from kernel to kernel."""
    if type(value) in (set, list, tuple, dict):
        members = [*value, *value.values()] if type(value) is dict else value
        parts = [part for member in members if (part := _literal(member)) is not None]
        if len(parts) < len(members):
            return None
        return "{" + ", ".join(sorted(parts)) + "}" if type(value) is set and parts else repr(value)
    is_plain = type(value) in (type(None), bool, int, float, str, bytes)
    return repr(value) if is_plain and repr(value) not in ("nan", "inf", "-inf") else None


def _functions_of(value: Any) -> list[FunctionType]:
    """The function itself, or the methods that were written in the class's body."""
    if not isinstance(value, type):
        return [inspect.unwrap(value)]
    members = (inspect.unwrap(getattr(one, "fget", one)) for one in vars(value).values())
    return [
        member
        for member in members
        if isinstance(member, FunctionType)
        and member.__code__.co_qualname.startswith(f"{value.__qualname__}.")
    ]


def _source_of(name: str, value: Any, functions: list[FunctionType]) -> str:
    if value.__name__ == "<lambda>":
        raise InputError("A lambda can't be stored; write it with def.")
    with suppress(OSError, TypeError, SyntaxError):
        return _dedented(inspect.getsource(value))
    # A notebook's class doesn't know its cell, but its methods do. Without any, the last cell counts.
    cells = ["".join(linecache.getlines(function.__code__.co_filename)) for function in functions[:1]]
    for cell in cells or reversed(getattr(sys.modules["__main__"], "In", [])):
        with suppress(SyntaxError):
            for node in reversed(list(ast.walk(ast.parse(cell)))):
                if isinstance(node, ast.ClassDef) and node.name == name:
                    return ast.unparse(node)
    raise InputError(
        f"Python has not kept the source of {name}. Put it in a file, and name that as FILE.py:{name}."
    )


def _dedented(source: str) -> str:
    """An indented definition is parsed instead, since dedenting would change its strings of several lines."""
    if not source[0].isspace():
        return source.rstrip()
    return ast.unparse(ast.parse(f"if True:\n{source}").body[0].body[0])  # type: ignore[attr-defined]


def _global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (
        symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()
    )
    for inner in scope.get_children():
        yield from _global_names(inner)
