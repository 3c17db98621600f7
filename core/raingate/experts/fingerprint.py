"""Tell whether two pieces of a user's code are the same, whatever their comments, layout and file names."""

import ast
import dis
import hashlib
import inspect
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"raingate", "numpy", "numba", "scipy"}
_NO_EFFECT = {"annotation", "returns", "decorator_list", "type_comment", "kind", "ctx", "name"}


def fingerprint(*things: Any) -> str:
    """A short hash of functions and values, and of the helpers and constants that the functions use.

    It is taken from the syntax tree, so it is the same in every version of Python. Code that has no source, as at a
    bare Python prompt, is known by its bytecode instead, which holds for one version only.
    """
    return hashlib.sha256(repr(_described(things, ())).encode()).hexdigest()[:16]


def is_users(thing: FunctionType | ModuleType) -> bool:
    """False for a function or module of Python itself, of Raingate, or of a numerical library."""
    if isinstance(thing, ModuleType):
        module = thing.__name__
        file = getattr(thing, "__file__", None)
    else:
        module = thing.__module__ or ""
        file = thing.__code__.co_filename
    if file is None or module.partition(".")[0] in _LIBRARIES:
        return False
    path = Path(file)
    return not path.is_relative_to(sysconfig.get_path("stdlib")) or "site-packages" in path.parts


def helpers_of(function: FunctionType, found: set[FunctionType]) -> set[FunctionType]:
    """Add the user's own plain functions that a function may call, directly or not."""
    names = set(names_in(function.__code__))
    reached = [function.__globals__.get(name) for name in names] + [
        *inspect.getclosurevars(function).nonlocals.values()
    ]
    modules = [thing for thing in reached if isinstance(thing, ModuleType) and is_users(thing)]
    reached += [vars(module).get(name) for module in modules for name in names]
    for thing in reached:
        if isinstance(thing, FunctionType) and is_users(thing) and thing not in found:
            found.add(thing)
            helpers_of(thing, found)
    return found


def names_in(code: CodeType) -> Iterator[str]:
    """The global names and the attributes that some code mentions."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def _described(thing: Any, callers: tuple[Any, ...], attributes: frozenset[str] = frozenset()) -> Any:
    thing = getattr(thing, "py_func", thing)  # what numba.njit wraps
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    if isinstance(thing, tuple | list):
        return [_described(item, callers) for item in thing]
    if isinstance(thing, dict):
        return [(key, _described(thing[key], callers, attributes)) for key in sorted(thing, key=str)]
    if isinstance(thing, int | float | str | None):
        return thing
    if any(thing is caller for caller in callers):
        return "itself"
    if isinstance(thing, FunctionType) and is_users(thing):
        names = frozenset(names_in(thing.__code__))
        used = {name: thing.__globals__[name] for name in _globals_of(thing.__code__) & thing.__globals__.keys()}
        used |= inspect.getclosurevars(thing).nonlocals
        values = _described(used, (*callers, thing), names)
        return _syntax(thing.__code__), values, _described(thing.__defaults__, callers)
    if isinstance(thing, ModuleType) and is_users(thing):
        used = {name: value for name, value in vars(thing).items() if name in attributes}
        return _described(used, (*callers, thing), attributes)
    return getattr(thing, "__name__", type(thing).__name__)


def _globals_of(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_globals_of(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _syntax(code: CodeType) -> Any:
    try:
        module = ast.parse("".join(inspect.findsource(code)[0]))
    except (OSError, SyntaxError):
        return _bytecode(code)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.Lambda) and getattr(node, "name", "<lambda>") == code.co_name:
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            if first == code.co_firstlineno:
                return _tree(node)
    return _bytecode(code)


def _tree(node: Any) -> Any:
    """A syntax tree without docstrings, annotations, and the empty fields that each version of Python adds."""
    if isinstance(node, list):
        return [
            _tree(item) for item in node if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant))
        ]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _tree(value) for name, value in ast.iter_fields(node) if name not in _NO_EFFECT}
    return type(node).__name__, sorted((name, value) for name, value in fields.items() if value not in (None, []))


def _bytecode(code: CodeType) -> Any:
    constants = [_bytecode(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return code.co_code, code.co_names, [each for each in constants if not isinstance(each, str)]
