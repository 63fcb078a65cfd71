"""Writes docs/api.md from the signatures and docstrings of the exported names: `python scripts/api_reference.py`."""

import ast
import inspect
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import auditkit
import auditkit.attack

PAGE = Path(__file__).parents[1] / "docs/api.md"
_HEAD = """# API reference

These names and the command line are the public surface; other modules may change. This page is made from the
docstrings by `python scripts/api_reference.py`."""


def reference() -> str:
    """Functions first, then classes."""
    exported = {
        f"{module.__name__}.{name}": ast.parse(inspect.getsource(getattr(module, name))).body[0]
        for module in (auditkit, auditkit.attack)
        for name in module.__all__
    }
    names = sorted(exported, key=lambda name: isinstance(exported[name], ast.ClassDef))
    return "\n\n".join([_HEAD, *(part for name in names for part in _section(name, exported[name]))]) + "\n"


def _section(name: str, node: ast.FunctionDef | ast.ClassDef) -> Iterator[str]:
    if not (docstring := ast.get_docstring(node)):
        raise ValueError(f"{name} is exported, and needs a docstring.")
    yield f"## {name}"
    if isinstance(node, ast.FunctionDef):
        yield f"`{_signature(node)}`"
    prose, _, arguments = docstring.partition("\n\nArgs:\n")
    yield prose
    if arguments:
        entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
        yield "\n".join(_item(*entry) for entry in entries)
    if isinstance(node, ast.ClassDef) and (members := list(_members(node))):
        yield "\n".join(members)


def _members(node: ast.ClassDef) -> Iterator[str]:
    """A field or method is public if it has a docstring and no leading underscore."""
    for member, following in pairwise([*node.body, None]):
        if isinstance(member, ast.AnnAssign) and isinstance(following, ast.Expr):
            title, docstring = ast.unparse(member.target), ast.literal_eval(following.value)
        elif isinstance(member, ast.FunctionDef):
            is_property = any(ast.unparse(each).endswith("property") for each in member.decorator_list)
            title, docstring = member.name if is_property else _signature(member), ast.get_docstring(member)
        else:
            continue
        if docstring and not title.startswith("_"):
            yield _item(title, docstring)


def _signature(node: ast.FunctionDef) -> str:
    """Without annotations, most of which would say `Any`."""
    node.args.args = [each for each in node.args.args if each.arg not in {"self", "cls"}]
    for each in ast.walk(node.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    return f"{node.name}({ast.unparse(node.args)})"


def _item(title: str, text: str) -> str:
    return f"- `{title}`: {' '.join(text.split())}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
