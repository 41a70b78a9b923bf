"""A hash of a network's layers and of the code that defines them.

Only what the layers' classes use counts, so comments, layout and other networks in the same file
may change freely. Installed libraries do not count, unless the network itself comes from one.
"""

import ast
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

from torch import nn

from cracktrace.nn.baselines.library import PACKAGE_NAMES

_DEFINITIONS = (ast.ClassDef, ast.FunctionDef)
_INSTALLED = {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}


def hash_network(network: nn.Module) -> str:
    code = _ReachableCode(_package_of(type(network).__module__))
    for kind in {type(layer) for layer in network.modules()}:
        code.follow(kind.__module__, kind.__qualname__.partition(".")[0], frozenset())
    shapes = [f"{name} {list(values.shape)}" for name, values in network.named_parameters()]
    return hashlib.sha256("\n".join([*shapes, *sorted(code.statements)]).encode()).hexdigest()


def hash_own_code(network: nn.Module) -> str:
    """Return the hash of a user's network. Ours get none, as an upgrade may rewrite their code."""
    is_ours = _package_of(type(network).__module__) in ("cracktrace", *PACKAGE_NAMES)
    return "" if is_ours else hash_network(network)


class _ReachableCode:
    """Collects the top-level statements that define some names, and all that those use."""

    def __init__(self, package: str) -> None:
        self.statements: set[str] = set()
        self._package = package
        self._seen: set[tuple[str, str, frozenset[str]]] = set()

    def follow(self, module_name: str, name: str, attributes: frozenset[str]) -> None:
        """``attributes`` are those that may be taken of the name, in case it is a module."""
        module = sys.modules.get(module_name)
        if module is None or not self._counts(module):
            return
        value = vars(module).get(name)
        key = (module_name, name, attributes if isinstance(value, ModuleType) else frozenset())
        if key in self._seen:
            return
        self._seen.add(key)
        if isinstance(value, ModuleType):
            for attribute in attributes:
                self.follow(value.__name__, attribute, attributes)
            return
        for statement, nodes in _parse(module):
            for source, original in _find_imports(nodes, name, module):
                if original != name:
                    self.statements.add(f"import {original} as {name}")
                self.follow(source, original, attributes)
            if name in _list_defined(nodes):
                self._add(module_name, statement)

    def _add(self, module_name: str, statement: ast.stmt) -> None:
        self.statements.add(ast.unparse(statement))
        nodes = list(ast.walk(statement))
        attributes = frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute))
        for name in {node.id for node in nodes if isinstance(node, ast.Name)}:
            self.follow(module_name, name, attributes)

    def _counts(self, module: ModuleType) -> bool:
        package, file = _package_of(module.__name__), getattr(module, "__file__", None) or ""
        if package in (self._package, "cracktrace", "torch"):
            return package == self._package != "torch"
        is_installed = any(map(Path(file).is_relative_to, _INSTALLED)) or "-packages" in file
        return not is_installed


@cache  # A file that is edited during a study is not the code that runs.
def _parse(module: ModuleType) -> list[tuple[ast.stmt, list[ast.AST]]]:
    """Return each top-level statement, without docstrings, and its nodes in the module's scope."""
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError):  # Compiled code, or a folder of modules.
        return []
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return [(statement, list(_walk_scope(statement))) for statement in tree.body]


def _walk_scope(node: ast.AST) -> Iterator[ast.AST]:
    is_script = isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
    yield node
    if not (isinstance(node, _DEFINITIONS) or is_script):
        for child in ast.iter_child_nodes(node):
            yield from _walk_scope(child)


def _list_defined(nodes: list[ast.AST]) -> set[str]:
    """Setting an item or an attribute counts too, as in ``config.width = 8``."""
    targets = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    names = (part for target in targets for part in ast.walk(target))
    return {node.id for node in names if isinstance(node, ast.Name)} | {
        node.name for node in nodes if isinstance(node, _DEFINITIONS)
    }


def _find_imports(nodes: list[ast.AST], name: str, module: ModuleType) -> Iterator[tuple[str, str]]:
    """Give the module that a name may be imported from, and what it is called there."""
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            source = resolve_name("." * node.level + (node.module or ""), module.__package__)
            for alias in node.names:
                if (alias.asname or alias.name) in (name, "*"):
                    yield source, name if alias.name == "*" else alias.name


def _package_of(module_name: str) -> str:
    return module_name.partition(".")[0]
